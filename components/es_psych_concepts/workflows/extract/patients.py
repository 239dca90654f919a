"""From a patient's notes to a status for each concept."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from hashlib import blake2b
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import is_affirmed
from es_psych_concepts.io.writers import Schema
from es_psych_concepts.vocabulary import Vocabulary

from .results import FAILED, PROCESSED, Finding, MentionRow, Result

AFFIRMED, DENIED, OTHER, NOT_MENTIONED = "affirmed", "denied", "other", "not_mentioned"
PATIENT: Schema = {
    **{"patient_id": str, "concept": str, "status": str, "affirmed_notes": int, "affirmed_dates": int},
    **{"first_date": date, "last_date": date, "denied_notes": int, "failed_notes": int},
    **{"evidence_note_id": str, "evidence_start": int},
}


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

    def covers(self, day: str) -> bool:
        return str(self.since or date.min) <= day <= str(self.until or date.max)


def status_of(flags: list[str]) -> str:
    """A relative's symptom that is denied, or a hypothetical one, says nothing of the patient."""
    if not flags or is_affirmed(flags):
        return AFFIRMED
    return DENIED if is_affirmed(set(flags) - {"negated"}) else OTHER


def finding_of(mention: MentionRow) -> Finding:
    """Worked out beside the pipeline, which runs in every worker, to spare the one process that writes the tables."""
    sentence = " ".join(mention.sentence.lower().split()).rstrip(" .")
    digest = int.from_bytes(blake2b(sentence.encode(), digest_size=7).digest())
    return mention.concept, mention.start, status_of(mention.flags), "historical" in mention.flags, digest


def mark_copies(results: Iterable[Result]) -> Iterator[Result]:
    """Set `copied_from` on one patient's results, which come undated first, then by date and by the input's order."""
    first_seen: dict[int, str] = {}
    dated = False
    for result in results:
        if result.date and not dated:  # nothing shows that an undated note is the earlier one
            first_seen, dated = {}, True
        keys = [finding[-1] for finding in result.findings]
        result.copied_from = list(map(first_seen.get, keys))
        for key in keys:
            first_seen.setdefault(key, result.note_id)
        yield result


@dataclass(slots=True)
class _Tally:
    affirmed_notes: int = 0
    denied_notes: int = 0
    dates: set[str] = field(default_factory=set)
    # The earliest mention with each status: whether it is undated, its note and its offset.
    evidence: dict[str, tuple[bool, str, int | None]] = field(default_factory=dict)


class Patient:
    """Takes one patient's results in the order of `mark_copies`."""

    def __init__(self, patient_id: str, vocabulary: Vocabulary, criteria: Criteria) -> None:
        self.id, self.vocabulary, self.criteria = patient_id, vocabulary, criteria
        self.notes = self.failed_notes = self.undated_notes = 0
        self._tallies: dict[str, _Tally] = {}

    def add(self, result: Result) -> None:
        if result.date and self.criteria.has_window and not self.criteria.covers(result.date):
            return
        self.failed_notes += result.outcome == FAILED
        if result.outcome != PROCESSED:
            return
        self.undated_notes += not result.date
        if not result.date and self.criteria.has_window:
            return
        self.notes += 1
        for (concept, status), start in self._findings(result).items():
            tally = self._tallies.get(concept) or self._tallies.setdefault(concept, _Tally())
            if status == DENIED:
                tally.denied_notes += 1
            elif status == AFFIRMED:
                tally.affirmed_notes += 1
                if result.date:
                    tally.dates.add(result.date)
            if status not in tally.evidence or (result.date and tally.evidence[status][0]):
                tally.evidence[status] = not result.date, result.note_id, start

    def _findings(self, result: Result) -> dict[tuple[str, str], int | None]:
        """Each concept and status in the note, with the offset of its first mention."""
        found: dict[tuple[str, str], int | None] = {}
        criteria = self.criteria
        for (label, start, status, is_historical, _), source in zip(result.findings, result.copied_from, strict=True):
            is_set_aside = (is_historical and criteria.exclude_historical) or (source and criteria.exclude_copied)
            for concept in self.vocabulary.lineage(label):
                found.setdefault((concept, OTHER if is_set_aside else status), start)
        for label in result.labels:
            for concept in self.vocabulary.lineage(label):
                found.setdefault((concept, AFFIRMED), None)
        return found

    def rows(self) -> Iterator[list[Any]]:
        for concept, tally in sorted(self._tallies.items()):
            best = next(status for status in (AFFIRMED, DENIED, OTHER) if status in tally.evidence)
            # Affirmed on too few dates is not denied, whatever other notes say.
            too_few = best == AFFIRMED and max(1, len(tally.dates)) < self.criteria.min_dates
            dates = [len(tally.dates), min(tally.dates, default=None), max(tally.dates, default=None)]
            counts = [tally.affirmed_notes, *dates, tally.denied_notes, self.failed_notes]
            yield [self.id, concept, OTHER if too_few else best, *counts, *tally.evidence[best][1:]]

    def summary(self) -> dict[str, Any]:
        """Plain data for `wide_row` and the long table."""
        # "Never mentioned" takes every note that could be in the window to have been read.
        is_complete = self.notes and not self.failed_notes and not (self.undated_notes and self.criteria.has_window)
        totals = [self.id, self.notes, self.failed_notes, self.undated_notes]
        return {"totals": totals, "rest": NOT_MENTIONED if is_complete else None, "rows": list(self.rows())}


def wide_row(summary: dict[str, Any], vocabulary: Vocabulary) -> list[Any]:
    statuses = dict.fromkeys(vocabulary.concepts, summary["rest"])
    statuses.update((concept, status) for _, concept, status, *_ in summary["rows"] if concept in statuses)
    return [*summary["totals"], *statuses.values()]
