"""What the tables need to know of one note, as plain data."""

from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from spacy.tokens import Doc

from es_psych_concepts.core.keys import MENTIONS_KEY, SECTIONS_KEY
from es_psych_concepts.core.mention import Evidence, Mention, flags_in
from es_psych_concepts.core.spans import evidence_of
from es_psych_concepts.io.readers import Note
from es_psych_concepts.matching.words import words_of

PROCESSED, SKIPPED, FAILED = OUTCOMES = ("processed", "skipped", "failed")
WARNING = "warning"
# A note without punctuation is one sentence, which must not be repeated whole for each of its mentions.
MAX_CONTEXT = 400


@dataclass(slots=True)
class Result:
    note_id: str
    patient_id: str
    date: str | None
    place: str
    characters: int
    outcome: str = PROCESSED
    # The failure was the pipeline's, such as a server that was down, so a later run tries again.
    retry: bool = False
    reason: str = ""
    warnings: list[str] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    # Concepts that an engine affirmed without pointing at any words.
    labels: list[str] = field(default_factory=list)
    # The values of the pipeline's further note columns.
    extra: dict[str, Any] = field(default_factory=dict)
    # For each of the components' own tables, the cells of each span, with its start, end and text.
    spans: dict[str, list[tuple[Any, ...]]] = field(default_factory=dict)
    counts: dict[str, int] = field(default_factory=dict)
    # By a mention's position, the earlier note that has its sentence. Set once all of the patient's notes are known.
    copied_from: dict[int, str] = field(default_factory=dict)
    # Whether some of its text went unread, although it did not fail.
    incomplete: bool = False

    @classmethod
    def of(cls, note: Note, failure: str = "") -> "Result":
        """The result without findings."""
        failure = note.failure or failure
        outcome = FAILED if failure else SKIPPED if note.skipped else PROCESSED
        day = note.date.isoformat() if note.date else None
        # A row that could not be split has no patient or date either, which needs no saying.
        warnings = [] if note.failure else note.warnings
        retry, reason = outcome == FAILED and note.is_readable, failure or note.skipped
        about = note.id, note.patient_id, day, note.place, len(note.text)
        return cls(*about, outcome, retry, reason, warnings, incomplete=note.incomplete)

    def problems(self) -> list[tuple[str, str]]:
        """The outcome and the reason of each."""
        return [(self.outcome, self.reason)] * bool(self.reason) + [(WARNING, each) for each in self.warnings]


def quoted_mentions(doc: Doc, text: str, extensions: Collection[str] = ()) -> Iterator[Mention]:
    """With their words and surroundings, in the order of the text.

    `text` is the Doc's, which spaCy would put together anew at each use.
    """
    spans = [(span.start, span.end, span.label_, span) for span in doc.spans.get(MENTIONS_KEY, ())]
    if not spans:
        return
    words = words_of(doc)
    sentences = words.sentences(doc)
    firsts = [words.tokens[start] for start, _ in sentences]
    sections = [(section.start, section.end, section.label_) for section in doc.spans.get(SECTIONS_KEY, ())]
    section_starts = [start for start, _, _ in sections]
    current = opening = closing = -1
    for token, _, label, span in sorted(spans, key=itemgetter(0, 1, 2)):
        start, end = span.start_char, span.end_char
        if current != (number := max(0, bisect_right(firsts, token) - 1)):
            around = words.span(doc, *sentences[number])
            current, opening, closing = number, around.start_char, around.end_char
        sentence = text[max(opening, start - MAX_CONTEXT) : max(end, min(closing, end + MAX_CONTEXT))]
        section = ""
        if (before := bisect_right(section_starts, token)) and token < sections[before - 1][1]:
            section = sections[before - 1][2]
        cues = tuple([quoted_cue(cue, text) for cue in evidence_of(span)])
        extra = {name: span._.get(name) for name in extensions} if extensions else {}
        flags, own_words = flags_in(cues), text[start:end]
        yield Mention(start, end, label, flags, None, span.id_, cues, own_words, sentence, section, extra)


def quoted_cue(cue: Evidence, text: str) -> Evidence:
    return cue if cue.start is None else Evidence(*cue[:4], " ".join(text[cue.start : cue.end].split()))


def describe_cue(cue: Evidence) -> str:
    return f"{cue.flag}: ({cue.rule})" if cue.start is None else f"{cue.flag}: {cue.text} ({cue.rule})"


def describe_cues(mention: Mention) -> str:
    return "; ".join(map(describe_cue, mention.cues))
