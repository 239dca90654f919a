"""A span's value: `span._.value` and the other columns.

As with the flags, they are keyed by label as well as offsets, and are plain tuples that survive DocBin.
"""

from typing import Any, NamedTuple

from spacy.tokens import Span

from .extensions import SpanFields, key_of


class Reading(NamedTuple):
    value: float | None = None
    unit: str | None = None
    # The value of a concept that is a date; for a number, the date that the note gives with it. ISO, perhaps partial.
    value_date: str | None = None
    value_text: str | None = None
    # Why the words in `value_text` gave no value.
    value_flag: str | None = None


def _key(kind: str, span: Span) -> Any:
    return key_of(f"{kind}:{span.label_}", span)


def point_at_value(span: Span, words: Span) -> None:
    """For an engine that knows which words hold a mention's value."""
    span.doc.user_data[_key("value_words", span)] = words.start - span.start, words.end - span.start


def value_words(span: Span) -> Span | None:
    stored = span.doc.user_data.get(_key("value_words", span))
    return span.doc[span.start + stored[0] : span.start + stored[1]] if stored else None


_FIELDS = SpanFields("reading", Reading._fields)
READING_EXTENSIONS = _FIELDS.extensions


def set_reading(span: Span, reading: Reading) -> None:
    _FIELDS.write(span, tuple(reading))


def reading_of(span: Span) -> Reading:
    return Reading(*_FIELDS.read(span))
