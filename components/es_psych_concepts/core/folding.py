"""The plain form in which words are compared, and a cache for what is worked out from a word."""

import re
import unicodedata
from collections.abc import Callable
from typing import TypeVar

K = TypeVar("K")
V = TypeVar("V")
MAX_CACHED_WORDS = 100_000
_MARKS = re.compile("[\u0300-\u036f\u00ad\u200b-\u200d\ufeff]")
_LIGATURE = re.compile("[\ufb00-\ufb06]")
# Word processors have their own hyphens and minus sign.
_HYPHENS = dict.fromkeys(map(ord, "\u2010\u2011\u2012\u2212"), "-")


def without_accents(text: str) -> str:
    if text.isascii():
        return text
    # In a word, the compatible form also parts the ligatures that text from a PDF has.
    return _MARKS.sub("", unicodedata.normalize("NFKD" if _LIGATURE.search(text) else "NFD", text)).translate(_HYPHENS)


def fold(text: str) -> str:
    """Lower case, without accents."""
    return without_accents(text.lower())


class Cache(dict[K, V]):
    """Unlike functools' caches, a dict can be mapped over a list without leaving C."""

    def __init__(self, compute: Callable[[K], V]) -> None:
        self._compute = compute

    def __missing__(self, key: K) -> V:
        if len(self) >= MAX_CACHED_WORDS:
            self.clear()
        self[key] = value = self._compute(key)
        return value
