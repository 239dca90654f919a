"""A person's notes in date order."""

import json
from collections.abc import Collection
from typing import NamedTuple

from ..cohort.file import AMONG, Cohort
from ..extract.results import FAILED, MAX_CONTEXT


class Entry(NamedTuple):
    """What is known of a note without its text."""

    note: int
    note_id: str
    patient_id: str | None
    date: str | None
    place: str
    outcome: str
    incomplete: int
    digest: str

    @property
    def is_unread(self) -> bool:
        """Some or all of its text, so that nothing can be said to be absent from it."""
        return self.outcome == FAILED or bool(self.incomplete)


def entries(cohort: Cohort, where: str, *values: object) -> list[Entry]:
    """The undated come last."""
    columns = ", ".join(f"notes.{name}" for name in Entry._fields[:-1])
    query = f"SELECT {columns}, lower(hex(digest)) FROM notes JOIN texts USING (note) WHERE {where}"
    rows = map(Entry._make, cohort.db.execute(query, values))
    return sorted(rows, key=lambda each: (each.date is None, each.date, each.note))


def entries_by_number(cohort: Cohort, notes: Collection[int]) -> dict[int, Entry]:
    return {each.note: each for each in entries(cohort, f"note IN {AMONG}", json.dumps([*notes]))}


def record_of(cohort: Cohort, note: int) -> list[Entry]:
    """All notes of the patient who has this one. A note without a patient stands alone."""
    own = entries(cohort, "note = ?", note)
    return record_by_id(cohort, own[0].patient_id) if own and own[0].patient_id else own


def record_by_id(cohort: Cohort, patient_id: str) -> list[Entry]:
    return entries(cohort, "notes.patient_id = ?", patient_id)


def problems_of(cohort: Cohort, note: int) -> list[str]:
    return [reason for (reason,) in cohort.db.execute("SELECT reason FROM problems WHERE note = ?", (note,))]


def sentence_around(text: str, start: int, end: int) -> str:
    """Where no pipeline gave one: from one full stop or line break to the next."""
    ahead, behind = text[max(0, start - MAX_CONTEXT) : start], text[end : end + MAX_CONTEXT]
    ahead, behind = ahead.rpartition("\n")[2].rpartition(". ")[2], behind.partition("\n")[0]
    return (ahead + text[start:end] + "".join(behind.partition(". ")[:2])).strip()
