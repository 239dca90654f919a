"""A mention as a Span: `span._.is_negated` and the other flags, and `span._.cues`.

spaCy keys an extension's value by offsets alone, so two concepts on the same words would share their flags. These
are keyed by label too, and hold only tuples of strings and numbers, so they survive DocBin and multiprocessing.

A default DocBin, `Doc.to_json` and `Span.as_doc` drop `user_data`, but keep a `kb_id`. So a mention with flags also has
a twin in `doc.spans["status"]` whose `kb_id` names them, and so does its entity.
"""

from collections.abc import Iterable
from datetime import date, datetime
from functools import partial
from itertools import combinations
from typing import Any

from spacy.strings import get_string_id
from spacy.tokens import Doc, Span

from .errors import UserError
from .extensions import key_of, on_doc, on_span
from .keys import MENTIONS_KEY, STATUS_KEY
from .mention import FLAGS, Evidence, Mention, flags_in

_KB_IDS = {
    flags: f"status:{'+'.join(flags) or 'affirmed'}" for n in range(len(FLAGS) + 1) for flags in combinations(FLAGS, n)
}
_SAVED = {
    get_string_id(kb_id): tuple((flag, "saved_without_cues", None, None) for flag in flags)
    for flags, kb_id in _KB_IDS.items()
}
# In `user_data` once that holds the status of every twin.
_WHOLE: Any = ("._.", "status", 0, 0)


def _key(span: Span) -> Any:
    return "._.", f"status:{span.label_}", span.start_char, span.end_char


def _shifted(evidence: Iterable[Any], by: int) -> list[Any]:
    return [
        (flag, rule, None, None) if start is None else (flag, rule, start + by, end + by)
        for flag, rule, start, end, *_ in evidence
    ]


def _stored(span: Span) -> Any:
    doc = span.doc
    data = doc.user_data
    if _WHOLE not in data and STATUS_KEY in doc.spans.data:
        data[_WHOLE] = True
        for twin in reversed(list(doc.spans[STATUS_KEY])):  # the last word on a mention counts
            if twin.kb_id in _SAVED:
                data.setdefault(_key(twin), _SAVED[twin.kb_id])
    stored = data.get(_key(span))
    return _SAVED.get(span.kb_id) if stored is None else stored


def set_status(span: Span, evidence: Iterable[Evidence]) -> None:
    """Record a span's status. No evidence means affirmed, and the status component then leaves the span alone."""
    before, flags = _record(span, evidence)
    if flags or before:
        doc, kb_id = span.doc, _KB_IDS[flags]
        twin = Span(doc, span.start, span.end, span.label, kb_id=kb_id)
        if STATUS_KEY in doc.spans.data:
            doc.spans.data[STATUS_KEY].append(twin)
        else:
            doc.spans[STATUS_KEY] = [twin]
            doc.user_data[_WHOLE] = True
        _mark_entity(twin)


def _record(span: Span, evidence: Iterable[Evidence]) -> tuple[Any, tuple[str, ...]]:
    """Gives what was stored before, and the flags now."""
    data: dict[Any, Any] = span.doc.user_data
    before, start, end = _stored(span), span.start_char, span.end_char
    data[_key(span)] = stored = tuple(_shifted(evidence, -start))
    flags = _flags(stored)
    # Under spaCy's own keys too, for a process in which medspaCy registered these names first.
    for flag, *_ in before or ():
        data.pop(("._.", f"is_{flag}", start, end), None)
    for flag in flags:
        data["._.", f"is_{flag}", start, end] = True
    return before, flags


def _mark_entity(twin: Span) -> None:
    """An entity has the `kb_id` of its first token."""
    first = twin.doc[twin.start] if twin.start < twin.end else None
    is_same = first is not None and first.ent_type == twin.label and first.ent_iob_ == "B"
    if first is not None and is_same and (not first.ent_kb_id or first.ent_kb_id in _SAVED):
        first.ent_kb_id = twin.kb_id


def mark_entities(doc: Doc) -> None:
    """To be called after entities were made of spans that had their status already."""
    for twin in doc.spans.data.get(STATUS_KEY, ()):
        _mark_entity(twin)


def has_status(span: Span) -> bool:
    return _stored(span) is not None


def evidence_of(span: Span) -> list[Evidence]:
    stored = _stored(span)
    return [Evidence(*each) for each in _shifted(stored, span.start_char)] if stored else []


def _flags(stored: Any) -> tuple[str, ...]:
    return (stored[0][0],) if len(stored) == 1 else tuple(filter({each[0] for each in stored}.__contains__, FLAGS))


def flags_of(span: Span) -> list[str]:
    stored = _stored(span)
    return list(_flags(stored)) if stored else []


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


def note_date_of(doc: Doc) -> date | None:
    given = doc._.note_date
    if isinstance(given, datetime):
        # A missing date in pandas is a datetime that is not equal to itself.
        return given.date() if given == given else None
    try:
        return given if given is None or isinstance(given, date) else date.fromisoformat(given[:10])
    except (TypeError, ValueError):
        raise UserError("doc._.note_date must be a date, or text such as 2024-05-02.") from None


def _has_flag(flag: str, span: Span) -> bool:
    if has_status(span) or _WHOLE in span.doc.user_data:
        return flag in flags_of(span)
    return span.doc.user_data.get(key_of(f"is_{flag}", span), False)  # a Doc that another library flagged and saved


def _set_flag(flag: str, span: Span, value: bool) -> None:
    others = [each for each in evidence_of(span) if each.flag != flag]
    # medspaCy sets these flags too, and its Docs get neither twins nor a `kb_id`.
    write = set_status if MENTIONS_KEY in span.doc.spans or span.kb_id in _SAVED else _record
    write(span, [*others, Evidence(flag, "set_by_caller")] if value else others)


def _cues(span: Span) -> list[dict[str, Any]]:
    return [{"flag": cue.flag, "rule": cue.rule, "start": cue.start, "end": cue.end} for cue in evidence_of(span)]


SHARED_EXTENSIONS = (
    on_span("cues", getter=_cues),
    *(on_span(f"is_{flag}", getter=partial(_has_flag, flag), setter=partial(_set_flag, flag)) for flag in FLAGS),
    # Why an engine could not judge the note, never with its text. Such a note is failed, not negative.
    on_doc("failures", (), is_read=True),
    # Concepts that an engine found without pointing at any words. They count as mentioned and as affirmed.
    on_doc("note_labels", (), is_read=True),
    # What the engines counted while they worked, such as requests and repaired answers.
    on_doc("counts", {}, is_read=True),
    # The day on which the note was written, which the caller may give.
    on_doc("note_date"),
    # "dmy" or "mdy", if the caller knows how the writers order a date.
    on_doc("date_order"),
)
