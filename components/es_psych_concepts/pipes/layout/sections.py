"""Sections of a note, from its headings and from the parts that a caller marked."""

import re
from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from spacy.tokens import Doc

from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.keys import SECTIONS_KEY
from es_psych_concepts.matching.automaton import Automaton, Match, Search
from es_psych_concepts.matching.notation import Notation
from es_psych_concepts.matching.tokenizer import TOKEN
from es_psych_concepts.matching.words import BULLETS, Words, words_of
from es_psych_concepts.vocabulary import Section

from ..base import VocabularyPipe
from ..batches import InBatches
from .sentences import add_sentence_starts, opens_with_label

_MAX_TITLE_WORDS = 10
_MAX_UNKNOWN_TITLE_WORDS = 5
_MAX_ACRONYM = 5
# A section that opens with a denial this short, such as "Sin interés.", has nothing more to say.
_MAX_EMPTY_WORDS = 4
# The section whose titles are mere patterns of titles, which yield to any that is known.
_ANY_OTHER = "other"
_DECORATION = BULLETS | frozenset(".)#=")


class _Heading(NamedTuple):
    start: int
    end: int
    section: Section


class _Part:
    """A note, or a part of it that the caller marked, and the places in it where a heading may stand."""

    def __init__(self, words: Words, starts: set[int], start: int, end: int, label: str) -> None:
        self.words, self.starts, self.start, self.end, self.label = words, starts, start, end, label
        folded = words.folded
        colons = [mark for mark in words.marks if folded[mark] == ":" and start <= mark < end]
        before_colon = (i for colon in colons for i in range(max(start, colon - _MAX_TITLE_WORDS), colon))
        # Where a heading would open, by the first word of its title.
        openings = {first: first for first in before_colon if words.texts[first][0].isupper() or first == start}
        inner = sorted(i for i in starts | {start} if start <= i < end)
        for opening, after in reversed(list(pairwise([*inner, end]))):
            first, last = opening, min(end - 1, opening + 3)
            while first < last and (folded[first] in _DECORATION or folded[first].isdigit()):
                first += 1
            title = folded[first : first + _MAX_TITLE_WORDS + 1]
            if after - first <= len(title) or words.texts[first].isupper() or ":" in title or "-" in title:
                openings[first] = opening
        self.openings = openings

    def search(self) -> Search:
        stretches = [(first, min(self.end, first + _MAX_TITLE_WORDS)) for first in sorted(self.openings)]
        return Search(self.words.texts, stretches)


class Sectioner(InBatches, VocabularyPipe):
    """`psych_sections`: divides a note at its headings.

    Spans that a caller left in the group, labelled with a title such as a column's name, are parts of the note. Nothing
    runs across their edges, and their title is the section wherever no heading inside them says otherwise.

    Extensions:
        `doc.spans["sections"]` has the sections, labelled with their ids.

    Parameters:
        vocabulary: The vocabulary whose sections.tsv lists the titles.

    Example:
        >>> import spacy
        >>> doc = spacy.load("es_psych_concepts")("AF: madre con depresión.\\nPlan: control.")
        >>> [section.label_ for section in doc.spans["sections"]]
        ['family_history', 'plan']
    """

    @cached_property
    def _titles(self) -> Automaton[Section]:
        notation = Notation(self.vocabulary)
        return Automaton(notation, [(notation.parse(section.titles), section) for section in self.vocabulary.sections])

    @cached_property
    def _denials(self) -> frozenset[str]:
        return frozenset(map(fold, self.vocabulary.grammar.denials))

    @cached_property
    def _subheadings(self) -> frozenset[str]:
        return frozenset(map(fold, self.vocabulary.grammar.subheadings))

    def section_id(self, title: str) -> str:
        """The id of the section with this title. An unknown title comes back in snake case."""
        texts = [word for word in TOKEN.findall(re.sub(r"(?<=[a-z])(?=[A-Z][a-z])", " ", title)) if word.isalnum()]
        snake_case = "_".join(map(fold, texts))
        for match in self._titles.find(texts, 0, len(texts)):
            if (match.start, match.end) == (0, len(texts)) and match.value.id != _ANY_OTHER:
                return match.value.id
        return snake_case

    def annotate(self, docs: list[Doc]) -> None:
        notes = [self._parts(doc) for doc in docs]
        found = iter(self._titles.find_each([part.search() for parts in notes for part in parts], anchored=True))
        for doc, parts in zip(docs, notes, strict=True):
            sections = [section for part in parts for section in self._divide(part, next(found))]
            if sections:
                add_sentence_starts(doc, [edge for start, end, _ in sections for edge in (start, end)])
            doc.spans[SECTIONS_KEY] = [parts[0].words.span(doc, *section) for section in sections]

    def _parts(self, doc: Doc) -> list[_Part]:
        words = words_of(doc)
        marked = [
            (words.position(part.start), words.position(part.end), self.section_id(part.label_))
            for part in doc.spans.get(SECTIONS_KEY, ())
        ]
        starts = {start for start, _ in words.sentences(doc)}
        return [_Part(words, starts, *part) for part in marked or [(0, len(words), "")]]

    def _divide(self, part: _Part, titles: list[Match[Section]]) -> list[tuple[int, int, str]]:
        words, starts, start, end, label = part.words, part.starts, part.start, part.end, part.label
        headings = list(self._headings(part, titles))
        limits = [heading.start for heading in headings] + [end]
        pieces = [(start, limits[0], label)]
        for heading, limit in zip(headings, limits[1:], strict=True):
            close = self._close(words, starts, heading, limit) if heading.section.flag else limit
            pieces += [(heading.start, close, heading.section.id), (close, limit, label)]
        return [piece for piece in pieces if piece[0] < piece[1] and piece[2]]

    def _headings(self, part: _Part, titles: list[Match[Section]]) -> Iterator[_Heading]:
        """Known titles that a colon follows, or that stand alone, or that open a sentence in capitals."""
        words, starts, start, end, openings = part.words, part.starts, part.start, part.end, part.openings
        folded, done = words.folded, start
        for match in sorted(titles, key=_longest_first):
            first, opening = match.outer_start, openings[match.outer_start]
            if opening < done or not words.line_breaks.keys().isdisjoint(range(first + 1, match.end)):
                continue
            colon = match.end < end and folded[match.end] == ":"
            opens = (opening in starts or opening == start) and not _is_item(words, opening, match)
            if colon or opens and self._stands_out(words, starts, first, match.end):
                done = match.end + colon
                yield _Heading(opening, done, match.value)

    @staticmethod
    def _stands_out(words: Words, starts: set[int], first: int, end: int) -> bool:
        if end == len(words) or end in starts:
            return True
        if words.folded[end] in ".-" and (end + 1 in starts or words.folded[end] == "-"):
            return first == 0 or first in words.spaces or words.texts[first].isupper()
        return words.texts[first].isupper() and (words.texts[end].istitle() or end - first > 1)

    def _close(self, words: Words, starts: set[int], heading: _Heading, limit: int) -> int:
        """Where a section that sets a flag ends. Running on into the present illness would hide real symptoms."""
        shares_its_line = not words.line_breaks_before(heading.end)
        lines = [position for position in range(heading.end + 1, limit) if position in words.line_breaks]
        if lines and lines[0] - heading.end <= _MAX_EMPTY_WORDS and words.folded[heading.end] in self._denials:
            return lines[0]
        for position, end in pairwise([*lines, limit]):
            if position not in starts or words.folded[position] in BULLETS:
                continue
            if words.line_breaks[position] > 1 or shares_its_line and not self._is_subheading(words, position):
                return position
            if end < len(words) and self._looks_like_a_title(words, position, end):
                return position
        return limit

    def _is_subheading(self, words: Words, start: int) -> bool:
        """Whether a line opens with a label that belongs under a history, such as "Quirúrgicos:" or "Madre:"."""
        return opens_with_label(words, start) and not self._subheadings.isdisjoint(
            words.folded[start : words.folded.index(":", start)]
        )

    def _looks_like_a_title(self, words: Words, start: int, end: int) -> bool:
        """A few words alone on a line, before a colon, or in capitals between lines that are not."""
        colon = words.folded[end - 1] == ":"
        title = words.texts[start : end - colon]
        if not 0 < len(title) <= _MAX_UNKNOWN_TITLE_WORDS or not all(map(str.isalpha, title)):
            return False
        if not self._subheadings.isdisjoint(words.folded[start:end]):
            return False
        around = "".join(words.texts[start - 2 : start]), "".join(words.texts[end : end + 2])
        return (
            colon
            or len("".join(title)) > _MAX_ACRONYM
            and "".join(title).isupper()
            and not any(map(str.isupper, around))
        )


def _is_item(words: Words, opening: int, title: Match[Section]) -> bool:
    """Whether words like a title are one of a list: after a bullet or, if no known title, under a colon."""
    if words.texts[title.start].isupper():
        return False
    is_under_colon = opening > 0 and words.folded[opening - 1] == ":" and title.value.id == _ANY_OTHER
    return is_under_colon or words.folded[opening] in BULLETS and words.texts[title.start].islower()


def _longest_first(match: Match[Section]) -> tuple[int, bool, int]:
    return match.outer_start, match.value.id == _ANY_OTHER, -match.end
