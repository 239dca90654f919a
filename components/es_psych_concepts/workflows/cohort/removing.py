"""Take patients or notes out of a cohort, and leave none of their text in the file."""

import shutil
from collections.abc import Sequence
from hashlib import blake2b
from pathlib import Path
from secrets import token_hex

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers.ids import plain_id

from ..extract.patients import Criteria
from ..extract.store import quoted, table_names
from ..extract.summaries import summarise
from .file import Cohort, open_cohort, scratch_of


class Withdrawn:
    """The patients whom no later export brings back, by hashes of their ids."""

    def __init__(self, cohort: Cohort, by_spelling: bool = True) -> None:
        self._column = "spelled" if by_spelling else "plain"
        self._hashes = {each for (each,) in cohort.db.execute(f"SELECT {self._column} FROM withdrawn")}

    def __contains__(self, patient: str) -> bool:
        return bool(self._hashes and patient) and _hashes(patient)[self._column] in self._hashes


def _hashes(patient: str) -> dict[str, bytes]:
    spellings = {"plain": plain_id(patient), "spelled": patient}
    return {name: blake2b(each.encode(), digest_size=16).digest() for name, each in spellings.items()}


def remove(path: Path, patients: Sequence[str] = (), note_ids: Sequence[str] = (), for_good: bool = True) -> int:
    """Returns the number of notes removed. Their rows go from every table with a column `note` or `patient_id`."""
    with open_cohort(path, alone=True) as cohort:
        with cohort.transaction():
            cohort.db.execute("CREATE TEMP TABLE leaving (note INTEGER PRIMARY KEY, patient TEXT)")
            withdrawn = Withdrawn(cohort)
            for patient in patients:
                if not _choose(cohort, "patient_id", patient) and patient not in withdrawn:
                    raise UserError(f"Nothing was removed: {path} has no patient '{patient}'. Mind the id's zeros.")
                bar = "INSERT OR IGNORE INTO withdrawn VALUES (:plain, :spelled)"
                cohort.db.execute(
                    bar if for_good else "DELETE FROM withdrawn WHERE spelled = :spelled", _hashes(patient)
                )
            for note_id in note_ids:
                if not _choose(cohort, "note_id", note_id):
                    raise UserError(f"Nothing was removed: {path} has no note '{note_id}'.")
            _delete(cohort, patients)
            cohort.remember(revision=token_hex(16))
            removed = cohort.one("SELECT count(*) FROM leaving")
        # Deleted rows are overwritten with zeros, but SQLite may have left copies where it moved them between pages.
        cohort.db.execute("VACUUM")
    shutil.rmtree(scratch_of(path), ignore_errors=True)
    return removed


def _choose(cohort: Cohort, column: str, value: str) -> bool:
    query = f"INSERT OR REPLACE INTO leaving SELECT note, patient_id FROM texts WHERE {column} = ?"
    return bool(cohort.db.execute(query, (value,)).rowcount)


def _delete(cohort: Cohort, patients: Sequence[str]) -> None:
    cohort.drop_index()
    for table in table_names(cohort.db):
        columns = {name for (name,) in cohort.db.execute("SELECT name FROM pragma_table_info(?)", (table,))}
        if "note" in columns:
            cohort.db.execute(f"DELETE FROM {quoted(table)} WHERE note IN (SELECT note FROM leaving)")
        if "patient_id" in columns:
            cohort.db.executemany(f"DELETE FROM {quoted(table)} WHERE patient_id = ?", [(each,) for each in patients])
    staying = "SELECT patient FROM leaving WHERE patient IN (SELECT patient_id FROM patients)"
    if cohort.about("unfinished") or cohort.has_older_tables:
        cohort.unsettle(staying)
    else:
        summarise(cohort, cohort.layout.vocabulary, Criteria(), among="SELECT patient FROM leaving")
