"""A pipeline's columns as JSON, so that its findings can be read without it."""

from datetime import date
from typing import Any

from es_psych_concepts.core.span_tables import SpanTable
from es_psych_concepts.io.writers import Schema, Word
from es_psych_concepts.vocabulary import Vocabulary

from ..extract.layout import Layout
from ..extract.tables import Tables

_TYPES: dict[str, type] = {kind.__name__: kind for kind in (str, int, float, bool, date, Word)}
_KINDS_OF_COLUMN = ("mention_columns", "note_columns", "detail_columns")


def layout_to_dict(layout: Layout) -> dict[str, Any]:
    spans = {name: _named(table.columns) for name, table in layout.span_tables.items()}
    return {"span_tables": spans} | {kind: _named(getattr(layout, kind)) for kind in _KINDS_OF_COLUMN}


def layout_from(stored: dict[str, Any], vocabulary: dict[str, Any]) -> Layout:
    spans = {name: SpanTable(columns, lambda _: ()) for name, columns in _span_columns(stored).items()}
    columns = {kind: _typed(stored.get(kind, {})) for kind in _KINDS_OF_COLUMN}
    return Layout(Vocabulary.from_dict(vocabulary), span_tables=spans, **columns)


def tables_from(stored: dict[str, Any]) -> Tables:
    """Quicker than the layout's own, which needs the vocabulary."""
    mentions, notes, details = (_typed(stored.get(kind, {})) for kind in _KINDS_OF_COLUMN)
    return Tables({**notes, **details}, mentions, _span_columns(stored))


def _span_columns(stored: dict[str, Any]) -> dict[str, Schema]:
    return {name: _typed(columns) for name, columns in stored.get("span_tables", {}).items()}


def _named(schema: Schema) -> dict[str, str]:
    return {name: kind.__name__ for name, kind in schema.items()}


def _typed(named: dict[str, str]) -> Schema:
    return {name: _TYPES.get(kind, object) for name, kind in named.items()}
