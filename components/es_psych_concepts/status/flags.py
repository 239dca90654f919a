"""The status of a span: `span._.is_negated` and the other flags, and `span._.cues`.

spaCy keys an extension's value by offsets alone, so two concepts on the same words would share their flags. These
are keyed by label too, and hold only tuples of strings and numbers, so they survive DocBin and multiprocessing.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from spacy.tokens import Span

from ..vocabulary.model import FLAGS

NOT_AFFIRMED = frozenset(FLAGS) - {"historical"}


class Evidence(NamedTuple):
    """What set a flag. The offsets are None where no words of the note did."""

    flag: str
    rule: str
    start: int | None = None
    end: int | None = None


def _key(span: Span) -> Any:
    # The shape of spaCy's own keys, which Span.as_doc and Doc.from_docs know how to shift.
    return "._.", f"status:{span.label_}", span.start_char, span.end_char


def _shifted(evidence: Iterable[Any], by: int) -> list[Any]:
    return [
        (flag, rule, None, None) if start is None else (flag, rule, start + by, end + by)
        for flag, rule, start, end in evidence
    ]


def set_status(span: Span, evidence: Iterable[Evidence]) -> None:
    """Record a span's status. No evidence means affirmed, and the status component then leaves the span alone."""
    span.doc.user_data[_key(span)] = tuple(_shifted(evidence, -span.start_char))


def has_status(span: Span) -> bool:
    return _key(span) in span.doc.user_data


def evidence_of(span: Span) -> list[Evidence]:
    return [Evidence(*each) for each in _shifted(span.doc.user_data.get(_key(span), ()), span.start_char)]


def flags_of(span: Span) -> list[str]:
    stored = span.doc.user_data.get(_key(span))
    return [flag for flag in FLAGS if any(each[0] == flag for each in stored)] if stored else []


def is_affirmed(flags: Iterable[str]) -> bool:
    """History counts as affirmed."""
    return NOT_AFFIRMED.isdisjoint(flags)


def _has_flag(flag: str, span: Span) -> bool:
    return flag in flags_of(span)


def _set_flag(flag: str, span: Span, value: bool) -> None:
    others = [each for each in evidence_of(span) if each.flag != flag]
    set_status(span, [*others, Evidence(flag, "set_by_caller")] if value else others)


def _cues(span: Span) -> list[dict[str, Any]]:
    return [each._asdict() for each in evidence_of(span)]


def register_extensions() -> None:
    Span.set_extension("cues", getter=_cues, force=True)
    for flag in FLAGS:
        Span.set_extension(f"is_{flag}", getter=partial(_has_flag, flag), setter=partial(_set_flag, flag), force=True)


register_extensions()
