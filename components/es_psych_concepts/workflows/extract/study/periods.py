"""A patient's status in each month, quarter or year, of the calendar or since their index date."""

from calendar import monthrange
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import groupby
from operator import itemgetter
from typing import Any

from es_psych_concepts.io.writers import Schema
from es_psych_concepts.vocabulary import Vocabulary

from ..patients import PATIENT, Criteria, Patient
from ..results import SKIPPED, Result

MONTHS = {"month": 1, "quarter": 3, "year": 12}
_TAKEN = ("concept", "status", "affirmed_notes", "denied_notes")
_of_patient_row = itemgetter(*map(list(PATIENT).index, _TAKEN))


def periods_schema(is_relative: bool) -> Schema:
    key = {"patient_id": str, "period": int if is_relative else str}
    return {**key, **{name: PATIENT[name] for name in _TAKEN}, "notes": int}


def period_notes_schema(is_relative: bool) -> Schema:
    return {
        "patient_id": str,
        "period": int if is_relative else str,
        "notes": int,
        "failed_notes": int,
        "complete": int,
    }


def period_of(day: str, length: str, index: date | None) -> str | int:
    """From an index date, period 0 starts on that day, and period -1 ends on the day before."""
    if index is None:
        return {"month": day[:7], "quarter": f"{day[:4]}-Q{(int(day[5:7]) + 2) // 3}", "year": day[:4]}[length]
    then = date.fromisoformat(day)
    # From the 31st, a month is over on the last day of a shorter one.
    is_short = then.day < min(index.day, monthrange(then.year, then.month)[1])
    return (12 * (then.year - index.year) + then.month - index.month - is_short) // MONTHS[length]


class Periods:
    """Takes one patient's results, undated first and then by date."""

    def __init__(self, length: str, vocabulary: Vocabulary, criteria: Criteria) -> None:
        self.length, self.vocabulary, self.criteria = length, vocabulary, criteria

    def rows(self, patient_id: str, results: Iterable[Result], index: date | None) -> Iterator[list[Any]]:
        for period, patient, _ in self._periods(patient_id, results, index):
            yield from ([patient.id, period, *_of_patient_row(row), patient.notes] for row in patient.rows())

    def note_rows(self, patient_id: str, results: Iterable[Result], index: date | None) -> Iterator[list[Any]]:
        for period, patient, is_complete in self._periods(patient_id, results, index):
            yield [patient.id, period, patient.notes, patient.failed_notes, int(is_complete)]

    def _periods(
        self, patient_id: str, results: Iterable[Result], index: date | None
    ) -> Iterator[tuple[str | int, Patient, bool]]:
        has_undated = False
        counted = (each for each in results if each.outcome != SKIPPED or each.incomplete)
        for period, group in groupby(counted, lambda each: each.date and period_of(each.date, self.length, index)):
            if period is None:  # such a note could belong to any period
                has_undated = True
                continue
            patient = Patient(patient_id, self.vocabulary, self.criteria)
            for result in group:
                patient.add(result)
            if patient.notes or patient.failed_notes:
                yield period, patient, not (patient.has_unread_text or has_undated)
