"""Which patients gained or lost which concept. To have a concept is to have it affirmed, without table options."""

import json
from collections.abc import Iterator
from datetime import date
from typing import Any

from es_psych_concepts.io.writers import Schema

from .file import Cohort

CHANGES: Schema = {"run": int, "date": date, "patient_id": str, "concept": str, "change": str}
GAINED, LOST = "gained", "lost"
_CONCEPTS_SHOWN, _PATIENTS_SHOWN = 15, 5


def record_changes(cohort: Cohort, run: int, day: str) -> None:
    """Once the waiting patients have their new statuses. The first run changes nothing, since it is the start."""
    query = "SELECT concept FROM patient_concepts WHERE patient_id = ? AND +status = 'affirmed'"
    for patient, affirmed in cohort.stream("SELECT * FROM waiting") if run > 1 else ():
        before, now = set(json.loads(affirmed)), {concept for (concept,) in cohort.db.execute(query, (patient,))}
        cohort.insert("changes", [(run, day, patient, each, GAINED if each in now else LOST) for each in before ^ now])
    cohort.db.execute("DELETE FROM waiting")


def change_rows(cohort: Cohort) -> Iterator[tuple[Any, ...]]:
    return cohort.stream("SELECT * FROM changes ORDER BY run, patient_id, concept")


def describe_changes(cohort: Cohort, run: int) -> Iterator[str]:
    """The largest changes of a run, each with its first patients. Lost concepts come first, being the rarer news."""
    query = "SELECT change, concept, count(*) FROM changes WHERE run = ? GROUP BY 1, 2 ORDER BY 1 DESC, 3 DESC, 2"
    groups = cohort.db.execute(query, (run,)).fetchall()
    first = "SELECT patient_id FROM changes WHERE run = ? AND change = ? AND concept = ? ORDER BY 1 LIMIT ?"
    for change, concept, count in groups[:_CONCEPTS_SHOWN]:
        ids = ", ".join(each for (each,) in cohort.db.execute(first, (run, change, concept, _PATIENTS_SHOWN)))
        more = f" and {count - _PATIENTS_SHOWN:,} more" if count > _PATIENTS_SHOWN else ""
        yield f"{change.capitalize()} {concept}: {ids}{more}"
    if len(groups) > _CONCEPTS_SHOWN:
        yield f"There are more. 'cohort tables --changes' writes them all, under run {run}."
    if not groups and run > 1:
        yield "No patient gained or lost a concept."
