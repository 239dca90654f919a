"""What the tables need to know of one note, as plain data."""

import json
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from spacy.tokens import Doc

from es_psych_concepts.core.keys import MENTIONS_KEY, SECTIONS_KEY
from es_psych_concepts.core.mention import Evidence
from es_psych_concepts.core.spans import evidence_of, flags_of
from es_psych_concepts.io.readers import Note
from es_psych_concepts.matching.words import words_of

PROCESSED, SKIPPED, FAILED = OUTCOMES = ("processed", "skipped", "failed")
# A note without punctuation is one sentence, which must not be repeated whole for each of its mentions.
MAX_CONTEXT = 400
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=str).encode


class MentionRow(NamedTuple):
    concept: str
    start: int
    end: int
    text: str
    flags: list[str]
    sentence: str
    section: str
    rule: str
    cues: str
    # The values of the pipeline's further mention columns.
    extra: list[Any]


# All that the other tables need of a mention: concept, start, status, whether it is history, and its sentence's hash.
Finding = tuple[str, int, str, bool, int]


@dataclass
class Result:
    note_id: str
    patient_id: str
    date: str | None
    place: str
    outcome: str = PROCESSED
    reason: str = ""
    warnings: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    # Concepts that an engine affirmed without pointing at any words.
    labels: list[str] = field(default_factory=list)
    extra: list[Any] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    # For each mention, the earlier note that has its sentence. Set once all of the patient's notes are known.
    copied_from: list[str | None] = field(default_factory=list)
    mentions: list[MentionRow] = field(default_factory=list)

    @classmethod
    def of(cls, note: Note, failure: str = "") -> "Result":
        """The result without findings."""
        failure = note.failure or failure
        outcome = FAILED if failure else SKIPPED if note.skipped else PROCESSED
        day = note.date.isoformat() if note.date else None
        # A row that could not be split has no patient or date either, which needs no saying.
        warnings = [] if note.failure else note.warnings
        return cls(note.id, note.patient_id, day, note.place, outcome, failure or note.skipped, warnings)

    def to_json(self) -> tuple[str, str]:
        """The mentions come apart, since they are most of it and only one table needs them."""
        *rest, mentions = vars(self).values()
        return _encode(rest), _encode(mentions)

    @classmethod
    def from_json(cls, rest: str, mentions: str = "[]") -> "Result":
        result = cls(*json.loads(rest))
        result.mentions = list(map(MentionRow._make, json.loads(mentions)))
        return result


def mentions_of(doc: Doc, text: str, extensions: Iterable[str] = ()) -> Iterator[MentionRow]:
    """In the order of the text. `text` is the Doc's, which spaCy would put together anew at each use."""
    spans = sorted(doc.spans.get(MENTIONS_KEY, ()), key=lambda span: (span.start, span.end, span.label_))
    if not spans:
        return
    words = words_of(doc)
    sentences = words.sentences(doc)
    firsts = [words.tokens[start] for start, _ in sentences]
    sections = [(section.start, section.end, section.label_) for section in doc.spans.get(SECTIONS_KEY, ())]
    section_starts = [start for start, _, _ in sections]
    for span in spans:
        start, end = span.start_char, span.end_char
        first, after = sentences[max(0, bisect_right(firsts, span.start) - 1)]
        sentence = words.span(doc, first, after)
        _, section_end, section = sections[bisect_right(section_starts, span.start) - 1] if sections else (0, 0, "")
        yield MentionRow(
            span.label_,
            start,
            end,
            text[start:end],
            flags_of(span),
            text[max(sentence.start_char, start - MAX_CONTEXT) : max(end, min(sentence.end_char, end + MAX_CONTEXT))],
            section if sections and section_starts[0] <= span.start < section_end else "",
            span.id_,
            "; ".join(describe_cue(cue, text) for cue in evidence_of(span)),
            [span._.get(name) for name in extensions],
        )


def describe_cue(cue: Evidence, text: str) -> str:
    words = "" if cue.start is None else " ".join(text[cue.start : cue.end].split()) + " "
    return f"{cue.flag}: {words}({cue.rule})"
