"""The tables that a run writes: each one's columns, and where its rows come from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import date
from functools import partial
from typing import Any, NamedTuple

from es_psych_concepts.core.keys import MEDICATIONS_KEY
from es_psych_concepts.io.writers import Schema

from .layout import PROBLEM, Layout, mention_rows, problem_rows, span_rows
from .patients import PATIENT, Criteria
from .results import FAILED, Result
from .settings import Settings
from .store import Store
from .study import omop
from .study.concepts import CONCEPTS, concept_rows
from .study.details import details_row, details_schema, kept_names
from .study.dictionary import DICTIONARY, dictionary_rows
from .study.medications import PATIENT_MEDICATIONS, medication_rows
from .study.periods import Periods, period_notes_schema, periods_schema
from .study.prevalence import PREVALENCE, prevalence_rows
from .study.survival import SURVIVAL, Survival, survival_rows
from .tables import Rows

TableRows = Iterable[Sequence[Any]]


class Output(NamedTuple):
    schema: Schema
    rows: Callable[[Store], TableRows]
    # If it is made by `rows_by_note`, which workers can share: the store's tables that it needs.
    needs: tuple[str, ...] = ()


def outputs(layout: Layout, settings: Settings, has_patients: bool, further: dict[str, Output]) -> dict[str, Output]:
    def by_note(table: str, schema: Schema, *needs: str) -> Output:
        rows = partial(rows_by_note, table, settings.task, layout)
        return Output(schema, lambda store: (row for piece in store.pieces(*needs) for row in rows(piece)), needs)

    words, kept = layout.vocabulary, settings.keep_columns
    tables = {
        "mentions": by_note("mentions", layout.mentions, "mentions", "cues", "copies"),
        "notes": by_note("notes", layout.notes, "mentions", "labels"),
        **{table: by_note(table, layout.span_schema(table), table) for table in layout.span_tables},
        "details": Output(details_schema(kept), partial(_details, kept)),
        "problems": Output(
            PROBLEM, lambda store: (row for each in store.with_problems() for row in problem_rows(each))
        ),
    }
    if has_patients:
        tables |= _by_patient(layout, settings)
    if settings.omop:
        tables["note_nlp"] = Output(omop.NOTE_NLP, _note_nlp)
        tables["note_nlp_key"] = Output(omop.NOTE_NLP_KEY, _note_nlp_key)
    tables |= {**further, "concepts": Output(CONCEPTS, lambda _: concept_rows(words))}
    schemas = {table: output.schema for table, output in tables.items()} | {"dictionary": DICTIONARY}
    return tables | {"dictionary": Output(DICTIONARY, lambda _: dictionary_rows(schemas, words, kept_names(kept)))}


def rows_by_note(table: str, task: str, layout: Layout, piece: Rows) -> Iterator[list[Any]]:
    for result in layout.tables.results(piece).values():
        if table in layout.span_tables:
            yield from span_rows(result, table)
        else:
            yield from mention_rows(result) if table == "mentions" else [layout.note_row(result, task)]


def _by_patient(layout: Layout, settings: Settings) -> dict[str, Output]:
    words, criteria = layout.vocabulary, settings.criteria
    tables = {
        "patients": Output(PATIENT, lambda store: (row for each in store.patients() for row in each.rows)),
        "patients_wide": Output(
            layout.patients_wide, lambda store: (each.wide_row(words) for each in store.patients())
        ),
        "prevalence": Output(PREVALENCE, partial(_prevalence, layout)),
    }
    if MEDICATIONS_KEY in layout.span_tables:
        tables["patient_medications"] = Output(PATIENT_MEDICATIONS, partial(_medications, criteria))
    findings = "mentions", "labels", "copies"
    if settings.period:
        periods, is_relative = Periods(settings.period, words, criteria), bool(settings.index_dates)
        tables["periods"] = Output(periods_schema(is_relative), partial(_periods, periods.rows, findings, settings))
        tables["period_notes"] = Output(
            period_notes_schema(is_relative), partial(_periods, periods.note_rows, (), settings)
        )
    if settings.index_dates:
        tables["survival"] = Output(SURVIVAL, partial(_survival, layout, findings, settings))
    return tables


def _details(kept: tuple[str, ...], store: Store) -> TableRows:
    return (details_row(result, kept, store.cells(note) if kept else {}) for note, result in store.results())


def _prevalence(layout: Layout, store: Store) -> TableRows:
    patients = store.one("SELECT count(*) FROM patients WHERE notes > 0")
    return prevalence_rows(layout.vocabulary, patients, store.status_counts())


def _medications(criteria: Criteria, store: Store) -> TableRows:
    telling = f"patient_id > '' AND (outcome = '{FAILED}' OR {store.may_have(MEDICATIONS_KEY)})"
    for patient_id, group in store.by_patient(MEDICATIONS_KEY, where=telling):
        yield from medication_rows(patient_id, (result for _, result in group), store.tables, criteria)


def _patients(
    store: Store, needs: tuple[str, ...], settings: Settings
) -> Iterator[tuple[str, Iterator[Result], date | None]]:
    """With index dates, only the patients who have one."""
    starts = settings.index_dates.of(store.patient_ids()) if settings.index_dates else {}
    for patient_id, group in store.by_patient(*needs):
        if not settings.index_dates or patient_id in starts:
            yield patient_id, (result for _, result in group), starts.get(patient_id)


def _periods(rows: Callable[..., TableRows], needs: tuple[str, ...], settings: Settings, store: Store) -> TableRows:
    return (row for patient in _patients(store, needs, settings) for row in rows(*patient))


def _survival(layout: Layout, needs: tuple[str, ...], settings: Settings, store: Store) -> TableRows:
    for patient_id, results, index in _patients(store, needs, settings):
        assert index
        yield from survival_rows(Survival(patient_id, index, layout.vocabulary, settings.criteria), results)


def _keeps_ids(store: Store) -> bool:
    return omop.are_integers(note_id for (note_id,) in store.stream("SELECT note_id FROM notes"))


def _note_nlp(store: Store) -> TableRows:
    system = f"es_psych_concepts {store.release}"
    results = store.results("mentions", *{MEDICATIONS_KEY}.intersection(store.tables.span_tables))
    return omop.note_nlp_rows(results, store.tables, _keeps_ids(store), system, store.last_run)


def _note_nlp_key(store: Store) -> TableRows:
    keeps_ids = _keeps_ids(store)
    for note, result in store.results():
        yield [omop.omop_id(note, result, keeps_ids), result.note_id, result.patient_id or None]
