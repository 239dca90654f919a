"""What the three review formats share.

A task is a `GoldNote` with a pipeline's labels. A task of passages asks for a decision on each concept in `judged`,
and any other for the mentions.
"""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import FLAGS, Mention
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.gold.jsonl import from_row, to_row
from es_psych_concepts.vocabulary import Concept, Vocabulary

# Fields of a task that are there for the reviewer's program, or that would pass for the reviewer's labels.
_NOT_OF_THE_NOTE = ("note_id", "options", "proposed", "labels", "cats")


class Review(NamedTuple):
    """One reviewer's work on one note. Only that of a `reviewed` note holds labels."""

    note: GoldNote
    # `unfinished` is unreviewed too, but holds work that its reviewer may think was handed in.
    state: Literal["reviewed", "skipped", "unfinished", "unreviewed"]
    reviewer: str = ""
    # Marked as the final word on a note that several people reviewed.
    is_final: bool = False


def is_passages(note: GoldNote) -> bool:
    return "passages" in note.meta


def concepts_asked(tasks: list[GoldNote], vocabulary: Vocabulary) -> list[Concept]:
    """The concepts that the tasks need a label for."""
    if any(task.judged is None for task in tasks):
        return list(vocabulary.concepts.values())
    asked = {label for task in tasks for label in (*(task.judged or ()), *(span.label for span in task.spans))}
    return [concept for concept in vocabulary.concepts.values() if concept.id in asked]


def envelope(task: GoldNote) -> dict[str, Any]:
    """What must come back with the corrections: ids, sampling weight and so on."""
    row = to_row(task)
    for key in ("text", "spans", "labels", "failed"):
        row.pop(key, None)
    return {"note_id": row.pop("id"), **row}


def unlabelled(text: str, fields: dict[str, Any], default_id: object = None) -> GoldNote:
    """The note that an envelope describes."""
    rest = {key: value for key, value in fields.items() if key not in _NOT_OF_THE_NOTE}
    return from_row(rest | {"id": fields.get("note_id", default_id), "text": text, "spans": []})


def with_mentions(note: GoldNote, spans: Iterable[Mention]) -> GoldNote:
    return replace(note, spans=tuple(sorted(set(spans), key=lambda s: (s.start, s.end, s.label, s.flags))))


def with_decisions(note: GoldNote, affirmed: Iterable[str], judged: Iterable[str] | None) -> GoldNote:
    labels = {"affirmed": tuple(sorted(affirmed))}
    return replace(note, labels=labels, has_spans=False, judged=None if judged is None else tuple(judged))


def mention(note: GoldNote, start: int, end: int, label: str, flags: Iterable[str], words: str | None) -> Mention:
    """A reviewer's selection without the white space at its edges, checked against its words if they are given."""
    selected = note.text[start:end]
    if not 0 <= start < end <= len(note.text) or not selected.strip():
        raise UserError(f"in note {note.id}, the mention from {start} to {end} is blank or lies outside the text.")
    if words is not None and _ink(words) != _ink(selected):
        raise UserError(f"in note {note.id}, the offsets {start} to {end} do not hold the mention's words.")
    given = {flag.lower() for flag in flags}
    if not given <= set(FLAGS):
        raise UserError(f"in note {note.id}, a mention has a flag that is none of {', '.join(FLAGS)}.")
    start += len(selected) - len(selected.lstrip())
    return Mention(start, start + len(selected.strip()), label, tuple(flag for flag in FLAGS if flag in given))


def _ink(words: str) -> str:
    # Label Studio writes a line break inside a selection as a backslash and an n.
    return "".join(words.replace("\\n", " ").split())
