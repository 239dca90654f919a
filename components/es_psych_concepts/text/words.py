"""A note as plain lists of words, which Python reads many times faster than spaCy's Token objects."""

import re
import unicodedata
from bisect import bisect_left
from itertools import pairwise
from weakref import WeakKeyDictionary

import numpy
from spacy.attrs import ORTH, SENT_START
from spacy.strings import StringStore
from spacy.tokens import Doc, Span

MAX_CACHED_WORDS = 100_000
_MARKS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\ufeff]")


def fold(text: str) -> str:
    """Lower case, without accents."""
    return text.lower() if text.isascii() else _MARKS.sub("", unicodedata.normalize("NFD", text.lower()))


class _Spellings(dict[int, tuple[str, str]]):
    """A token's text and its folded form (empty for white space), by spaCy's hash of the text."""

    def __init__(self, strings: StringStore) -> None:
        self.strings = strings

    def __missing__(self, orth: int) -> tuple[str, str]:
        if len(self) >= MAX_CACHED_WORDS:
            self.clear()
        text = self.strings[orth]
        self[orth] = spelling = text, fold(text).strip()
        return spelling


class Words:
    """The tokens of a Doc that are not white space. A *position* is an index into these lists."""

    def __init__(self, doc: Doc, spellings: _Spellings) -> None:
        tokens = list(map(spellings.__getitem__, doc.to_array(ORTH).tolist()))
        self.token_count = len(tokens)
        self.tokens = [i for i, (_, folded) in enumerate(tokens) if folded]
        self.texts = [text for text, folded in tokens if folded]
        self.folded = [folded for _, folded in tokens if folded]
        # White space other than one blank, by the position of the word after it.
        self.spaces: dict[int, str] = {}
        for skipped, i in enumerate([i for i, (_, folded) in enumerate(tokens) if not folded]):
            self.spaces[i - skipped] = self.spaces.get(i - skipped, "") + tokens[i][0]

    def __len__(self) -> int:
        return len(self.tokens)

    def line_breaks_before(self, position: int) -> int:
        space = self.spaces.get(position)
        return len(f"{space}.".splitlines()) - 1 if space else 0

    def position(self, token: int) -> int:
        """The position of the first word at or after a token."""
        return bisect_left(self.tokens, token)

    def span(self, doc: Doc, start: int, end: int, label: str = "", span_id: str = "") -> Span:
        return Span(doc, self.tokens[start], self.tokens[end - 1] + 1, label=label, span_id=span_id)

    def sentences(self, doc: Doc) -> list[tuple[int, int]]:
        """The first position and the end of each sentence. A Doc without sentences is one."""
        starts = numpy.flatnonzero(doc.to_array(SENT_START) == 1).tolist()
        return list(pairwise(sorted({0, len(self), *map(self.position, starts)})))


_WORDS: WeakKeyDictionary[Doc, Words] = WeakKeyDictionary()
_spellings = _Spellings(StringStore())


def words_of(doc: Doc) -> Words:
    """The Doc's words, worked out once for all components."""
    global _spellings
    words = _WORDS.get(doc)
    if words is None or words.token_count != len(doc):
        spellings = _spellings
        if spellings.strings is not doc.vocab.strings:
            spellings = _spellings = _Spellings(doc.vocab.strings)
        words = _WORDS[doc] = Words(doc, spellings)
    return words
