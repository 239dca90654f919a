"""Notes in a Spark DataFrame: putting them there from any source, and getting them back with the readers' checks."""

import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from functools import partial
from typing import Any, NamedTuple

from es_psych_concepts.core.dates import ORDERS
from es_psych_concepts.core.errors import UserError

from .building import NoteBuilder
from .dates import settle_order
from .grid import Row, as_text
from .ids import PATIENT_ID_CHOICES, Patients, read_id
from .model import Note, Part, Source
from .notes import DUPLICATE_CHOICES, NoteReader
from .rows import SAMPLE_ROWS, RowReader

# The column in which a note that was read here keeps its place in the input, its sections and its problems.
READING = "reading"
_CHOICES = {"date_order": ORDERS, "duplicate_ids": DUPLICATE_CHOICES, "patient_ids": PATIENT_ID_CHOICES}


class Prepared(NamedTuple):
    """`frame` ends with a column `number`. `note` makes a Note of one of its rows."""

    frame: Any
    note: Callable[[Sequence[Any]], Note]
    has_patients: bool
    has_dates: bool


@contextmanager
def options_as_arguments(source: Source) -> Iterator[None]:
    """Check what the command line would have checked, and name its options as Python does."""
    for name, choices in _CHOICES.items():
        if getattr(source, name) not in (None, *choices):
            raise UserError(f"{name} must be one of {', '.join(choices)}.")
    try:
        yield
    except UserError as error:
        message = re.sub(r"--([a-z-]+)", lambda option: option[1].replace("-", "_"), str(error))
        raise UserError(message.replace("text_column", "text_columns")) from None


def as_table(reader: NoteReader) -> tuple[dict[str, type], Iterator[list[Any]]]:
    """The columns, and every row, readable or not."""
    ours: dict[str, type] = {"note_id": str, "patient_id": str, "date": date, "text": str, READING: str}
    lacking = [name for name, role in (("patient_id", "patient"), ("date", "date")) if not reader.columns[role]]
    others = dict.fromkeys((name for name in reader.other_columns if name.lower() not in ours and "`" not in name), str)
    columns = {name: kind for name, kind in ours.items() if name not in lacking} | others
    rows = (_cells(number, note) for number, note in enumerate(reader))
    return columns, ([cells.get(name) for name in columns] for cells in rows)


def _cells(number: int, note: Note) -> dict[str, Any]:
    reading = {"number": number, "parts": note.parts, "failure": note.failure, "skipped": note.skipped}
    return {name: cell.encode(errors="replace").decode() for name, cell in note.columns.items()} | {
        "note_id": note.id,
        "patient_id": note.patient_id or None,
        "date": note.date,
        # The placeholder makes it fail again if a program drops the column that says so.
        "text": note.text if note.is_readable else "(unreadable)" if note.failure else None,
        READING: json.dumps(reading | {"warnings": note.warnings, "incomplete": note.incomplete}),
    }


def _from_row(row: Sequence[Any]) -> Note:
    note_id, patient_id, day, text, reading, _ = row
    facts = json.loads(reading)
    note = Note(note_id, text or "", patient_id or "", day, tuple(map(Part._make, facts["parts"])))
    note.failure, note.skipped, note.warnings = facts["failure"], facts["skipped"], facts["warnings"]
    note.incomplete, note.text = facts["incomplete"], note.text if note.is_readable else ""
    return note


def prepare(notes: Any, source: Source, sql: Any) -> Prepared:
    """`sql` is pyspark.sql.functions."""
    names = notes.columns
    if not {"note_id", "text", READING} <= set(names):
        return _from_elsewhere(notes, source, sql)
    if source != Source(source.path):
        raise UserError("These notes were read by read_notes. Give the options on columns, ids and dates to it.")
    _refuse_duplicates(notes, "note_id", "note_id", sql)
    columns = [name if name in names else sql.lit(None).cast("string") for name in ("patient_id", "date")]
    number = sql.get_json_object(READING, "$.number").cast("bigint").alias("number")
    frame = notes.select("note_id", *columns, "text", READING, number).toDF(*"abcde", "number")
    return Prepared(frame, _from_row, "patient_id" in names, "date" in names)


def _from_elsewhere(notes: Any, source: Source, sql: Any) -> Prepared:
    """With the checks that the command line makes before it starts."""
    names = notes.columns
    frame = notes.toDF(*map(str, range(len(names))))  # a dot in a name would be read as a path
    first_rows = [Row("", list(map(as_text, row))) for row in frame.head(SAMPLE_ROWS)]
    reader = RowReader(source, "the DataFrame", names, first_rows)
    found, order, patients = reader.columns, None, None
    if found.id is None:
        raise UserError("A DataFrame's rows have no numbers, so the notes need ids. Name them with id_column.")
    _refuse_duplicates(frame, str(found.id), names[found.id], sql)
    if found.date is not None:
        # As text, a timestamp is in the session's time zone, as Spark shows it.
        frame = frame.withColumn(str(found.date), sql.col(str(found.date)).cast("string"))
        days = _distinct(frame, sql.regexp_replace(str(found.date), r"[ T]\d\d:\d\d.*", ""))
        order = source.date_order or settle_order(days, names[found.date])
    if found.patient is not None:
        patients = Patients(source.patient_ids)
        spellings = sorted((place, read_id(cell)) for place, cell in _distinct(frame, sql.col(str(found.patient))))
        for spelling in spellings:
            patients.see(*spelling)
        patients.settle(names[found.patient], spellings)
    # The other columns stay behind, and only their places are kept.
    cells = [str(at) if at in (*found.text, *found[1:]) else sql.lit("").alias(str(at)) for at in range(len(names))]
    frame = frame.select(*cells).withColumn("number", sql.monotonically_increasing_id())
    note = partial(_checked, reader, NoteBuilder(True, patients, order))
    return Prepared(frame, note, patients is not None, order is not None)


def _checked(reader: RowReader, builder: NoteBuilder, row: Sequence[Any]) -> Note:
    *cells, number = row
    return builder.note(reader.record(Row("", list(map(as_text, cells)))), number + 1)


def _distinct(frame: Any, column: Any) -> Iterator[tuple[str, str]]:
    for (value,) in frame.select(column.alias("value")).dropna().distinct().collect():
        yield "one row", as_text(value)


def _refuse_duplicates(frame: Any, column: str, name: str, sql: Any) -> None:
    ids = frame.select(sql.trim(sql.col(column).cast("string")).alias("id")).where("id != ''")
    if ids.groupBy("id").count().where("count > 1").head(1):
        raise UserError(
            f"'{name}' has duplicate note ids. Drop the repeats, or name another id_column. If the rows are pieces "
            "of notes, read the export with read_notes, which joins them."
        )
