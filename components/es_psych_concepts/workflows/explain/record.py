"""What was read of a text's scores, diagnoses and event dates."""

from collections.abc import Iterator
from typing import Any

from spacy.tokens import Doc, Span

from es_psych_concepts.core.keys import DIAGNOSES_KEY, SCALES_KEY
from es_psych_concepts.core.spans import evidence_of, flags_of


def event_lines(span: Span) -> Iterator[str]:
    if _value(span, "event_date"):
        yield f"      dated {span._.event_date} by {_quote(span._.event_date_text)}"
    if _value(span, "method"):
        yield f"      its method is {span._.method}"


def record_lines(doc: Doc, sentence: Span) -> Iterator[str]:
    for key, describe in ((SCALES_KEY, _score), (DIAGNOSES_KEY, _diagnosis)):
        for span in doc.spans.get(key, ()):
            if sentence.start <= span.start < sentence.end:
                yield f"  {_quote(span.text)} is {describe(span)}"
                for cue in evidence_of(span):
                    words = "" if cue.start is None else f" {_quote(doc.text[cue.start : cue.end])},"
                    yield f"      {cue.flag} by{words} {cue.rule}"


def note_lines(doc: Doc) -> Iterator[str]:
    if facts := [f"{name} {value}" for name in ("age", "sex", "diagnosis") if (value := _value(doc, name)) is not None]:
        yield f"For the whole note: {', '.join(facts)}"


def _value(owner: Doc | Span, name: str) -> Any:
    """A pipeline that lacks the component lacks its extensions too."""
    return owner._.get(name) if owner.has_extension(name) else None


def _score(span: Span) -> str:
    outside = f"{span._.value_text} is outside its range"
    return f"a score of {span.label_}: {outside if span._.value is None else format(span._.value, 'g')}"


def _diagnosis(span: Span) -> str:
    facts = [
        *(flags_of(span) or ["affirmed"]),
        span._.code and f"code {span._.code}",
        span._.is_main and "the main one",
    ]
    return f"a diagnosis of the group {span.label_}: {', '.join(filter(None, facts))}"


def _quote(text: str) -> str:
    return '"' + " ".join(text.split()) + '"'
