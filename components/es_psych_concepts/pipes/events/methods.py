"""The method that the words in or near an attempt or an act of self-harm name."""

from bisect import bisect_left
from collections.abc import Container

from ..clues import Clue

NONE = "none"
# How many words from the mention a method may stand. The words of a date do not count.
_AFTER, _BEFORE, _STRAIGHT_AFTER = 10, 8, 2
_WINDOW = 30


def method_of(
    start: int, end: int, clues: list[Clue], acts: list[tuple[int, int]], dates: Container[int]
) -> str | None:
    """The first in the mention, or after it, or else the last before it. None lies beyond another act."""
    near = clues[bisect_left(clues, (start - _WINDOW,)) : bisect_left(clues, (end + _WINDOW,))]
    near = [clue for clue in near if clue.sentence[0] <= start < clue.sentence[1]]
    others = acts[bisect_left(acts, (start - _WINDOW,)) : bisect_left(acts, (end + _WINDOW,))]
    for clue in near:
        if clue.kind != NONE and clue.start < end and start < clue.end:
            return clue.kind
    for clue in (clue for clue in near if clue.start >= end):
        gap = sum(position not in dates for position in range(end, clue.start))
        is_anothers = gap > _STRAIGHT_AFTER + 1 and any(
            end + _STRAIGHT_AFTER < other <= clue.start for other, _ in others
        )
        if clue.kind == NONE or gap > _AFTER or is_anothers:
            break
        if clue.weight or gap <= _STRAIGHT_AFTER:
            return clue.kind
    for clue in (clue for clue in reversed(near) if clue.end <= start):
        is_anothers = any(other_end <= start and clue.start - other_end <= _AFTER for _, other_end in others)
        if clue.kind == NONE or start - clue.end > _BEFORE or is_anothers:
            break
        if clue.weight:
            return clue.kind
    return None
