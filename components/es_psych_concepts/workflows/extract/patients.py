"""From a patient's notes to a status for each concept."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cache, lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import Mention, is_affirmed
from es_psych_concepts.io.writers import Schema
from es_psych_concepts.vocabulary import Vocabulary

from .results import FAILED, PROCESSED, Result

AFFIRMED, DENIED, OTHER, NOT_MENTIONED = "affirmed", "denied", "other", "not_mentioned"
PATIENT: Schema = {
    **{"patient_id": str, "concept": str, "status": str, "affirmed_notes": int, "affirmed_dates": int},
    **{"first_date": date, "last_date": date, "denied_notes": int, "failed_notes": int},
    **{"evidence_note_id": str, "evidence_start": int, "first_event_date": str, "history_only": int},
}
PATIENT_TOTALS: Schema = {"patient_id": str, "notes": int, "failed_notes": int, "undated_notes": int}


@dataclass(frozen=True)
class Criteria:
    """What counts towards a patient's status."""

    min_dates: int = 1
    exclude_historical: bool = False
    exclude_copied: bool = False
    since: date | None = None
    until: date | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise UserError(f"The window starts on {self.since}, after its end on {self.until}.")

    @property
    def has_window(self) -> bool:
        return bool(self.since or self.until)

    def check(self, has_patients: bool, has_dates: bool) -> None:
        if not has_patients and self != Criteria():
            raise UserError("The options for the tables by patient need a patient column. Name it.")
        if not has_dates and (self.has_window or self.min_dates > 1):
            raise UserError("A date window or a least number of dates needs a date column. Name it.")

    def sets_aside(self, mention: Mention, is_copy: bool) -> bool:
        return (self.exclude_copied and is_copy) or (self.exclude_historical and "historical" in mention.flags)

    def covers(self, day: str) -> bool:
        return str(self.since or date.min) <= day <= str(self.until or date.max)


@cache
def status_of(flags: tuple[str, ...]) -> str:
    """A relative's symptom that is denied, or a hypothetical one, says nothing of the patient."""
    if is_affirmed(flags):
        return AFFIRMED
    return DENIED if is_affirmed(set(flags) - {"negated"}) else OTHER


@lru_cache(maxsize=256)  # a patient's notes repeat their sentences
def _digest(sentence: str) -> bytes:
    return blake2b(" ".join(sentence.lower().split()).rstrip(" .").encode(), digest_size=8).digest()


def mark_copies(results: Iterable[Result]) -> Iterator[Result]:
    """Set `copied_from` on one patient's results, which come undated first, then by date and by the input's order."""
    first_seen: dict[tuple[bytes, tuple[str, ...]], str] = {}
    dated = False
    for result in results:
        if result.date and not dated:  # nothing shows that an undated note is the earlier one
            first_seen, dated = {}, True
        # Under another title, such as the family's history, the same words say something else.
        keys = [(_digest(mention.sentence), tuple(mention.flags)) for mention in result.mentions]
        result.copied_from = {number: first_seen[key] for number, key in enumerate(keys) if key in first_seen}
        for key in keys:
            first_seen.setdefault(key, result.note_id)
        yield result


class Summary(NamedTuple):
    """A patient's row of `PATIENT_TOTALS`, and their rows of `PATIENT`."""

    totals: Sequence[Any]
    # "Never mentioned" takes every note that could be in the window to have been read.
    is_complete: bool
    rows: Sequence[Sequence[Any]]

    def wide_row(self, vocabulary: Vocabulary) -> list[Any]:
        statuses = dict.fromkeys(vocabulary.concepts, NOT_MENTIONED if self.is_complete else None)
        statuses.update((row[1], row[2]) for row in self.rows if row[1] in statuses)
        return [*self.totals, *statuses.values()]


@dataclass(slots=True)
class _Tally:
    affirmed_notes: int = 0
    denied_notes: int = 0
    dates: set[str] = field(default_factory=set)
    event_dates: set[str] = field(default_factory=set)
    is_current: bool = False
    # The earliest mention with each status: whether it is undated, its note and its offset.
    evidence: dict[str, tuple[bool, str, int | None]] = field(default_factory=dict)


def _event(mention: Mention) -> tuple[str, str] | None:
    return (mention.label, day) if (day := mention.extra.get("event_date")) else None


def _first_event(tally: _Tally) -> str | None:
    """An event that is later than a note which already affirms the concept was not the first."""
    first = min(tally.event_dates, default=None)
    return first if first and first <= min(tally.dates, default=first) else None


class Patient:
    """Takes one patient's results in the order of `mark_copies`."""

    def __init__(self, patient_id: str, vocabulary: Vocabulary, criteria: Criteria) -> None:
        self.id, self.vocabulary, self.criteria = patient_id, vocabulary, criteria
        self.notes = self.failed_notes = self.undated_notes = 0
        self.has_unread_text = False
        self._tallies: dict[str, _Tally] = {}

    def add(self, result: Result) -> None:
        if result.date and self.criteria.has_window and not self.criteria.covers(result.date):
            return
        self.failed_notes += result.outcome == FAILED
        self.has_unread_text |= result.outcome == FAILED or result.incomplete
        if result.outcome != PROCESSED:
            return
        self.undated_notes += not result.date
        if not result.date and self.criteria.has_window:
            return
        self.notes += 1
        for (concept, status), start in self._findings(result).items():
            tally = self._tally(concept)
            if status == DENIED:
                tally.denied_notes += 1
            elif status == AFFIRMED:
                tally.affirmed_notes += 1
                if result.date:
                    tally.dates.add(result.date)
            if status not in tally.evidence or (result.date and tally.evidence[status][0]):
                tally.evidence[status] = not result.date, result.note_id, start

    def _tally(self, concept: str) -> _Tally:
        return self._tallies.get(concept) or self._tallies.setdefault(concept, _Tally())

    def _findings(self, result: Result) -> dict[tuple[str, str], int | None]:
        """Each concept and status in the note, with the offset of its first mention. Also notes when it happened."""
        found: dict[tuple[str, str], int | None] = {}
        # An event that the note tells twice is history if either telling is.
        past = {_event(each) for each in result.mentions if "historical" in each.flags} - {None}
        for number, mention in enumerate(result.mentions):
            status = (
                OTHER if self.criteria.sets_aside(mention, number in result.copied_from) else status_of(mention.flags)
            )
            for concept in self.vocabulary.lineage(mention.label):
                found.setdefault((concept, status), mention.start)
                if status == AFFIRMED:
                    tally = self._tally(concept)
                    tally.is_current |= "historical" not in mention.flags and _event(mention) not in past
                    if day := mention.extra.get("event_date"):
                        tally.event_dates.add(day)
        for label in result.labels:
            for concept in self.vocabulary.lineage(label):
                found.setdefault((concept, AFFIRMED), None)
                self._tally(concept).is_current = True
        return found

    def rows(self) -> Iterator[list[Any]]:
        for concept, tally in sorted(self._tallies.items()):
            best = next(status for status in (AFFIRMED, DENIED, OTHER) if status in tally.evidence)
            # Affirmed on too few dates is not denied, whatever other notes say.
            too_few = best == AFFIRMED and max(1, len(tally.dates)) < self.criteria.min_dates
            dates = [len(tally.dates), min(tally.dates, default=None), max(tally.dates, default=None)]
            counts = [tally.affirmed_notes, *dates, tally.denied_notes, self.failed_notes]
            timing = _first_event(tally), int(not tally.is_current) if best == AFFIRMED else None
            yield [self.id, concept, OTHER if too_few else best, *counts, *tally.evidence[best][1:], *timing]

    def summary(self) -> Summary:
        is_complete = self.notes and not self.has_unread_text and not (self.undated_notes and self.criteria.has_window)
        totals = [self.id, self.notes, self.failed_notes, self.undated_notes]
        return Summary(totals, bool(is_complete), list(self.rows()))
