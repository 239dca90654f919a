"""A note's lines, and the cells of those that are rows of a table."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from es_psych_concepts.matching.words import Words


class Lines:
    def __init__(self, words: Words, joiners: frozenset[str]) -> None:
        self._words = words
        self._edges = sorted({0, len(words), *words.line_breaks})
        inner = [i for i in words.spaces if 0 < i < len(words) and i not in words.line_breaks]
        # Wide gaps after words such as "de" show a line that was stretched to the margin, or typed loosely.
        loose = {self.start_of(i) for i in inner if words.folded[i - 1] in joiners and "\t" not in words.spaces[i]}
        # The positions that a tab or a run of blanks sets apart, and the ends of lines that close with a tab.
        self.gaps = {i for i in inner if "\t" in words.spaces[i] or self.start_of(i) not in loose}
        self.open_ends = [
            i for i, space in words.spaces.items() if i and "\t" in space.splitlines()[0] and i not in self.gaps
        ]
        bars = (mark for mark in words.marks if words.folded[mark] == "|")
        self.row_starts = sorted(set(map(self.start_of, (*self.gaps, *bars, *(end - 1 for end in self.open_ends)))))

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return pairwise(self._edges)

    def start_of(self, position: int) -> int:
        return self._edges[bisect_right(self._edges, position) - 1]

    def end_of(self, position: int) -> int:
        return self._edges[min(bisect_right(self._edges, position), len(self._edges) - 1)]

    def rows(self) -> Iterator[tuple[int, int, dict[int, tuple[int, int]]]]:
        """Each row's start and end, and its filled cells by their column."""
        words = self._words
        for start in self.row_starts:
            end, cells = self.end_of(start), dict[int, tuple[int, int]]()
            column = f"{words.spaces.get(start, '')}.".splitlines()[-1].count("\t")
            for position in range(start, end):
                if position in self.gaps and "|" not in words.folded[position - 1 : position + 1]:
                    column += words.spaces[position].count("\t") or 1
                if words.folded[position] == "|":
                    column += position > start
                else:
                    cells[column] = cells.get(column, (position,))[0], position + 1
            yield start, end, cells
