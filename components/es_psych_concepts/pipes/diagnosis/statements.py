"""Weigh the names of diagnoses in a note by how firmly the note states each."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from spacy.tokens import Doc, Span

from es_psych_concepts.core.keys import SECTIONS_KEY
from es_psych_concepts.core.mention import is_affirmed
from es_psych_concepts.core.spans import evidence_of, flags_of, set_status
from es_psych_concepts.matching.words import Words, words_of
from es_psych_concepts.vocabulary import Vocabulary

from .clues import Clue
from .codes import CODE_RULE

SECTION = "diagnosis"
OTHER = "other"
# What a name weighs before a statement adds to it. Only a positive sum is a diagnosis.
_CODE, _NAME, _VAGUE, _SOMATIC = 4, 2, -3, -5
_CONCLUSION_WEIGHT, _HEADING_WEIGHT = 6, 10
_DIFFERENTIAL = "section.differential_diagnosis"
_HEADING_REACH = 60
_SENTENCE_REACH = 12
# A vague name must stand this close to its statement, or open an item under the heading.
_CLOSE = 2


class Statement(NamedTuple):
    """Words that present a diagnosis, which lies between `start` and `end`."""

    start: int
    end: int
    weight: int
    is_heading: bool


@dataclass
class Name:
    span: Span
    start: int
    end: int
    own_weight: int
    statement: Statement | None = None

    @property
    def is_vague(self) -> bool:
        """Whether it names a diagnosis only where a statement says so."""
        return self.own_weight < 0

    @property
    def weight(self) -> float:
        """Positive if the note states this diagnosis for the patient."""
        flags = flags_of(self.span)
        if not is_affirmed(flags):
            return 0
        stated = self.statement.weight if self.statement else 0
        return (self.own_weight + stated) / (2 if "historical" in flags else 1)


def rule_weights(vocabulary: Vocabulary) -> dict[str, int]:
    """The rules whose names weigh more or less than others."""
    lists = {"@vague": _VAGUE, "@somatic": _SOMATIC}
    return {CODE_RULE: _CODE} | {
        phrase.id: weight
        for phrase in vocabulary.phrases
        for opening, weight in lists.items()
        if phrase.text.startswith(opening)
    }


def weigh(doc: Doc, spans: list[Span], clues: list[Clue], weights: dict[str, int]) -> list[Name]:
    """The spans that no other overrules, in the order of the text, each with the statement that presents it."""
    words = words_of(doc)
    names = _without_overlaps(
        [
            Name(span, words.position(span.start), words.position(span.end), weights.get(span.id_, _NAME))
            for span in spans
        ]
    )
    starts = [name.start for name in names]
    for statement in sorted(_statements(doc, words, clues), key=lambda statement: statement.weight):
        in_reach = names[bisect_left(starts, statement.start) : bisect_left(starts, statement.end)]
        if in_reach and statement.weight >= _CONCLUSION_WEIGHT:
            _conclude(in_reach[0].span)
        if fitting := list(_fitting(in_reach, statement, words)):
            first = min(fitting, key=lambda name: (name.own_weight == _SOMATIC, name.span._.is_historical))
            first.statement = statement
    return names


def _conclude(span: Span) -> None:
    """A differential diagnosis often ends in a conclusion, which its heading does not make uncertain."""
    set_status(span, [evidence for evidence in evidence_of(span) if evidence.rule != _DIFFERENTIAL])


def _without_overlaps(names: list[Name]) -> list[Name]:
    """A vague name yields to a full one. Otherwise the first stands, then the longest."""
    kept, taken = [], set[int]()
    for name in sorted(names, key=lambda name: (name.is_vague, name.start, -name.end, name.span.label_ == OTHER)):
        if taken.isdisjoint(positions := range(name.start, name.end)):
            taken.update(positions)
            kept.append(name)
    return sorted(kept, key=lambda name: name.start)


def _statements(doc: Doc, words: Words, clues: list[Clue]) -> Iterator[Statement]:
    # Of the clues that begin together, the longest says what is meant, and of those the most particular:
    # "diagnóstico secundario:" is not just any heading.
    ranked = sorted(clues, key=lambda clue: (clue.end, clue.weight != _HEADING_WEIGHT, clue.weight))
    by_start = {clue.start: clue for clue in ranked}
    for section in doc.spans.get(SECTIONS_KEY, ()):
        if section.label_ == SECTION:
            start, end = words.position(section.start), words.position(section.end)
            title = next((by_start.pop(i) for i in range(start, start + _CLOSE + 1) if i in by_start), None)
            first, weight = (title.end, title.weight) if title else (start, _HEADING_WEIGHT)
            yield Statement(first, min(end, start + _HEADING_REACH), weight, True)
    for clue in by_start.values():
        opens_list = words.folded[clue.sentence[1] - 1] == ":"
        limit = len(words) if opens_list else clue.sentence[1]
        yield Statement(clue.end, min(limit, clue.end + _SENTENCE_REACH), clue.weight, False)


def _fitting(names: list[Name], statement: Statement, words: Words) -> Iterator[Name]:
    # After "Dx: posible X", a later "ansiedad" is a symptom, and no second entry.
    takes_items = statement.is_heading
    for name in names:
        opens_item = not words.folded[name.start - 1].isalpha() or words.line_breaks_before(name.start) > 0
        if not is_affirmed(flags_of(name.span)):
            takes_items = False
        elif not name.is_vague or name.start - statement.start <= _CLOSE or (takes_items and opens_item):
            yield name
