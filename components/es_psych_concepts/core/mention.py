"""The record of a mention, which the components, the tables, gold files and evaluation share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

FLAGS = ("negated", "uncertain", "historical", "hypothetical", "family")
NOT_AFFIRMED = frozenset(FLAGS) - {"historical"}
# In rising order of precedence, for a mention with several flags.
STATUSES = ("affirmed", "historical", "negated", "uncertain", "hypothetical", "family")
# What it can mean that a note has a concept, the strongest first.
TASKS = ("affirmed", "mentioned")


class Evidence(NamedTuple):
    """What set a flag. The offsets are None where no words of the note did."""

    flag: str
    rule: str
    start: int | None = None
    end: int | None = None
    # Its words, for where the note is not at hand.
    text: str = ""


@dataclass(frozen=True, slots=True)
class Mention:
    """A concept at some characters of a note. `core.spans` turns it into a Span, and back."""

    start: int
    end: int
    label: str
    flags: tuple[str, ...] = ()
    value: float | str | None = None
    # How it was found. Two mentions that differ only in this are the same finding.
    rule: str = field(default="", compare=False)
    cues: tuple[Evidence, ...] = field(default=(), compare=False)
    # Its words and surroundings, for where the note is not at hand, as in the tables.
    text: str = field(default="", compare=False)
    sentence: str = field(default="", compare=False)
    section: str = field(default="", compare=False)
    # The values of the pipeline's further mention columns.
    extra: Mapping[str, Any] = field(default_factory=dict, compare=False)

    def overlaps(self, other: "Mention") -> bool:
        return self.start < other.end and other.start < self.end


def flags_in(cues: Sequence[Evidence]) -> tuple[str, ...]:
    return tuple(filter({cue.flag for cue in cues}.__contains__, FLAGS)) if cues else ()


def is_affirmed(flags: Iterable[str]) -> bool:
    """History counts as affirmed."""
    return NOT_AFFIRMED.isdisjoint(flags)


def main_status(flags: Iterable[str]) -> str:
    """The one of `STATUSES` that a page shows. A relative's denied symptom is above all someone else's."""
    return max(flags, key=STATUSES.index, default="affirmed")
