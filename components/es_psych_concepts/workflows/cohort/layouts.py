"""A pipeline's columns as JSON, so that its findings can be read without it."""

from datetime import date
from typing import Any

from es_psych_concepts.core.span_tables import SpanTable
from es_psych_concepts.io.writers import Schema, Word
from es_psych_concepts.vocabulary import Vocabulary

from ..extract.layout import Layout
from ..extract.tables import Tables

_TYPES: dict[str, type] = {kind.__name__: kind for kind in (str, int, float, bool, date, Word)}


def layout_to_dict(layout: Layout) -> dict[str, dict[str, str]]:
    own = layout.tables.own_columns
    return {table: {name: kind.__name__ for name, kind in columns.items()} for table, columns in own.items()}


def tables_from(stored: dict[str, dict[str, str]] | None) -> Tables:
    own: dict[str, Schema] = {
        table: {name: _TYPES.get(kind, object) for name, kind in columns.items()}
        for table, columns in (stored or {}).items()
    }
    return Tables(own.pop("notes", {}), own.pop("mentions", {}), own)


def layout_from(stored: dict[str, dict[str, str]], vocabulary: dict[str, Any]) -> Layout:
    own = dict(tables_from(stored).own_columns)
    notes, mentions = own.pop("notes"), own.pop("mentions")
    span_tables = {table: SpanTable(columns, lambda _: ()) for table, columns in own.items()}
    return Layout(Vocabulary.from_dict(vocabulary), mentions, notes, span_tables)
