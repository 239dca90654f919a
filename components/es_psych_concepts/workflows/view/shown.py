"""One note as the page shows it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from es_psych_concepts.core.mention import Mention
from es_psych_concepts.io.pages import Mark, Passage, marks_of, marks_within, passages
from es_psych_concepts.io.readers import Note
from es_psych_concepts.vocabulary import Vocabulary, Wording, load_vocabulary

from ..extract.patients import AFFIRMED, DENIED, NOT_MENTIONED, OTHER, status_of
from ..extract.results import Result

RANKED = (AFFIRMED, DENIED, OTHER, NOT_MENTIONED, "")


def strongest(statuses: Iterable[str]) -> str:
    return min(statuses, key=RANKED.index, default=NOT_MENTIONED)


@dataclass
class Shown:
    note: Note
    result: Result
    vocabulary: Vocabulary
    # Those that the user asked for, if any.
    concepts: Collection[str]

    def asked(self, label: str) -> list[str]:
        """Of a concept and its ancestors, those that the page is about."""
        return [each for each in self.vocabulary.lineage(label) if not self.concepts or each in self.concepts]

    @cached_property
    def findings(self) -> dict[str, str]:
        """The note's status for each concept that it mentions and the page is about."""
        stated = [(mention.label, status_of(mention.flags)) for mention in self.result.mentions]
        found: dict[str, str] = {}
        for label, status in stated + [(label, AFFIRMED) for label in self.result.labels]:
            for concept in self.asked(label):
                found[concept] = strongest([status, found.get(concept, status)])
        return found

    @property
    def status(self) -> str:
        return strongest(self.findings.values()) if self.concepts else ""

    def facts(self, wording: Wording) -> str:
        """What the pipeline says of the note as a whole."""
        return "; ".join(_values(self.result.extra, wording))

    def evidence(self, wording: Wording) -> Iterator[tuple[Passage, list[Mark], list[str]]]:
        """Each passage, with its marks and its concepts."""
        for passage in passages(self.note.text, (each for each in self.result.mentions if self.asked(each.label))):
            marks = marks_within(_marks(passage.mentions, wording), passage.start, passage.end)
            yield passage, marks, sorted({concept for each in passage.mentions for concept in self.asked(each.label)})

    def parts(self, wording: Wording) -> Iterator[tuple[str, str, list[Mark]]]:
        """The title, text and marks of each part of the whole note."""
        marks = _marks(self.result.mentions, wording)
        for title, start, end in self.note.parts or [("", 0, len(self.note.text))]:
            yield title, self.note.text[start:end], marks_within(marks, start, end)


def reasons(passage: Passage, wording: Wording) -> list[str]:
    """One for all the mentions that share it. A plainly affirmed mention needs none."""
    names: dict[str, dict[str, None]] = defaultdict(dict)
    for each in passage.mentions:
        why = [wording.reason(each)] if each.flags else []
        names["; ".join([*why, *_values(each.extra, wording)])][wording.name(each.label)] = None
    return [f"{', '.join(concepts)} — {reason}" for reason, concepts in names.items() if reason]


def _values(columns: Mapping[str, Any], wording: Wording) -> list[str]:
    t = wording.texts

    def said(column: str, value: str) -> str:
        if column.endswith("diagnosis"):
            return Wording(load_vocabulary("diagnosis"), t.language).name(value)
        return t.name("value", value)

    given = ((column, str(value)) for column, value in columns.items() if value not in (None, ""))
    return [f"{t.name('column', column)}: {said(column, value)}" for column, value in given]


def _marks(mentions: Iterable[Mention], wording: Wording) -> list[Mark]:
    return list(dict.fromkeys(mark for mention in mentions for mark in marks_of(mention, wording)))
