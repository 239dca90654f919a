"""A patient's values over time, from the mentions table of `extract`."""

import datetime
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from es_psych_concepts.core.dates import NO_YEAR
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import NOT_AFFIRMED
from es_psych_concepts.io.readers.table import open_table
from es_psych_concepts.io.writers import FORMATS, defused

_COLUMNS = ("patient_id", "date", "concept", "value", "value_date", "value_flag", "historical", *sorted(NOT_AFFIRMED))
_MIDDLE_OF_MONTH = "-15"


@dataclass
class Course:
    patient: str
    # For each concept, its values on each day, in the order of the notes.
    values: dict[str, dict[datetime.date, list[float]]]
    # How many values were left out, by reason.
    left_out: Counter[str] = field(default_factory=Counter)


def read_course(path: Path, patient: str | None, concepts: Sequence[str]) -> Course:
    """`patient` may be None if the table has only one."""
    course = Course(patient or "", {concept: {} for concept in concepts})
    patients: set[str] = set()
    for place, row in _rows(path):
        if patient is not None and row["patient_id"] not in (patient, defused(patient)):
            continue
        patients.add(row["patient_id"])
        if patient is None and len(patients) > 1:
            raise UserError(f"{path} has several patients. Name one with --patient.")
        if row["concept"] in course.values and (row["value"] or row["value_flag"]):
            try:
                _add(course, row)
            except ValueError:
                raise UserError(f"{path}, {place}: the value or date is not as `extract` writes it.") from None
    if not patients:
        raise UserError(f"{path} has no mention" + (f" for the patient '{patient}'." if patient else "."))
    course.patient = patient or patients.pop()
    return course


def _add(course: Course, row: dict[str, str]) -> None:
    if row["value_flag"]:
        course.left_out[f"flagged {row['value_flag']}"] += 1
    elif any(row[flag] != "0" for flag in NOT_AFFIRMED):
        course.left_out["not affirmed of the patient"] += 1
    elif (day := _day(row)) is None:
        course.left_out["of an unknown day or month"] += 1
    else:
        course.values[row["concept"]].setdefault(day, []).append(float(row["value"]))


def _day(row: dict[str, str]) -> datetime.date | None:
    """The date stated with the value; else the note's, unless the value is of an earlier time."""
    stated = row["value_date"]
    if stated.startswith(NO_YEAR):
        # The last time that the day or month came round.
        year, rest = row["date"][:4], stated.removeprefix(NO_YEAR)
        if not year or rest == "-02-29":
            return None
        stated = f"{int(year) - (year + rest > row['date'])}{rest}"
    if len(stated) > len("2021"):
        return datetime.date.fromisoformat(stated + _MIDDLE_OF_MONTH if len(stated) == len("2021-03") else stated)
    if stated or row["historical"] != "0" or not row["date"]:
        return None
    return datetime.date.fromisoformat(row["date"])


def _rows(path: Path) -> Iterator[tuple[str, dict[str, str]]]:
    if path.is_dir():
        files = [file for suffix in FORMATS if (file := path / f"mentions.{suffix}").is_file()]
        if not files:
            raise UserError(f"{path} has no mentions.csv, so it is not the output of `extract`.")
        path = files[0]
    table = open_table(path, lambda name: name.strip().lower() in _COLUMNS)
    names = [name.strip().lower() for name in table.columns]
    if missing := [name for name in _COLUMNS if name not in names]:
        raise UserError(f"{path} has no column '{missing[0]}'. Make it with: psych-concepts extract --pipeline als")
    for row in table.rows():
        if row.fault:
            raise UserError(f"{path}, {row.place}: {row.fault}.")
        yield row.place, dict.fromkeys(_COLUMNS, "") | dict(zip(names, map(str.strip, row.cells), strict=False))
