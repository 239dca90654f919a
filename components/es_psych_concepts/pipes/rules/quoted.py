"""The matches that only a quotation mark interrupts: ideas de "suicidio"."""

from bisect import bisect_right
from collections.abc import Sequence

from es_psych_concepts.matching.automaton import Match, Search
from es_psych_concepts.matching.words import Words
from es_psych_concepts.vocabulary import Phrase

_QUOTES = frozenset("\"'“”‘’«»")


class Unquoted:
    """A note's sentences that have quotation marks inside, without them."""

    def __init__(self, words: Words, sentences: Sequence[tuple[int, int]]) -> None:
        texts, starts = words.texts, [start for start, _ in sentences]
        quoted = ((mark, sentences[bisect_right(starts, mark) - 1]) for mark in words.marks if texts[mark] in _QUOTES)
        self._kept: list[int] = []
        stretches = []
        for start, end in sorted({(start, end) for mark, (start, end) in quoted if start < mark < end - 1}):
            first = len(self._kept)
            self._kept += [position for position in range(start, end) if texts[position] not in _QUOTES]
            stretches.append((first, len(self._kept)))
        self.search = Search([texts[position] for position in self._kept], stretches)

    def restore(self, matches: list[Match[Phrase]]) -> list[Match[Phrase]]:
        """Those that cross a mark, at their positions in the note."""
        kept = self._kept
        return [
            Match(kept[start], kept[end - 1] + 1, phrase, kept[first], kept[last - 1] + 1)
            for start, end, phrase, first, last in matches
            if kept[last - 1] - kept[first] >= last - first
        ]
