"""The tables of `extract`, from a Spark DataFrame. Needs the `spark` extra, and this package on every worker."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

from .core.errors import UserError
from .core.extras import require
from .io.readers import Source
from .io.readers.columns import Columns, find_columns
from .io.readers.dates import ORDERS, settle_order
from .io.readers.grid import Row, as_text
from .io.readers.rows import RowReader
from .io.writers import Schema, arrow_batches
from .pipelines import DEFAULT_PIPELINE
from .vocabulary import Vocabulary
from .workflows.extract.extractor import Extractor
from .workflows.extract.layout import PROBLEM, mention_rows, problem_rows
from .workflows.extract.patients import PATIENT, Criteria, Patient, mark_copies, wide_row
from .workflows.extract.results import Result
from .workflows.spec import PipelineSpec

_SAMPLE_ROWS = 200
_BATCH = 64
_RESULT: Schema = {"patient_id": str, "date": str, "number": int, "json": str, "mentions": str}
_SQL_TYPES = {int: "bigint", float: "double", bool: "tinyint", date: "date"}
# Spark reuses its Python workers, so each loads the pipeline once.
_loaded: dict[tuple[str, str], Extractor] = {}


class Tables(NamedTuple):
    """DataFrames with the columns of the files of the same names."""

    mentions: Any
    patients: Any
    patients_wide: Any
    problems: Any


def extract(
    notes: Any,
    *,
    text_columns: Sequence[str] | str = (),
    id_column: str | None = None,
    patient_column: str | None = None,
    date_column: str | None = None,
    date_order: str | None = None,
    pipeline: str = DEFAULT_PIPELINE,
    vocabulary: str | None = None,
    criteria: Criteria = Criteria(),  # noqa: B008 (frozen)
) -> Tables:
    """Obvious columns need no name. A path in `pipeline` must hold on every worker.

    The pipeline runs once over the notes, whichever tables are used: its results are persisted.
    """
    sql = require("pyspark.sql.functions", "spark")
    texts = (text_columns,) if isinstance(text_columns, str) else tuple(text_columns)
    source = Source(Path("the DataFrame"), texts, id_column, patient_column, date_column)
    try:
        cells, reader = _prepare(notes, source, date_order, sql)
    except UserError as error:  # here the command line's options are arguments
        message = re.sub(r"--(\w+)-(\w+)", r"\1_\2", str(error))
        raise UserError(message.replace("text_column", "text_columns")) from None
    criteria.check(reader.columns.patient is not None, reader.columns.date is not None)
    local = Extractor(PipelineSpec(pipeline, vocabulary))
    worker = partial(_extractor, local.settled_spec, local.fingerprint)
    layout = local.layout

    def table(frame: Any, schema: Schema, rows: Any) -> Any:
        types = ", ".join(f"`{name}` {_SQL_TYPES.get(kind, 'string')}" for name, kind in schema.items())
        return frame.mapInArrow(lambda batches: arrow_batches(schema, rows(_rows(batches))), types)

    numbered = cells.withColumn("number", sql.monotonically_increasing_id())
    results = table(numbered, _RESULT, partial(_process, worker, reader)).persist()
    # Notes without a patient are spread by their number, or they would all land on one worker.
    owner = sql.coalesce("patient_id", sql.col("number").cast("string"))
    by_patient = results.repartition(owner).sortWithinPartitions("patient_id", "date", "number")
    summaries = partial(_summaries, layout.vocabulary, criteria)
    words = layout.vocabulary
    return Tables(
        table(by_patient, layout.mentions, _mentions),
        table(by_patient, PATIENT, lambda rows: (row for each in summaries(rows) for row in each["rows"])),
        table(by_patient, layout.patients_wide, lambda rows: (wide_row(each, words) for each in summaries(rows))),
        table(results, {name: kind for name, kind in PROBLEM.items() if name != "place"}, _problems),
    )


def _prepare(notes: Any, source: Source, date_order: str | None, sql: Any) -> tuple[Any, RowReader]:
    """The columns in use, with the checks that the command line makes before it starts."""
    names = notes.columns
    frame = notes.toDF(*map(str, range(len(names))))  # a dot in a name would be read as a path
    sample = [list(map(as_text, row)) for row in frame.head(_SAMPLE_ROWS)]
    found = find_columns(source, names, sample)
    if found.id is None:
        raise UserError("A DataFrame's rows have no numbers, so the notes need ids. Name them with id_column.")
    ids = frame.select(sql.trim(sql.col(str(found.id)).cast("string")).alias("id")).where("id != ''")
    if ids.groupBy("id").count().where("count > 1").head(1):
        raise UserError(f"'{names[found.id]}' has duplicate note ids. Drop the repeats, or name another id_column.")
    if date_order not in (None, *ORDERS):
        raise UserError(f"date_order must be one of {', '.join(ORDERS)}.")
    if found.date is not None:
        # As text, a timestamp is in the session's time zone, as Spark shows it.
        frame = frame.withColumn(str(found.date), sql.col(str(found.date)).cast("string"))
        if not date_order:
            day = sql.regexp_replace(str(found.date), r"[ T]\d\d:\d\d.*", "").alias("day")
            days = frame.select(day).dropna().distinct().collect()
            date_order = settle_order((("one row", text) for (text,) in days), names[found.date])
    used = [*found.text, *(position for position in found[1:] if position is not None)]
    moved = [None if position is None else used.index(position) for position in (found.id, found.patient, found.date)]
    columns = Columns(list(range(len(found.text))), *moved)
    reader = RowReader(source, [names[position] for position in used], columns, date_order or ORDERS[0])
    return frame.select(*map(str, used)), reader


def _extractor(spec: PipelineSpec, fingerprint: str) -> Extractor:
    key = spec.name, fingerprint
    if key not in _loaded:
        _loaded.clear()
        _loaded[key] = Extractor(spec, fingerprint)
    return _loaded[key]


def _rows(batches: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _process(
    worker: Callable[[], Extractor], reader: RowReader, rows: Iterator[tuple[Any, ...]]
) -> Iterator[list[Any]]:
    while batch := list(islice(rows, _BATCH)):
        notes = [reader.note(Row("", list(map(as_text, cells))), number + 1) for *cells, number in batch]
        for row, result in zip(batch, worker().results(notes), strict=True):
            yield [result.patient_id or None, result.date, row[-1], *result.to_json()]


def _patients(rows: Iterable[tuple[Any, ...]]) -> Iterator[tuple[str | None, Iterator[Result]]]:
    for patient_id, group in groupby(rows, key=lambda row: row[0]):
        results = (Result.from_json(*row[-2:]) for row in group)
        yield patient_id, mark_copies(results) if patient_id else results


def _mentions(rows: Iterable[tuple[Any, ...]]) -> Iterator[list[Any]]:
    return (row for _, results in _patients(rows) for result in results for row in mention_rows(result))


def _problems(rows: Iterable[tuple[Any, ...]]) -> Iterator[list[Any]]:
    """Without their place, since a DataFrame's rows have none."""
    return (problem[1:] for row in rows for problem in problem_rows(Result.from_json(row[-2])))


def _summaries(vocabulary: Vocabulary, criteria: Criteria, rows: Iterable[tuple[Any, ...]]) -> Iterator[dict[str, Any]]:
    for patient_id, results in _patients(rows):
        if patient_id:
            patient = Patient(patient_id, vocabulary, criteria)
            for result in results:
                patient.add(result)
            yield patient.summary()
