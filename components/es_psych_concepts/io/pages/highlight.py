"""Cut a text at the edges of marks that may overlap."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple


class Mark(NamedTuple):
    start: int
    end: int
    label: str = ""
    # A CSS class of base.html: affirmed, negated, other or cue.
    kind: str = "affirmed"
    tooltip: str = ""


class Segment(NamedTuple):
    text: str
    marks: list[Mark]
    # The marks that end with this segment, whose labels follow it.
    ending: list[Mark]


def segments(text: str, marks: Iterable[Mark]) -> list[Segment]:
    opening = defaultdict(list)
    edges = {0, len(text)}
    for mark in marks:
        opening[mark.start].append(mark)
        edges |= {mark.start, mark.end}
    found = []
    active: list[Mark] = []
    for start, end in pairwise(sorted(edges)):
        active = [mark for mark in (*active, *opening[start]) if mark.end > start]
        found.append(Segment(text[start:end], active, [mark for mark in active if mark.end == end]))
    return found
