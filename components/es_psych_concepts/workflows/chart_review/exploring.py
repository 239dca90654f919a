"""From a concept, a medication or a diagnosis to its patients and their evidence."""

from collections import Counter, defaultdict
from typing import NamedTuple

from ..cohort.file import Cohort
from ..cohort.findings import LABELS, MENTIONS, Finding
from ..extract.patients import NOT_MENTIONED
from .index import best, subjects_of
from .record import Entry, record_of

Subject = tuple[str, str]
# Of a patient's findings, this many that nobody has decided are shown, and this many of the latest decided ones.
_OPEN_SHOWN, _DECIDED_SHOWN = 3, 6


class Rank(NamedTuple):
    """A place in a list of patients. A page goes on from one, so that decisions make it skip nobody."""

    reviewed: int = 0
    weight: int = 0
    person: int = -1


class Case(NamedTuple):
    """What a person's notes say of one subject."""

    record: list[Entry]
    status: str
    findings: list[Finding]

    @property
    def person(self) -> int:
        return min(each.note for each in self.record)

    @property
    def supporting(self) -> list[Finding]:
        return [each for each in self.findings if each.standing == self.status != NOT_MENTIONED]

    def shown(self, status: str) -> list[Finding]:
        """The evidence for this status. A finding stays in its place when a decision takes that status from it."""
        own = [each for each in self.findings if status in (each.standing, each.as_found.status)]
        decided = sorted((each for each in own if each.decision), key=_recency)
        chosen = set(map(id, [each for each in own if not each.decision][:_OPEN_SHOWN] + decided[-_DECIDED_SHOWN:]))
        return [each for each in own if id(each) in chosen]

    def others(self, shown: list[Finding]) -> Counter[str]:
        """The number of the other findings, by status."""
        return Counter(each.standing for each in self.findings) - Counter(each.standing for each in shown)


def _recency(finding: Finding) -> tuple[bool, int]:
    return finding.has_own_decision, finding.decision.decision if finding.decision else 0


def totals(cohort: Cohort) -> dict[Subject, Counter[str]]:
    """The patients with each status, and under "reviewed" those with it on whose evidence there is a decision."""
    found: dict[Subject, Counter[str]] = defaultdict(Counter)
    for kind, label, status, patients, reviewed in cohort.db.execute("SELECT * FROM standing_totals WHERE patients"):
        found[kind, label].update({status: patients, f"reviewed {status}": reviewed})
    return found


def thinnest_first(cohort: Cohort, subject: Subject, status: str, after: Rank, count: int) -> list[Rank]:
    """By the notes that say something new, then by mentions. Patients who were reviewed come last."""
    query = (
        "SELECT reviewed, weight, person FROM standings WHERE kind = ? AND label = ? AND status = ? "
        "AND (reviewed, weight, person) > (?, ?, ?) ORDER BY 1, 2, 3 LIMIT ?"
    )
    return [Rank(*row) for row in cohort.db.execute(query, (*subject, status, *after, count))]


def findings_on(cohort: Cohort, record: list[Entry], subject: Subject) -> list[Finding]:
    """In the order of the record."""
    order, vocabulary = {each.note: position for position, each in enumerate(record)}, cohort.layout.vocabulary
    findings = cohort.findings(order, *((MENTIONS, LABELS) if subject[0] == MENTIONS else subject[:1]))
    own = (each for each in findings if subject in subjects_of(each.kind, each.label, vocabulary))
    return sorted(own, key=lambda each: order[each.note])


def case_of(cohort: Cohort, person: int, subject: Subject) -> Case:
    record = record_of(cohort, person)
    findings = findings_on(cohort, record, subject)
    return Case(record, best(each.standing for each in findings), findings)


def find_note(cohort: Cohort, typed: str) -> int | None:
    """A note of the patient with this id, or the note with it. Letter case counts only where it has to."""
    for compared in ("patient_id = ?", "note_id = ?", "patient_id = ? COLLATE NOCASE", "ltrim(patient_id, '0') = ?"):
        table = "texts" if compared.startswith("note_id") else "notes"
        if row := cohort.db.execute(f"SELECT note FROM {table} WHERE {compared} ORDER BY date", (typed,)).fetchone():
            return row[0]
    return None


def with_problems(cohort: Cohort, unread: bool, after: int, count: int) -> list[int]:
    """The notes that went unread, in whole or in part, or else those that were skipped or have a warning."""
    rows = "unread WHERE" if unread else "problems WHERE note NOT IN unread AND"
    query = f"SELECT DISTINCT note FROM {rows} note > ? ORDER BY note LIMIT ?"
    return [note for (note,) in cohort.db.execute(query, (after, count))]
