"""The tables of `extract`, from a Spark DataFrame. Needs the `spark` extra, and this package on every worker."""

import logging
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from itertools import groupby, islice
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from .core.extras import require
from .io.readers import Note, NoteReader, Source
from .io.readers.dataframe import as_table, options_as_arguments, prepare
from .io.writers import Schema, arrow_batches, arrow_schema, write_table
from .pipelines import DEFAULT_PIPELINE
from .workflows.extract.extractor import Extractor
from .workflows.extract.layout import PROBLEM, Layout, mention_rows, problem_rows, span_rows
from .workflows.extract.patients import PATIENT, Criteria, Patient, Summary, mark_copies
from .workflows.extract.results import Result
from .workflows.extract.study.details import details_row, details_schema
from .workflows.spec import PipelineSpec

_BATCH = 64
_NOTES_A_PARTITION = 2000
_SQL_TYPES = {int: "bigint", float: "double", bool: "tinyint", date: "date"}
# Spark reuses its Python workers, so each loads the pipeline once.
_loaded: dict[tuple[str, str], Extractor] = {}

logger = logging.getLogger(__name__)


class Tables(SimpleNamespace):
    """DataFrames with the columns of the files of the same names: these, and the components' own, as `medications`."""

    mentions: Any
    patients: Any
    patients_wide: Any
    details: Any
    problems: Any


def read_notes(
    spark: Any,
    path: str | Path,
    *more_paths: str | Path,
    text_columns: Sequence[str] | str = (),
    work_dir: str | Path | None = None,
    **options: Any,
) -> Any:
    """A DataFrame of any input that the command line reads, with its checks. `options` are the command line's.

    The driver reads it, since only the whole file shows where a row ends. The notes then go to Spark from its memory
    or, a few at a time, through a Parquet file in `work_dir`.
    """
    source = Source(Path(path), _several(text_columns), more_paths=tuple(map(Path, more_paths)), **options)
    with options_as_arguments(source):
        reader = NoteReader(source)
        for notice in reader.notices:
            logger.warning(notice)
        columns, rows = as_table(reader)
        if work_dir is None:
            return spark.createDataFrame(list(rows), _sql_columns(columns))
        file = Path(work_dir, f"notes-{uuid.uuid4().hex}.parquet").absolute()
        file.parent.mkdir(parents=True, exist_ok=True)
        write_table(file, columns, rows)
    return spark.read.parquet(str(file)).repartition(min(1 + len(reader) // _NOTES_A_PARTITION, 1000))


def extract(
    notes: Any,
    *,
    text_columns: Sequence[str] | str = (),
    id_column: str | None = None,
    patient_column: str | None = None,
    date_column: str | None = None,
    date_order: str | None = None,
    patient_ids: str | None = None,
    pipeline: str = DEFAULT_PIPELINE,
    vocabulary: str | None = None,
    criteria: Criteria = Criteria(),  # noqa: B008 (frozen)
    work_dir: str | Path | None = None,
    llm_insist: bool = False,
) -> Tables:
    """Obvious columns need no name. A path in `pipeline` must hold on every worker.

    The pipeline runs once over the notes, whichever tables are used: its results are kept in `work_dir`, or else
    persisted. Where Spark allows neither, it runs once for each table.
    """
    sql = require("pyspark.sql.functions", "spark")
    columns = _several(text_columns), id_column, patient_column, date_column
    source = Source(Path("the DataFrame"), *columns, date_order=date_order, patient_ids=patient_ids)
    with options_as_arguments(source):
        prepared = prepare(notes, source, sql)
    criteria.check(prepared.has_patients, prepared.has_dates)
    local = Extractor(PipelineSpec(pipeline, vocabulary))
    if not llm_insist:
        with options_as_arguments(source):
            local.check_model(print)
    worker = partial(_extractor, local.settled_spec, local.fingerprint)
    layout = local.layout

    def table(frame: Any, schema: Schema, rows: Any) -> Any:
        return frame.mapInArrow(
            lambda batches: arrow_batches(schema, rows(_results(layout, batches))), _sql_columns(schema)
        )

    # A row for each note, with its rows of each of the store's tables as a list.
    stored = {name: _sql_columns(columns) for name, columns in _stored_columns(layout).items()}
    types = ", ".join(f"{name}: array<struct<{columns}>>" for name, columns in stored.items())
    results = _computed_once(prepared.frame.mapInArrow(partial(_process, worker, prepared.note), types), work_dir)
    patient, day, number = (sql.col("notes")[0][name] for name in ("patient_id", "date", "note"))
    # Notes without a patient are spread by their number, or they would all land on one worker.
    owner = sql.coalesce(patient, number.cast("string"))
    by_patient = results.repartition(owner).sortWithinPartitions(patient, day, number)
    summaries, words = partial(_summaries, layout, criteria), layout.vocabulary
    return Tables(
        mentions=table(by_patient, layout.mentions, _mentions),
        patients=table(by_patient, PATIENT, lambda results: (row for each in summaries(results) for row in each.rows)),
        patients_wide=table(
            by_patient, layout.patients_wide, lambda results: (each.wide_row(words) for each in summaries(results))
        ),
        details=table(results, details_schema(()), lambda results: (details_row(each, (), {}) for each in results)),
        problems=table(results, {name: kind for name, kind in PROBLEM.items() if name != "place"}, _problems),
        **{name: table(results, layout.span_schema(name), partial(_spans, name)) for name in layout.span_tables},
    )


def _several(names: Sequence[str] | str) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _computed_once(results: Any, work_dir: str | Path | None) -> Any:
    if work_dir is not None:
        folder = f"{work_dir}/results-{uuid.uuid4().hex}"
        results.write.parquet(folder)
        return results.sparkSession.read.parquet(folder)
    try:
        return results.persist()
    except Exception:  # Databricks serverless refuses it, with an error of its own
        logger.warning("This Spark cannot persist, so the pipeline runs once for each table. Give it work_dir.")
        return results


def _sql_columns(schema: Schema) -> str:
    return ", ".join(f"`{name}`: {_SQL_TYPES.get(kind, 'string')}" for name, kind in schema.items())


def _stored_columns(layout: Layout) -> dict[str, Schema]:
    """Dates are stored as text."""
    tables = layout.tables.columns.items()
    return {table: {name: str if kind is date else kind for name, kind in columns.items()} for table, columns in tables}


def _extractor(spec: PipelineSpec, fingerprint: str) -> Extractor:
    key = spec.name, fingerprint
    if key not in _loaded:
        _loaded.clear()
        _loaded[key] = Extractor(spec, fingerprint)
    return _loaded[key]


def _zipped(columns: Iterable[Any]) -> Iterator[tuple[Any, ...]]:
    return zip(*(column.to_pylist() for column in columns), strict=True)


def _process(worker: Callable[[], Extractor], note: Callable[[Any], Note], batches: Iterable[Any]) -> Iterator[Any]:
    import pyarrow

    rows, extractor = (row for batch in batches for row in _zipped(batch.columns)), worker()
    stored = _stored_columns(extractor.layout)
    types = {table: pyarrow.list_(pyarrow.struct(list(arrow_schema(columns)))) for table, columns in stored.items()}
    while batch := list(islice(rows, _BATCH)):
        notes = list(map(note, batch))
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


def _spans(table: str, results: Iterable[Result]) -> Iterator[list[Any]]:
    return (row for result in results for row in span_rows(result, table))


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
