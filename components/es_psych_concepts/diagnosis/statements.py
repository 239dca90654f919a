"""Weigh the names of diagnoses in a note by how firmly the note states each."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from spacy.tokens import Doc, Span

from ..status.flags import flags_of, is_affirmed
from ..text.sections import SECTIONS_KEY
from ..text.words import Words, words_of
from .clues import Clue

SECTION = "diagnosis"
_NAME_WEIGHT = 2
_HEADING_WEIGHT = 10
_HEADING_REACH = 60
_SENTENCE_REACH = 12
# A name of negative weight must stand this close to the statement, or open an item under the heading.
_CLOSE = 2
_SOMATIC_WEIGHT = -5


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


def weigh(doc: Doc, spans: list[Span], clues: list[Clue]) -> list[Name]:
    """The spans that no other overrules, in the order of the text, each with the statement that presents it."""
    words = words_of(doc)
    weights = {(clue.start, clue.end): clue.weight for clue in clues if clue.kind == "name"}
    extents = [(words.position(span.start), words.position(span.end)) for span in spans]
    names = _without_overlaps(
        [Name(span, *extent, weights.get(extent, _NAME_WEIGHT)) for span, extent in zip(spans, extents, strict=True)]
    )
    starts = [name.start for name in names]
    for statement in sorted(_statements(doc, words, clues), key=lambda statement: statement.weight):
        in_reach = names[bisect_left(starts, statement.start) : bisect_left(starts, statement.end)]
        fitting = [name for name in in_reach if is_affirmed(flags_of(name.span)) and _fits(name, statement, words)]
        if fitting:
            min(
                fitting, key=lambda name: (name.own_weight <= _SOMATIC_WEIGHT, name.span._.is_historical)
            ).statement = statement
    return names


def _without_overlaps(names: list[Name]) -> list[Name]:
    """A catch-all such as "síndrome X" yields to any other name. Otherwise the first stands, then the longest."""
    kept, taken = [], set[int]()
    for name in sorted(names, key=lambda name: (name.is_vague, name.start, -name.end, name.span.label_ == "other")):
        if taken.isdisjoint(positions := range(name.start, name.end)):
            taken.update(positions)
            kept.append(name)
    return sorted(kept, key=lambda name: name.start)


def _statements(doc: Doc, words: Words, clues: list[Clue]) -> Iterator[Statement]:
    # Where statements begin together, the longest says what is meant: "diagnóstico secundario:".
    longest: dict[int, Clue] = {}
    for clue in sorted(clues, key=lambda clue: (clue.end, clue.weight != _HEADING_WEIGHT, clue.weight)):
        if clue.kind == "statement":
            longest[clue.start] = clue
    for section in doc.spans.get(SECTIONS_KEY, ()):
        if section.label_ == SECTION:
            start, end = words.position(section.start), words.position(section.end)
            title = next((longest.pop(i) for i in range(start, start + 3) if i in longest), None)
            first, weight = (title.end, title.weight) if title else (start, _HEADING_WEIGHT)
            yield Statement(first, min(end, start + _HEADING_REACH), weight, True)
    for clue in longest.values():
        opens_list = clue.end == clue.sentence[1] and words.folded[clue.end - 1] == ":"
        limit = len(words) if opens_list else clue.sentence[1]
        yield Statement(clue.end, min(limit, clue.end + _SENTENCE_REACH), clue.weight, False)


def _fits(name: Name, statement: Statement, words: Words) -> bool:
    if not name.is_vague or name.start - statement.start <= _CLOSE:
        return True
    opens_item = not words.folded[name.start - 1].isalpha() or words.line_breaks_before(name.start) > 0
    return statement.is_heading and opens_item
