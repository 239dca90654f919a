"""The record of a mention, which the components, the tables, gold files and evaluation share."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

FLAGS = ("negated", "uncertain", "historical", "hypothetical", "family")
NOT_AFFIRMED = frozenset(FLAGS) - {"historical"}
# What it can mean that a note has a concept, the strongest first.
TASKS = ("affirmed", "mentioned")


class Evidence(NamedTuple):
    """What set a flag. The offsets are None where no words of the note did."""

    flag: str
    rule: str
    start: int | None = None
    end: int | None = None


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

    def overlaps(self, other: "Mention") -> bool:
        return self.start < other.end and other.start < self.end


def is_affirmed(flags: Iterable[str]) -> bool:
    """History counts as affirmed."""
    return NOT_AFFIRMED.isdisjoint(flags)
