"""A person's findings as a grid, with a column for each day that has notes, or each month, quarter or year."""

from collections.abc import Callable
from typing import NamedTuple

from es_psych_concepts.core.keys import MEDICATIONS_KEY, SCALES_KEY
from es_psych_concepts.core.mention import main_status

from ..cohort.findings import LABELS, MENTIONS, Finding
from ..extract.patients import AFFIRMED
from .exploring import Subject
from .record import Entry

_MAX_COLUMNS = 12
_PERIODS: dict[str, Callable[[str], str]] = {
    "day": lambda day: day,
    "month": lambda day: day[:7],
    "quarter": lambda day: f"{day[:4]}-{(int(day[5:7]) + 2) // 3}",
    "year": lambda day: day[:4],
}
_MOST_TELLING_FIRST = ("affirmed", "historical", "uncertain", "negated", "hypothetical", "family")


class Column(NamedTuple):
    # None for the undated notes.
    period: str | None
    notes: list[Entry]


class Line(NamedTuple):
    subject: Subject
    # For each column, the finding that tells the most of it.
    cells: list[Finding | None]

    @property
    def is_affirmed(self) -> bool:
        return any(each and each.status == AFFIRMED for each in self.cells)


class Timeline(NamedTuple):
    unit: str
    columns: list[Column]
    # In the order in which they first appear.
    lines: list[Line]


def timeline_of(record: list[Entry], findings: list[Finding]) -> Timeline:
    days = {each.date for each in record if each.date}
    unit = next((unit for unit, of in _PERIODS.items() if len(set(map(of, days))) <= _MAX_COLUMNS), "year")
    periods: dict[str | None, list[Entry]] = {}
    for entry in record:
        periods.setdefault(entry.date and _PERIODS[unit](entry.date), []).append(entry)
    column_of = {entry.note: column for column, own in enumerate(periods.values()) for entry in own}
    order = {entry.note: position for position, entry in enumerate(record)}
    lines: dict[Subject, list[Finding | None]] = {}
    for finding in sorted((each for each in findings if not each.is_rejected), key=lambda each: order[each.note]):
        subject = MENTIONS if finding.kind == LABELS else finding.kind, finding.label
        cells, column = lines.setdefault(subject, [None] * len(periods)), column_of[finding.note]
        if (earlier := cells[column]) is None or _takes_over(finding, earlier):
            cells[column] = finding
    return Timeline(unit, [Column(*each) for each in periods.items()], [Line(*each) for each in lines.items()])


def _takes_over(later: Finding, earlier: Finding) -> bool:
    """Of a drug or a score, the last word counts, since a note's plan comes last. Of a symptom, the first."""
    if later.kind in (MEDICATIONS_KEY, SCALES_KEY):
        return _rank(later) <= _rank(earlier)
    return _rank(later) < _rank(earlier)


def _rank(finding: Finding) -> int:
    if finding.kind == MEDICATIONS_KEY:
        return {"past": 1, "other": 2}.get(finding.cells["action"], 0)
    return _MOST_TELLING_FIRST.index(main_status(finding.flags))
