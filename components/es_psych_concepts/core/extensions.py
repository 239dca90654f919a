"""Our `._.` attributes. spaCy keeps them for the whole process, so each waits until a component that needs it is made.

A component lists its own in `extensions`, as in `extensions = (on_doc("age"), on_span("code"))`.
"""

import warnings
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, NamedTuple

from spacy.tokens import Doc, Span

from .errors import UserError


class Extension(NamedTuple):
    owner: type[Doc] | type[Span]
    name: str
    definition: dict[str, Any]
    # Whether the components read it back, and so cannot work with someone else's default or getter.
    is_read: bool = False


def on_doc(name: str, default: Any = None, is_read: bool = False) -> Extension:
    return Extension(Doc, name, {"default": default}, is_read)


def on_span(
    name: str,
    default: Any = None,
    getter: Callable[[Span], Any] | None = None,
    setter: Callable[[Span, Any], None] | None = None,
) -> Extension:
    return Extension(Span, name, {"getter": getter, "setter": setter} if getter else {"default": default})


# The definition that each name had when it was last looked at, whoever made it.
_settled: dict[tuple[type, str], Any] = {}
_others_span_names: set[str] = set()


def register(extensions: Iterable[Extension]) -> None:
    """A name that someone else has registered keeps their definition."""
    taken = []
    for owner, name, definition, is_read in extensions:
        present = owner.get_extension(name)
        if present is None:
            owner.set_extension(name, **definition)
        elif present is not _settled.get((owner, name)):
            default, method, getter, _ = present
            taken.append(f"{owner.__name__.lower()}._.{name}")
            _others_span_names.update([name] if owner is Span else [])
            if is_read and (method or getter or default != definition["default"]):
                raise UserError(f"This pipeline needs {taken[-1]}, which other code has registered. Rename that one.")
        _settled[owner, name] = owner.get_extension(name)
    if taken:
        warnings.warn(
            f"Other code has registered {', '.join(taken)}, and keeps them. es_psych_concepts writes its values to "
            "those that are plain attributes, where mentions on the same words share one value and a default DocBin "
            "loses it. If one has a getter, ours cannot be read. To avoid this, load es_psych_concepts first.",
            stacklevel=2,
        )


def key_of(name: str, span: Span) -> Any:
    """The shape of spaCy's own keys in `user_data`, which Span.as_doc and Doc.from_docs know how to shift."""
    return "._.", name, span.start_char, span.end_char


class SpanFields:
    """Span attributes that are stored together and by label, since spaCy's own keys have only the offsets."""

    def __init__(self, kind: str, names: Sequence[str]) -> None:
        self._kind, self._names, self._empty = kind, names, (None,) * len(names)
        self.extensions = tuple(
            on_span(name, getter=partial(self.get, name), setter=partial(self.set, name)) for name in names
        )

    def read(self, span: Span) -> tuple[Any, ...]:
        return span.doc.user_data.get(key_of(f"{self._kind}:{span.label_}", span), self._empty)

    def write(self, span: Span, values: tuple[Any, ...]) -> None:
        span.doc.user_data[key_of(f"{self._kind}:{span.label_}", span)] = values
        for name in _others_span_names.intersection(self._names):
            span.doc.user_data[key_of(name, span)] = values[self._names.index(name)]

    def get(self, name: str, span: Span) -> Any:
        return self.read(span)[self._names.index(name)]

    def set(self, name: str, span: Span, value: Any) -> None:
        stored, at = self.read(span), self._names.index(name)
        self.write(span, (*stored[:at], value, *stored[at + 1 :]))
