"""What a patient had before and after their index date, and how long it took."""

from calendar import monthrange
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from typing import Any

from es_psych_concepts.core.mention import is_affirmed
from es_psych_concepts.io.writers import Schema, Word
from es_psych_concepts.vocabulary import Vocabulary

from ..patients import Criteria
from ..results import FAILED, PROCESSED, Result

SURVIVAL: Schema = {
    **{"patient_id": str, "concept": Word, "index_date": date, "before": int, "after": int},
    **{"days_to_event": int, "days_of_follow_up": int, "time": int, "event_date": Word, "evidence_note_id": str},
    **{"notes_before": int, "notes_after": int, "failed_notes": int},
}


@dataclass(slots=True)
class _Course:
    before: bool = False
    # Something was affirmed that may lie on this side of the index date, or may not.
    maybe_before: bool = False
    maybe_after: bool = False
    # The first event after the index date: its day, its date as it is known, and its note.
    event: tuple[date, str, str] | None = None


def days_of(partial: str) -> tuple[date, date]:
    """The first and last day of 2021, 2021-03 or 2021-03-14."""
    year, *rest = map(int, partial.split("-"))
    if len(rest) == 2:
        return (day := date(year, *rest)), day
    first, last = (rest[0], rest[0]) if rest else (1, 12)
    return date(year, first, 1), date(year, last, monthrange(year, last)[1])


class Survival:
    """Takes one patient's results."""

    def __init__(self, patient_id: str, index: date, vocabulary: Vocabulary, criteria: Criteria) -> None:
        self.id, self.index, self.vocabulary, self.criteria = patient_id, index, vocabulary, criteria
        self.notes_before = self.notes_after = self.failed_notes = 0
        self.last_seen = index
        self._unread_before = self._unread_after = False
        self._courses: dict[str, _Course] = {}
        self._dates: dict[str, set[date]] = {}

    def add(self, result: Result) -> None:
        if result.date and not self.criteria.covers(result.date):
            return
        written = date.fromisoformat(result.date) if result.date else None
        self.failed_notes += result.outcome == FAILED
        if result.outcome == FAILED or result.incomplete:
            self._unread_before |= not written or written <= self.index
            self._unread_after |= not written or written > self.index
        if result.outcome != PROCESSED:
            return
        if written:
            self.notes_before += written <= self.index
            self.notes_after += written > self.index
            self.last_seen = max(self.last_seen, written)
        for label, stated, is_history in self._affirmed(result):
            for concept in self.vocabulary.lineage(label):
                self._place(self._courses.setdefault(concept, _Course()), stated, is_history, written, result.note_id)
                self._dates.setdefault(concept, set()).update([written] if written else [])

    def _affirmed(self, result: Result) -> Iterator[tuple[str, str | None, bool]]:
        """Each concept, with its event date and whether it is told as history."""
        for number, mention in enumerate(result.mentions):
            is_copy, stated = number in result.copied_from, mention.extra.get("event_date")
            # Copied forward, "anoche" would be dated anew by each note. The first one has the true date.
            if (
                is_affirmed(mention.flags)
                and not self.criteria.sets_aside(mention, is_copy)
                and not (is_copy and stated)
            ):
                yield mention.label, stated, "historical" in mention.flags
        yield from ((label, None, False) for label in result.labels)

    def _place(self, course: _Course, stated: str | None, is_history: bool, written: date | None, note: str) -> None:
        if stated:
            first, last = (min(day, written or day) for day in days_of(stated))
        else:
            first, last = (date.min if is_history else written or date.min), written or date.max
        if last <= self.index:
            course.before = True
        elif first <= self.index:
            course.maybe_before = True
            course.maybe_after |= not is_history
        elif (day := first + (last - first) // 2) < (course.event[0] if course.event else date.max):
            course.event = day, stated or str(written), note
            self.last_seen = max(self.last_seen, day)

    def rows(self) -> Iterator[list[Any]]:
        """A 0 is written only where the notes show it. Otherwise the cell is empty."""
        follow_up, index = (self.last_seen - self.index).days, self.index.isoformat()
        not_before = 0 if self.notes_before and not self._unread_before else None
        not_after = 0 if self.notes_after and not self._unread_after else None
        totals, unmentioned = (self.notes_before, self.notes_after, self.failed_notes), _Course()
        for concept in self.vocabulary.concepts:
            course = self._courses.get(concept, unmentioned)
            if course is not unmentioned and max(1, len(self._dates[concept])) < self.criteria.min_dates:
                course = unmentioned
            before = 1 if course.before else None if course.maybe_before else not_before
            if course.event:
                days = (course.event[0] - self.index).days
                outcome: tuple[Any, ...] = 1, days, follow_up, days, *course.event[1:]
            else:
                after = None if course.maybe_after else not_after
                outcome = after, None, follow_up, None if after is None else follow_up, None, None
            yield [self.id, concept, index, before, *outcome, *totals]


def survival_rows(patient: Survival, results: Iterable[Result]) -> Iterator[list[Any]]:
    for result in results:
        patient.add(result)
    return patient.rows()
