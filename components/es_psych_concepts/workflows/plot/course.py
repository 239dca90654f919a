"""A patient's values over time, from the table of scales or of mentions of `extract`."""

import datetime
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from es_psych_concepts.core.dates import NO_YEAR
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import NOT_AFFIRMED
from es_psych_concepts.io.readers.table import Table, open_table
from es_psych_concepts.io.writers import FORMATS, defused

_COLUMNS = ("patient_id", "date", "concept", "value", "value_date", "value_flag", "historical", *sorted(NOT_AFFIRMED))
_SCALE_COLUMNS = ("patient_id", "date", "scale", "value", "value_flag", "historical")
_MIDDLE_OF_MONTH = "-15"


@dataclass
class Course:
    patient: str
    # For each concept, its values on each day, in the order of the notes.
    values: dict[str, dict[datetime.date, list[float]]]
    # How many values were left out, by reason.
    left_out: Counter[str] = field(default_factory=Counter)


def has_scales(path: Path) -> bool:
    """Whether it is a table of scales, or a folder with one."""
    return bool(_file_in(path, "scales")) if path.is_dir() else "scale" in _open(path)[1]


def read_course(path: Path, patient: str | None, concepts: Sequence[str]) -> Course:
    """`patient` may be None if the table has only one. With no `concepts`, all that have a value are read."""
    course = Course(patient or "", {concept: {} for concept in concepts})
    patients: set[str] = set()
    of_scales = has_scales(path)
    for place, row in _rows(path, of_scales):
        if patient is not None and row["patient_id"] not in (patient, defused(patient)):
            continue
        patients.add(row["patient_id"])
        if patient is None and len(patients) > 1:
            raise UserError(f"{path} has several patients. Name one with --patient.")
        if (not concepts or row["concept"] in concepts) and (row["value"] or row["value_flag"]):
            try:
                _add(course, row)
            except ValueError:
                raise UserError(f"{path}, {place}: the value or date is not as `extract` writes it.") from None
    if not patients:
        raise UserError(
            f"{path} has no {'score' if of_scales else 'mention'}"
            + (f" for the patient '{patient}'." if patient else ".")
        )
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
        course.values.setdefault(row["concept"], {}).setdefault(day, []).append(float(row["value"]))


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


def _file_in(folder: Path, table: str) -> Path | None:
    return next((file for suffix in FORMATS if (file := folder / f"{table}.{suffix}").is_file()), None)


def _open(path: Path) -> tuple[Table, list[str]]:
    table = open_table(path, lambda name: name.strip().lower() in (*_COLUMNS, *_SCALE_COLUMNS))
    return table, [name.strip().lower() for name in table.columns]


def _rows(path: Path, of_scales: bool) -> Iterator[tuple[str, dict[str, str]]]:
    """A score is given as a mention that is affirmed, and has no date of its own."""
    if not (file := _file_in(path, "scales" if of_scales else "mentions") if path.is_dir() else path):
        raise UserError(f"{path} has no mentions.csv, so it is not the output of `extract`.")
    table, names = _open(file)
    if missing := [name for name in (_SCALE_COLUMNS if of_scales else _COLUMNS) if name not in names]:
        raise UserError(
            f"{file} has no column '{missing[0]}'. Give a scales.csv, or the mentions.csv of `--pipeline als`."
        )
    for row in table.rows():
        if row.fault:
            raise UserError(f"{file}, {row.place}: {row.fault}.")
        cells = dict.fromkeys(_COLUMNS, "") | dict(zip(names, map(str.strip, row.cells), strict=False))
        yield (
            row.place,
            cells | {"concept": cells.get("scale", "")} | dict.fromkeys(NOT_AFFIRMED, "0") if of_scales else cells,
        )
