"""A mention as a Span: `span._.is_negated` and the other flags, and `span._.cues`.

spaCy keys an extension's value by offsets alone, so two concepts on the same words would share their flags. These
are keyed by label too, and hold only tuples of strings and numbers, so they survive DocBin and multiprocessing.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

from spacy.tokens import Doc, Span

from .keys import MENTIONS_KEY
from .mention import FLAGS, Evidence, Mention, flags_in


def _key(span: Span) -> Any:
    # The shape of spaCy's own keys, which Span.as_doc and Doc.from_docs know how to shift.
    return "._.", f"status:{span.label_}", span.start_char, span.end_char


def _shifted(evidence: Iterable[Any], by: int) -> list[Any]:
    return [
        (flag, rule, None, None) if start is None else (flag, rule, start + by, end + by)
        for flag, rule, start, end, *_ in evidence
    ]


def set_status(span: Span, evidence: Iterable[Evidence]) -> None:
    """Record a span's status. No evidence means affirmed, and the status component then leaves the span alone."""
    span.doc.user_data[_key(span)] = tuple(_shifted(evidence, -span.start_char))


def has_status(span: Span) -> bool:
    return _key(span) in span.doc.user_data


def evidence_of(span: Span) -> list[Evidence]:
    stored = span.doc.user_data.get(_key(span))
    return [Evidence(*each) for each in _shifted(stored, span.start_char)] if stored else []


def flags_of(span: Span) -> list[str]:
    stored = span.doc.user_data.get(_key(span))
    return [flag for flag in FLAGS if any(each[0] == flag for each in stored)] if stored else []


def mention_of(span: Span) -> Mention:
    cues = tuple(evidence_of(span))
    return Mention(span.start_char, span.end_char, span.label_, flags_in(cues), rule=span.id_, cues=cues)


def mentions_of(doc: Doc) -> tuple[Mention, ...]:
    return tuple(map(mention_of, doc.spans.get(MENTIONS_KEY, ())))


def span_of(mention: Mention, doc: Doc, source: str) -> Span | None:
    """Widened to whole tokens, and with its status. `source` is what set the flags, where the mention has no cues."""
    span = doc.char_span(mention.start, mention.end, mention.label, alignment_mode="expand", span_id=mention.rule)
    if span:
        set_status(span, mention.cues or [Evidence(flag, source) for flag in mention.flags])
    return span


def _has_flag(flag: str, span: Span) -> bool:
    return flag in flags_of(span)


def _set_flag(flag: str, span: Span, value: bool) -> None:
    others = [each for each in evidence_of(span) if each.flag != flag]
    set_status(span, [*others, Evidence(flag, "set_by_caller")] if value else others)


def _cues(span: Span) -> list[dict[str, Any]]:
    return [{"flag": cue.flag, "rule": cue.rule, "start": cue.start, "end": cue.end} for cue in evidence_of(span)]


def register_extensions() -> None:
    Span.set_extension("cues", getter=_cues, force=True)
    for flag in FLAGS:
        Span.set_extension(f"is_{flag}", getter=partial(_has_flag, flag), setter=partial(_set_flag, flag), force=True)


register_extensions()

# Why an engine could not judge the note, never with its text. Such a note is failed, not negative.
Doc.set_extension("failures", default=(), force=True)
# Concepts that an engine found without pointing at any words. They count as mentioned and as affirmed.
Doc.set_extension("note_labels", default=(), force=True)
# What the engines counted while they worked, such as requests and repaired answers.
Doc.set_extension("counts", default={}, force=True)
# The day on which the note was written, which the caller may give.
Doc.set_extension("note_date", default=None, force=True)
