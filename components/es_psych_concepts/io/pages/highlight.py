"""The marks that show mentions in a text, and the text cut at their edges, since they may overlap."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from es_psych_concepts.core.mention import Mention, main_status
from es_psych_concepts.vocabulary import Wording


class Mark(NamedTuple):
    start: int
    end: int
    label: str = ""
    # A class of pages.css: a status, "cue" or "plain".
    kind: str = "affirmed"
    tooltip: str = ""
    # For a script to know it by. It has no spaces.
    key: str = ""


class Segment(NamedTuple):
    text: str
    marks: list[Mark]
    # The marks that end with this segment, whose labels follow it.
    ending: list[Mark]

    @property
    def kind(self) -> str:
        """That of the innermost mention, or else of a cue."""
        return min(self.marks, key=lambda mark: (mark.kind == "cue", mark.end - mark.start)).kind


def marks_of(mention: Mention, wording: Wording, note_text: str = "", key: str = "") -> list[Mark]:
    """The mention, named and explained in the reader's language, and then its cues."""
    name, status = wording.name(mention.label), wording.status(mention.flags)
    label = f"{name} ({status})" if mention.flags else name
    tooltip = f"{name} ({status}): {wording.reason(mention, note_text)}"
    cues = [Mark(cue.start, cue.end, kind="cue") for cue in mention.cues if cue.start is not None and cue.end]
    return [Mark(mention.start, mention.end, label, main_status(mention.flags), tooltip, key), *cues]


def marks_within(marks: Iterable[Mark], start: int, end: int) -> list[Mark]:
    """The marks for `text[start:end]`."""
    inside = (mark for mark in marks if mark.start < end and start < mark.end)
    return [mark._replace(start=max(mark.start, start) - start, end=min(mark.end, end) - start) for mark in inside]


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
