"""Each patient's own start date, from a table of the user's."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from itertools import chain
from pathlib import Path

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers import dates
from es_psych_concepts.io.readers.columns import role_rank
from es_psych_concepts.io.readers.files import file_hash
from es_psych_concepts.io.readers.ids import plain_id, read_id
from es_psych_concepts.io.readers.names import KNOWN, words
from es_psych_concepts.io.readers.table import open_table

_INDEX_NAMES = frozenset(map(words, KNOWN["index_date"].split("|")))
_DATE_WORDS = frozenset(KNOWN["date_words"].split())


@dataclass(frozen=True)
class IndexDates:
    by_patient: dict[str, date]
    # Stands for the dates in run.json, which must hold no id.
    hash: str

    def of(self, patients: Collection[str]) -> dict[str, date]:
        """Those of these patients. An id that a spreadsheet took the zeros from counts, if it fits only one."""
        spellings: dict[str, list[str]] = {}
        for patient in chain(patients, self.by_patient):
            spellings.setdefault(plain_id(patient), []).append(patient)
        found = {}
        for patient in patients:
            alike = spellings[plain_id(patient)]
            if day := self.by_patient.get(alike[1] if len(alike) == 2 and alike[1] not in patients else patient):
                found[patient] = day
        return found


def read_index_dates(path: Path) -> IndexDates:
    """A patient whose cell is empty has no index date."""
    table = open_table(path, lambda name: role_rank("patient", name) is not None or _date_rank(name) is not None)
    patient_at = _column(path, "the patient", "patient_id", [_patient_rank(name) for name in table.columns])
    date_at = _column(path, "the date", "index_date", [_date_rank(name) for name in table.columns])
    rows = []
    for row in table.rows():
        if row.fault:
            raise UserError(f"{path}, {row.place}: {row.fault}.")
        if not (dates.is_blank(cell := row.cells[date_at]) or dates.is_placeholder(cell)):
            rows.append((row.place, read_id(row.cells[patient_at]), cell))
    try:
        order = dates.settle_order(((place, cell) for place, _, cell in rows), table.columns[date_at])
    except UserError:
        raise UserError(f"The dates in {path} are unclear. Write them as year-month-day, such as 2024-01-31.") from None
    by_patient: dict[str, date] = {}
    for place, patient, cell in rows:
        if not patient or not (day := dates.readings(cell).get(order)):
            raise UserError(f"{path}, {place}: it needs a patient and a whole date, such as 2024-01-31.")
        if by_patient.setdefault(patient, day) != day:
            raise UserError(f"{path}, {place}: its patient has another date in an earlier row. Keep one.")
    if not by_patient:
        raise UserError(f"{path} has no row with a patient and a date.")
    return IndexDates(by_patient, file_hash(path))


def _patient_rank(name: str) -> int | None:
    return len(KNOWN["columns"]["patient"]) if words(name) == {"id"} else role_rank("patient", name)


def _date_rank(name: str) -> int | None:
    """Only a date that is plainly the start will do, and not the date of birth."""
    return 0 if words(name) in _INDEX_NAMES else 1 if words(name) and words(name) <= _DATE_WORDS else None


def _column(path: Path, what: str, usual: str, ranks: list[int | None]) -> int:
    best = min((rank for rank in ranks if rank is not None), default=None)
    if best is None or ranks.count(best) > 1:
        raise UserError(f"Which column of {path} holds {what}? Name it {usual} in the header.")
    return ranks.index(best)
