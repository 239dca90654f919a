"""Gold notes as JSON Lines. docs/guide/evaluate.md describes the row."""

import json
import math
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path
from typing import Any

from es_psych_concepts.core.decoding import read_text
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import FLAGS, TASKS, Mention

from .model import GoldNote

FORMAT_VERSION = 1
MAX_WEIGHT = 10**9
_FIELDS = ("format", "id", "text", "patient_id", "patient", "spans", "labels", "cats", "judged", "weight", "failed")
_SPAN_KEYS = ("start", "end", "label", "flags", "value", "text", "code", "event_date", "method")
# What spaCy and annotation tools add to a span. None of these changes its concept or its status.
_SPAN_DETAILS = (
    "id",
    "kb_id",
    "token_start",
    "token_end",
    "comment",
    "score",
    "source",
    "code",
    "event_date",
    "method",
)
# A note may carry other keys, such as its hospital. These, and misspellings of ours, would be labels passed over.
_LABEL_KEYS = (*FLAGS, *TASKS, "flags", "entities", "ents", "annotations", "mentions", "concepts", "etiquetas", "peso")
_SHAPE = "A row needs id, text, and spans with start, end and label."
# What reading a JSON value of the wrong shape raises.
WRONG_SHAPE = (KeyError, IndexError, TypeError, AttributeError, ValueError, OverflowError)


def json_records(path: Path) -> Iterator[tuple[str, Any]]:
    """The values of a JSON Lines file, or the items of a JSON list, each after its place in the file."""
    content = read_text(path).removeprefix("\ufeff")
    if content.lstrip().startswith("["):
        yield from ((f"{path}, item {n}", item) for n, item in enumerate(_parse(content, path, 1), 1))
        return
    for number, line in enumerate(content.replace("\r\n", "\n").replace("\r", "\n").split("\n"), 1):
        if line.strip():
            yield f"{path}, line {number}", _parse(line, path, number)


def _parse(text: str, path: Path, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise UserError(f"{path}, line {line}: not JSON with one note a line ({error.msg}).") from None
    except RecursionError:
        raise UserError(f"{path}, line {first_line}: the JSON is nested too deeply.") from None


def read_jsonl(path: Path, need_text: bool = True) -> list[GoldNote]:
    notes = []
    for place, row in json_records(path):
        try:
            if "answer" in row or ("data" in row and "text" not in row):
                raise UserError("this is a task for review, not a gold note. Give the file to `review import` first.")
            if stray := next(filter(_is_mistaken, row), None):
                raise UserError(f'the key "{stray[:40]}" is unknown. Ours are {", ".join(_FIELDS)}.')
            notes.append(from_row(row, need_text))
        except UserError as error:
            raise UserError(f"{place}: {error}") from None
        except KeyError as key:
            raise UserError(f"{place}: {key} is missing. {_SHAPE}") from None
        except WRONG_SHAPE:
            raise UserError(f"{place}: a value is null or of the wrong kind. {_SHAPE}") from None
    return notes


def write_jsonl(notes: Iterable[GoldNote], path: Path) -> None:
    write_records(map(to_row, notes), path)


def write_records(records: Iterable[dict[str, Any]], path: Path) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(json.dumps(record, ensure_ascii=False, default=str) + "\n" for record in records)


def from_row(row: dict[str, Any], need_text: bool = True) -> GoldNote:
    if int(row.get("format") or FORMAT_VERSION) > FORMAT_VERSION:
        raise UserError("This file was written by a later release. Upgrade es_psych_concepts.")
    text = row["text"] if need_text else row.get("text", "")
    note_id, weight = _identifier(row["id"]), 1.0 if row.get("weight") is None else float(row["weight"])
    (text + (note_id or "")).encode()  # Refuses what is no text, and half a surrogate pair.
    if note_id is None or not 0 < weight <= MAX_WEIGHT:
        raise UserError(f"a note needs an id, and its weight must be above zero and at most {MAX_WEIGHT:,}.")
    labels, judged = _note_labels(row)
    if row.get("spans") is None and not labels and (need_text or not row.get("failed")):
        raise UserError('this note has neither "spans" nor "labels". Write "spans": [] for a note without mentions.')
    spans = tuple(_span(span, text if text or need_text else None) for span in row.get("spans") or ())
    return GoldNote(
        id=note_id,
        text=text,
        spans=tuple(dict.fromkeys(spans)),
        patient_id=_identifier(row.get("patient_id", row.get("patient"))),
        meta={key: value for key, value in row.items() if key not in _FIELDS},
        labels=labels,
        has_spans=bool(spans) or not (any(labels.values()) or row.get("spans") is None),
        judged=judged,
        weight=weight,
        failed=bool(row.get("failed")),
    )


@lru_cache(maxsize=256)
def _is_mistaken(key: str) -> bool:
    return key not in _FIELDS and (key.lower() in _LABEL_KEYS or bool(get_close_matches(key.lower(), _FIELDS, 1, 0.83)))


def _identifier(value: object) -> str | None:
    """pandas writes a missing id as NaN, and then the others as 7.0."""
    if isinstance(value, float):
        value = None if math.isnan(value) else f"{value}".removesuffix(".0")
    return None if value is None else str(value).strip() or None


def _names(value: Any) -> tuple[str, ...]:
    if not isinstance(value, list | tuple) or not all(isinstance(name, str) for name in value):
        raise UserError('"flags", "labels" and "judged" must be lists of names.')
    return tuple(name.strip() for name in value)


def _note_labels(row: dict[str, Any]) -> tuple[dict[str, tuple[str, ...]], tuple[str, ...] | None]:
    labels, cats = row.get("labels"), row.get("cats")
    judged = None if row.get("judged") is None else _names(row["judged"])
    if labels is None and cats and not row.get("spans"):
        # As in spaCy, a concept that is missing from the cats was not judged.
        return {"affirmed": tuple(label for label, score in cats.items() if score >= 0.5)}, tuple(cats)
    if isinstance(labels, dict):
        if not set(labels) <= set(TASKS):
            raise UserError(f'"labels" must be a list of concepts, or hold such lists under {" and ".join(TASKS)}.')
        return {task: _names(names) for task, names in labels.items()}, judged
    return ({} if labels is None else dict.fromkeys(TASKS, _names(labels))), judged


def _span(span: dict[str, Any], text: str | None) -> Mention:
    start, end = int(span["start"]), int(span["end"])
    if not 0 <= start < end <= (end if text is None else len(text)):
        raise UserError(f"the span from {start} to {end} is empty, or lies outside the text.")
    if text and span.get("text") and span["text"].split() != text[start:end].split():
        raise UserError(f"the offsets {start} to {end} do not hold the span's text. They must count code points.")
    if stray := [key for key in span if key not in _SPAN_KEYS + _SPAN_DETAILS]:
        raise UserError(
            f'the span from {start} to {end} has the key "{stray[0][:40]}", which is unknown. Write "flags": '
            '["negated", ...] for a status, and remove any other key.'
        )
    flags = {flag.lower() for flag in _names(span.get("flags") or ())}
    if not flags <= set(FLAGS):
        raise UserError(f"the span from {start} to {end} has a flag that is none of {', '.join(FLAGS)}.")
    return Mention(start, end, span["label"].strip(), tuple(f for f in FLAGS if f in flags), span.get("value"))


def to_row(note: GoldNote) -> dict[str, Any]:
    spans = [
        {"start": span.start, "end": span.end, "label": span.label, "flags": list(span.flags)}
        | ({} if span.value is None else {"value": span.value})
        for span in note.spans
    ]
    row = {
        "format": FORMAT_VERSION,
        "id": note.id,
        "patient_id": note.patient_id,
        "text": note.text,
        "spans": spans if note.has_spans or spans else None,
        "labels": note.labels or None,
        "judged": note.judged,
        "weight": None if note.weight == 1 else note.weight,
        "failed": note.failed or None,
    }
    extra = {key: value for key, value in note.meta.items() if key not in _FIELDS}
    return {key: value for key, value in row.items() if value is not None} | extra
