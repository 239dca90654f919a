"""A note's lines, and the cells of those that are rows of a table."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import pairwise

from es_psych_concepts.matching.words import Words


class Lines:
    def __init__(self, words: Words) -> None:
        self._words = words
        self._edges = sorted({0, len(words), *words.line_breaks})
        bars = (mark for mark in words.marks if words.folded[mark] == "|")
        gaps = (i for i in words.spaces if i < len(words) and i not in words.line_breaks)
        trailing = (i - 1 for i, space in words.spaces.items() if i and "\t" in space.splitlines()[0])
        # Of the lines that have a tab, a bar or a run of blanks.
        self.row_starts = sorted({self.start_of(position) for position in (*gaps, *trailing, *bars)})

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
                if position > start and position in words.spaces and "|" not in words.folded[position - 1 : position + 1]:
                    column += words.spaces[position].count("\t") or 1
                if words.folded[position] == "|":
                    column += position > start
                else:
                    cells[column] = cells.get(column, (position,))[0], position + 1
            yield start, end, cells
