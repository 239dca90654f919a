"""Tasks for Prodigy's `spans_manual` and `choice` interfaces, and the output of its `db-out`.

Prodigy's spans carry no attributes, so a flag is a second span on the same words, labelled NEGATED and so on.
"""

import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import spacy
from spacy.tokens import Doc

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import FLAGS
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.gold.jsonl import write_records
from es_psych_concepts.gold.labels import display_name
from es_psych_concepts.io.writers import whole_file
from es_psych_concepts.matching.tokenizer import make_tokenizer
from es_psych_concepts.vocabulary import Vocabulary

from .model import Review, concepts_asked, envelope, is_passages, mention, unlabelled, with_decisions, with_mentions

COMPANION = ".labels.txt"


def write(tasks: list[GoldNote], vocabulary: Vocabulary, path: Path) -> list[Path]:
    tokenizer = make_tokenizer(spacy.blank(vocabulary.language))
    hashes: set[int] = set()
    with whole_file(path) as partial:
        write_records(
            (_task(task, tokenizer(task.text), vocabulary) | _identity(task, hashes) for task in tasks), partial
        )
    if is_passages(tasks[0]):
        return [path]
    labels = path.with_suffix(COMPANION)
    names = [*(flag.upper() for flag in FLAGS), *(concept.id for concept in concepts_asked(tasks, vocabulary))]
    labels.write_text("\n".join(names) + "\n", encoding="utf-8")
    return [path, labels]


def _identity(task: GoldNote, taken: set[int]) -> dict[str, Any]:
    """Prodigy drops a task that hashes as an earlier one does, and notes often have the same text.

    It keeps hashes that a task brings. A recipe that hashes anew takes in the key "input" as well as the text.
    """
    number = zlib.crc32(f"{task.id}\0{task.text}".encode()) >> 1
    while number in taken:
        number = (number + 1) % 2**31
    taken.add(number)
    return {"input": f"note {task.id}", "_input_hash": number, "_task_hash": number}


def _task(task: GoldNote, doc: Doc, vocabulary: Vocabulary) -> dict[str, Any]:
    marks = [(span.start, span.end, span.label) for span in task.spans]
    if not is_passages(task):
        marks += dict.fromkeys((span.start, span.end, flag.upper()) for span in task.spans for flag in span.flags)
    spans = (doc.char_span(start, end, label, alignment_mode="expand") for start, end, label in marks)
    record = {
        "text": task.text,
        "meta": envelope(task),
        "tokens": [
            {"text": t.text, "start": t.idx, "end": t.idx + len(t), "id": t.i, "ws": bool(t.whitespace_)} for t in doc
        ],
        "spans": [
            {
                "start": s.start_char,
                "end": s.end_char,
                "token_start": s.start,
                "token_end": s.end - 1,
                "label": s.label_,
                "text": s.text,
            }
            for s in spans
            if s
        ],
    }
    if not is_passages(task):
        return record
    options = [{"id": label, "text": display_name(vocabulary.concepts[label])} for label in task.judged or ()]
    return record | {"options": options, "accept": task.labels["affirmed"], "config": {"choice_style": "multiple"}}


def read(task: dict[str, Any]) -> Iterator[Review]:
    note = unlabelled(task["text"], task.get("meta") or {}, task.get("id", task.get("_input_hash")))
    reviewer = str(task.get("_annotator_id") or task.get("_session_id") or "")
    if task.get("answer") != "accept":
        yield Review(note, "skipped" if task.get("answer") else "unreviewed", reviewer)
    elif "options" in task:
        judged = (option["id"] for option in task["options"])
        yield Review(with_decisions(note, task.get("accept") or (), judged), "reviewed", reviewer)
    else:
        yield Review(_with_spans(note, task.get("spans") or []), "reviewed", reviewer)


def _with_spans(note: GoldNote, spans: list[dict[str, Any]]) -> GoldNote:
    """A flag belongs to the mentions on just its words or, if there are none, to those that it overlaps."""
    marks = [mention(note, int(s["start"]), int(s["end"]), s["label"], (), s.get("text")) for s in spans]
    flags: dict[Any, list[str]] = {mark: [] for mark in marks if mark.label.lower() not in FLAGS}
    for flag in (mark for mark in marks if mark not in flags):
        touched = [mark for mark in flags if mark.overlaps(flag)]
        if not touched:
            raise UserError(f"in note {note.id}, the {flag.label} from {flag.start} to {flag.end} is on no mention.")
        for mark in [mark for mark in touched if (mark.start, mark.end) == (flag.start, flag.end)] or touched:
            flags[mark].append(flag.label)
    return with_mentions(note, (mention(note, m.start, m.end, m.label, given, None) for m, given in flags.items()))
