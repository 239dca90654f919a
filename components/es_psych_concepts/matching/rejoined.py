"""Matches that a mark interrupts: a word broken at a line's end (aluci-/naciones), or quotes (ideas de "suicidio")."""

from bisect import bisect_right
from typing import TypeVar

from .automaton import Automaton, Match, Search
from .words import Words

T = TypeVar("T")
QUOTES = frozenset("\"'“”‘’«»")


def find_rejoined(
    automaton: Automaton[T], notes: list[Words], searches: list[Search], skipped: frozenset[str] = frozenset()
) -> list[list[Match[T]]]:
    """As `find_each`, and also what matches once broken words are joined and the `skipped` marks are left out."""
    again = [_Rejoined(words, search, skipped) for words, search in zip(notes, searches, strict=True)]
    found = automaton.find_each(searches + [each.search for each in again])
    return [
        sorted(plain + each.restore(more), key=lambda match: match.outer_start) if more else plain
        for plain, each, more in zip(found, again, found[len(searches) :], strict=False)
    ]


class _Rejoined:
    def __init__(self, words: Words, search: Search, skipped: frozenset[str]) -> None:
        hyphens = {start - 1 for start in words.line_breaks if words.is_broken_before(start)}
        marks = [mark for mark in words.marks if words.texts[mark] in skipped] if skipped else []
        starts = [start for start, _ in search.sentences] if hyphens or marks else []
        around = ((mark, search.sentences[bisect_right(starts, mark) - 1]) for mark in (*hyphens, *marks) if starts)
        texts: list[str] = []
        sentences = []
        # For each word of `texts`, where it begins and ends in the note.
        self._starts: list[int] = []
        self._ends: list[int] = []
        for start, end in sorted({(start, end) for mark, (start, end) in around if start < mark < end - 1}):
            first = len(texts)
            for position in range(start, end):
                if position - 1 in hyphens and len(texts) > first:
                    texts[-1] += words.texts[position]
                    self._ends[-1] = position + 1
                elif position not in hyphens and words.texts[position] not in skipped:
                    texts.append(words.texts[position])
                    self._starts.append(position)
                    self._ends.append(position + 1)
            sentences.append((first, len(texts)))
        self.search = Search(texts, sentences)

    def restore(self, matches: list[Match[T]]) -> list[Match[T]]:
        """Those that cross a mark, at their positions in the note."""
        starts, ends = self._starts, self._ends
        return [
            Match(starts[start], ends[end - 1], value, starts[first], ends[last - 1])
            for start, end, value, first, last in matches
            if ends[last - 1] - starts[first] > last - first
        ]
