"""A note as plain lists of words, which Python reads many times faster than spaCy's Token objects."""

from bisect import bisect_left
from itertools import pairwise
from weakref import WeakKeyDictionary

from spacy.attrs import IDX, ORTH, SENT_START
from spacy.tokens import Doc, Span, SpanGroup

from .numbering import current_numbering

BULLETS = frozenset("-–—*•·▪●○◦>+")
# A span by the positions of its words: its start, end, label and id.
Stretch = tuple[int, int, str, str]


class Words:
    """The tokens of a Doc that are not white space. A *position* is an index into these lists."""

    def __init__(self, doc: Doc) -> None:
        orths, offsets = doc.to_array([ORTH, IDX]).T
        numbering = current_numbering()
        numbers = numbering.of_hashes(orths, doc.vocab.strings)
        is_word, self.token_count = numbering.is_word.take(numbers), len(numbers)
        (self._tokens,) = is_word.nonzero()
        self.tokens: list[int] = self._tokens.tolist()
        self._offsets = offsets.take(self._tokens)
        self.texts = numbering.texts_of(numbers.take(self._tokens))
        self.folded: list[str] = numbering.folded.take(self.texts.numbers).tolist()
        # The positions of punctuation, signs and numbers.
        self.marks: list[int] = (~numbering.is_alpha.take(self.texts.numbers)).nonzero()[0].tolist()
        # White space other than one blank, by the position of the word after it.
        self.spaces: dict[int, str] = {}
        for skipped, i in enumerate((~is_word).nonzero()[0].tolist()):
            self.spaces[i - skipped] = self.spaces.get(i - skipped, "") + numbering.texts[numbers[i]]
        # How many lines end before a word, where any does.
        counted = ((position, len(f"{space}.".splitlines()) - 1) for position, space in self.spaces.items())
        self.line_breaks = {position: count for position, count in counted if count}
        self._sentences: tuple[bytes, list[tuple[int, int]]] = b"", []
        self._groups: dict[str, tuple[SpanGroup, list[Stretch]]] = {}

    def __len__(self) -> int:
        return len(self.tokens)

    def line_breaks_before(self, position: int) -> int:
        return self.line_breaks.get(position, 0)

    def position(self, token: int) -> int:
        """The position of the first word at or after a token."""
        return bisect_left(self.tokens, token)

    def is_joined(self, position: int) -> bool:
        """Whether no white space stands before a word."""
        return 0 < position < len(self) and self.characters(position - 1, position)[1] == self._offsets.item(position)

    def is_broken_before(self, position: int) -> bool:
        """Whether the line before ends in a hyphen that may divide a word."""
        if not 1 < position < len(self) or self.texts[position - 1] != "-" or not self.is_joined(position - 1):
            return False
        before, after = self.texts[position - 2], self.texts[position]
        return before.isalpha() and (after.islower() or after.isupper() and before.isupper())

    def characters(self, start: int, end: int) -> tuple[int, int]:
        return self._offsets.item(start), self._offsets.item(end - 1) + len(self.texts[end - 1])

    def span(self, doc: Doc, start: int, end: int, label: str = "", span_id: str = "") -> Span:
        """An empty stretch gives an empty Span, just after the word before."""
        last = self.tokens[end - 1] + 1 if end else 0
        return Span(doc, self.tokens[start] if start < end else last, last, label=label, span_id=span_id)

    def write_group(self, doc: Doc, key: str, stretches: list[Stretch]) -> None:
        doc.spans[key] = [self.span(doc, *stretch) for stretch in stretches]
        self._groups[key] = doc.spans[key], stretches

    def read_group(self, doc: Doc, key: str) -> list[Stretch]:
        """spaCy makes every Span anew at each read, so what was written serves while the group keeps its length."""
        group, (written, stretches) = doc.spans.get(key, ()), self._groups.get(key, ((), []))
        if group is written and len(group) == len(stretches):
            return stretches
        return [(self.position(span.start), self.position(span.end), span.label_, span.id_) for span in group]

    def sentences(self, doc: Doc) -> list[tuple[int, int]]:
        """The first position and the end of each sentence. A Doc without sentences is one."""
        marks = doc.to_array(SENT_START)
        if (key := marks.tobytes()) != self._sentences[0]:  # any component may move them
            starts = self._tokens.searchsorted((marks == 1).nonzero()[0])
            self._sentences = key, list(pairwise(sorted({0, len(self), *starts.tolist()})))
        return self._sentences[1].copy()


_WORDS: WeakKeyDictionary[Doc, Words] = WeakKeyDictionary()


def words_of(doc: Doc) -> Words:
    """The Doc's words, worked out once for all components."""
    words = _WORDS.get(doc)
    if words is None or words.token_count != len(doc):
        words = _WORDS[doc] = Words(doc)
    return words
