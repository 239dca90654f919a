"""A note as plain lists of words, which Python reads many times faster than spaCy's Token objects."""

from bisect import bisect_left
from itertools import compress, pairwise, repeat
from operator import not_
from weakref import WeakKeyDictionary

from spacy.attrs import ORTH, SENT_START
from spacy.strings import StringStore
from spacy.tokens import Doc, Span

from es_psych_concepts.core.folding import FOLDED, Cache, where

BULLETS = frozenset("-–—*•·▪●○◦>+")


class Words:
    """The tokens of a Doc that are not white space. A *position* is an index into these lists."""

    def __init__(self, doc: Doc, text_of: Cache[int, str]) -> None:
        texts = list(map(text_of.__getitem__, doc.to_array(ORTH).tolist()))
        folded = list(map(FOLDED.__getitem__, texts))
        self.token_count = len(texts)
        self.tokens = list(where(folded))
        self.texts = list(compress(texts, folded))
        self.folded = list(filter(None, folded))
        # White space other than one blank, by the position of the word after it.
        self.spaces: dict[int, str] = {}
        for skipped, i in enumerate(where(map(not_, folded))):
            self.spaces[i - skipped] = self.spaces.get(i - skipped, "") + texts[i]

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
        starts = (doc.to_array(SENT_START) == 1).nonzero()[0].tolist()
        return list(pairwise(sorted({0, len(self), *map(bisect_left, repeat(self.tokens), starts)})))


_WORDS: WeakKeyDictionary[Doc, Words] = WeakKeyDictionary()
_last_texts: tuple[StringStore | None, Cache[int, str]] = None, Cache(str)


def words_of(doc: Doc) -> Words:
    """The Doc's words, worked out once for all components."""
    global _last_texts
    words = _WORDS.get(doc)
    if words is None or words.token_count != len(doc):
        strings, text_of = _last_texts
        if strings is not doc.vocab.strings:
            strings, text_of = _last_texts = doc.vocab.strings, Cache(doc.vocab.strings.__getitem__)
        words = _WORDS[doc] = Words(doc, text_of)
    return words
