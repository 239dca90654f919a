"""Find a model's quotes in the text. Case, accents, spacing and punctuation may differ; words may not."""

import re
from collections import defaultdict

from es_psych_concepts.core.folding import fold

from .tokenizer import TOKEN

_ALPHANUMERIC = re.compile(r"[^\W_]")


class Quotes:
    def __init__(self, text: str) -> None:
        self._matches = _words(text)
        self._folded = [fold(match[0]) for match in self._matches]
        self._positions = defaultdict(list)
        for position, word in enumerate(self._folded):
            self._positions[word].append(position)

    def find(self, quote: str) -> list[tuple[int, int]]:
        """The start and end of each place where the quote stands, as whole words."""
        words = [fold(match[0]) for match in _words(quote)]
        return [
            (self._matches[first].start(), self._matches[first + len(words) - 1].end())
            for first in (self._positions.get(words[0], ()) if words else ())
            if self._folded[first : first + len(words)] == words
        ]


def _words(text: str) -> list[re.Match[str]]:
    return [match for match in TOKEN.finditer(text) if _ALPHANUMERIC.match(match[0])]
