"""Where a field's label begins. Its end is plain, but it may share its line with prose or with other fields."""

from bisect import bisect_right
from collections.abc import Container, Iterator

from es_psych_concepts.core.folding import fold
from es_psych_concepts.matching.automaton import Match
from es_psych_concepts.matching.words import BULLETS, Words
from es_psych_concepts.vocabulary import Grammar

from .answers import Answer, Separator, Slot
from .lines import Lines

# The most words of an item that has its line or cell to itself, of any other label, and of one with no separator.
_MAX_ITEM_WORDS = 45
_MAX_WORDS = 12
_MAX_BARE_WORDS = 5
# A label this short, after a clear edge, is taken whole.
_SHORT = 6
# The most letters of a word such as "de" or "con", with which no label ends.
_PARTICLE = 3
_PARTS = frozenset(";•·▪●")


class LabelWords:
    def __init__(self, grammar: Grammar) -> None:
        self.joiners = frozenset(map(fold, grammar.line_joiners)) - frozenset(map(fold, grammar.denials))
        self.particles = frozenset(word for word in self.joiners if len(word) <= _PARTICLE)
        self.scales_from_one = frozenset(map(fold, grammar.scales_from_one))
        self.list_words = frozenset(map(fold, grammar.list_closers + grammar.list_joiners))
        self.open_questions = frozenset(map(fold, grammar.open_questions))
        self.announcers = frozenset(map(fold, grammar.announcers))


class Labels:
    def __init__(self, words: Words, lines: Lines, starts: list[int], edges: Container[int], known: LabelWords) -> None:
        """`starts` are those of the sentences, and `edges` those that the writer left out."""
        self._words, self._lines, self._starts, self._edges, self._known = words, lines, starts, edges, known

    def sentence_end(self, position: int) -> int:
        index = bisect_right(self._starts, position)
        return self._starts[index] if index < len(self._starts) else len(self._words)

    def openings(self, end: int, sure: bool = False) -> Iterator[int]:
        """Where a label that ends here may begin: at a capital or, unless it must be `sure`, anywhere in one case."""
        texts, line = self._words.texts, self._lines.start_of(max(0, end - 1))
        for position in range(end - 1, max(line, end - _SHORT - 1), -1):
            if not texts[position].isalnum():
                return
            if (
                position in self._lines.gaps
                or self._is_capital(position)
                or position in self._edges
                or not sure
                and (texts[position].isupper() or texts[line].islower())
            ):
                yield position

    def is_name(self, start: int, end: int) -> bool:
        """Whether the words name a field, rather than lead up to what follows: "con el siguiente tratamiento:"."""
        folded, known = self._words.folded, self._known
        return known.announcers.isdisjoint(folded[start:end]) and folded[end - 1] not in known.particles

    def is_open_question(self, word: str) -> bool:
        """Whether the word asks for free text at the end of a row of boxes: "otros", "cuál"."""
        return word in self._known.open_questions

    def start(self, slot: Slot, floor: int, answer: Match[Answer] | None = None, in_checklist: bool = False) -> int:
        """`floor` is the end of the field before."""
        words, end = self._words, slot.label_end
        if end <= floor:
            return end
        line, sentence = self._lines.start_of(end - 1), self._starts[bisect_right(self._starts, end - 1) - 1]
        if slot.separator == Separator.QUESTION or "?" in words.folded[max(0, end - 1) : end]:
            start = max(floor, sentence, end - _MAX_ITEM_WORDS)
            return max((i for i in range(start, end) if words.folded[i] == "¿"), default=start)
        start = max(floor, line, sentence)
        ends_line = answer is not None and answer.end >= self._lines.end_of(answer.start) - 1
        is_item = words.folded[line] in BULLETS or words.folded[line].isdigit()
        if floor <= line and end - start <= _MAX_ITEM_WORDS and ends_line and (is_item or in_checklist):
            return start
        if slot.separator in (Separator.CELL, Separator.LEADER) and end - start <= _MAX_ITEM_WORDS:
            return start
        most = _MAX_BARE_WORDS if slot.separator == Separator.NONE and (not ends_line or floor > line) else _MAX_WORDS
        return self._cut(start, end, most, answer is not None and answer.value.is_plural)

    def _cut(self, start: int, end: int, most: int, in_list: bool) -> int:
        """Walk back from the separator to the first sign that something else came before."""
        folded, depth, is_bare = self._words.folded, 0, most == _MAX_BARE_WORDS
        # A writer who uses capitals would have set one where a new label begins.
        trusts_edges = is_bare or end - start > _SHORT and not self._words.texts[start].istitle()
        for position in range(end - 1, start, -1):
            word = folded[position]
            depth += (word == ")") - (word == "(")
            if depth < 0 or not depth and (word in _PARTS or word == "," and not in_list):
                return position + 1
            in_list |= word in self._known.list_words
            most += depth > 0 or word in (",", "(")
            if not depth and word != "(" and (end - position >= most or self._is_capital(position)):
                return position
            if not depth and position in self._lines.gaps:
                return position
            if not depth and position in self._edges and not in_list and trusts_edges:
                return position
        return start

    def _is_capital(self, position: int) -> bool:
        """Whether a capital follows a word in lower case, or an answer in capitals, that does not lead on to it."""
        before, word = self._words.texts[position - 1 : position + 1] if position else ("", "")
        is_new = (
            before.islower()
            and word[0].isupper()
            or before.isupper()
            and min(len(before), len(word)) > 1
            and word.istitle()
        )
        # In "Alcohol: No Tabaco: Sí", the word before is an answer.
        is_new = (
            is_new or word.istitle() and position > 1 and self._words.folded[position - 2] == ":" and len(before) == 2
        )
        return is_new and self._words.folded[position - 1] not in self._known.joiners
