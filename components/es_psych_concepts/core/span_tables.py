"""How a component declares that one of its span groups is a table of its own."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from spacy.tokens import Span


class SpanTable(NamedTuple):
    """A component's `span_tables` maps the key of a span group, which is also the table's name, to one of these.

    The table has a row for each span: the note's id, patient and date, then these columns, then `start` and `end`.
    """

    columns: Mapping[str, type]
    # A span's values, in the order of the columns. They hold no text of the note.
    cells: Callable[[Span], Sequence[Any]]
