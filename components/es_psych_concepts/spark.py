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
from .io.writers import Schema, arrow_batches, arrow_schema
from .pipelines import DEFAULT_PIPELINE
from .workflows.extract.extractor import Extractor
from .workflows.extract.layout import PROBLEM, Layout, mention_rows, problem_rows
from .workflows.extract.patients import PATIENT, Criteria, Patient, Summary, mark_copies
from .workflows.extract.results import Result
from .workflows.spec import PipelineSpec

_SAMPLE_ROWS = 200
_BATCH = 64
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
        return frame.mapInArrow(
            lambda batches: arrow_batches(schema, rows(_results(layout, batches))), _sql_columns(schema)
        )

    numbered = cells.withColumn("number", sql.monotonically_increasing_id())
    # A row for each note, with its rows of each of the store's tables as a list.
    stored = {name: _sql_columns(columns) for name, columns in _stored_columns(layout).items()}
    types = ", ".join(f"{name}: array<struct<{columns}>>" for name, columns in stored.items())
    results = numbered.mapInArrow(partial(_process, worker, reader), types).persist()
    patient, day, number = (sql.col("notes")[0][name] for name in ("patient_id", "date", "note"))
    # Notes without a patient are spread by their number, or they would all land on one worker.
    owner = sql.coalesce(patient, number.cast("string"))
    by_patient = results.repartition(owner).sortWithinPartitions(patient, day, number)
    summaries, words = partial(_summaries, layout, criteria), layout.vocabulary
    return Tables(
        table(by_patient, layout.mentions, _mentions),
        table(by_patient, PATIENT, lambda results: (row for each in summaries(results) for row in each.rows)),
        table(by_patient, layout.patients_wide, lambda results: (each.wide_row(words) for each in summaries(results))),
        table(results, {name: kind for name, kind in PROBLEM.items() if name != "place"}, _problems),
    )


def _sql_columns(schema: Schema) -> str:
    return ", ".join(f"`{name}`: {_SQL_TYPES.get(kind, 'string')}" for name, kind in schema.items())


def _stored_columns(layout: Layout) -> dict[str, Schema]:
    """Dates are stored as text."""
    tables = layout.tables.columns.items()
    return {table: {name: str if kind is date else kind for name, kind in columns.items()} for table, columns in tables}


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


def _zipped(columns: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in columns), strict=True)


def _process(worker: Callable[[], Extractor], reader: RowReader, batches: Iterable[Any]) -> Iterator[Any]:
    import pyarrow

    rows, extractor = (row for batch in batches for row in _zipped(batch.columns)), worker()
    stored = _stored_columns(extractor.layout)
    types = {table: pyarrow.list_(pyarrow.struct(list(arrow_schema(columns)))) for table, columns in stored.items()}
    while batch := list(islice(rows, _BATCH)):
        notes = [reader.note(Row("", list(map(as_text, cells))), number + 1) for *cells, number in batch]
        results = zip((row[-1] for row in batch), extractor.results(notes), strict=True)
        by_note = [extractor.layout.tables.rows([result]) for result in results]
        columns = [pyarrow.array([note[table] for note in by_note], kind) for table, kind in types.items()]
        yield pyarrow.record_batch(columns, names=list(types))


def _results(layout: Layout, batches: Iterable[Any]) -> Iterator[Result]:
    for batch in batches:
        for start in range(0, len(batch), _BATCH):
            part = batch.slice(start, _BATCH)
            rows = {table: list(_zipped(part[table].flatten().flatten())) for table in part.schema.names}
            yield from layout.tables.results(rows).values()


def _patients(results: Iterable[Result]) -> Iterator[tuple[str, Iterator[Result]]]:
    groups = groupby(results, key=lambda result: result.patient_id)
    return ((patient_id, mark_copies(group) if patient_id else group) for patient_id, group in groups)


def _mentions(results: Iterable[Result]) -> Iterator[list[Any]]:
    return (row for _, group in _patients(results) for result in group for row in mention_rows(result))


def _problems(results: Iterable[Result]) -> Iterator[list[Any]]:
    """Without their place, since a DataFrame's rows have none."""
    return (problem[1:] for result in results for problem in problem_rows(result))


def _summaries(layout: Layout, criteria: Criteria, results: Iterable[Result]) -> Iterator[Summary]:
    for patient_id, group in _patients(results):
        if patient_id:
            patient = Patient(patient_id, layout.vocabulary, criteria)
            for result in group:
                patient.add(result)
            yield patient.summary()
