"""Extraction: the model quotes what bears on a concept. A reviewer, or the model again, then judges that alone."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, partial

from jinja2 import Template
from spacy.tokens import Doc, Span

from es_psych_concepts.core.keys import LLM_KEY
from es_psych_concepts.matching.quotes import Quotes

from ..prompts import fill, load_prompt
from ..questions import Question, Reply
from ..reading import read_yes_no, says_none
from ..requests import Failure
from .base import Task, passage_around, span_at
from .yes_no import ZeroShotTask


class ExtractTask(Task):
    """Every quote is a mention, for `review export --passages` to put before a person."""

    kind = "extract"
    default_max_tokens = 64

    def questions(self, doc: Doc) -> list[Question]:
        note = doc.text
        return [
            self.question(note, {"concept": concept}, read=_read, may_be_cut=True, about=concept)
            for concept in self.vocabulary.concepts.values()
        ]

    def annotate(self, doc: Doc, replies: list[Reply]) -> None:
        doc.spans[LLM_KEY] = _distinct([quote for reply in replies for quote in _quotes(doc, reply)])


class ExtractClassifyTask(ExtractTask):
    """A quote is a mention if the model says yes to its sentence, since "his brother has" is seldom quoted."""

    asks = "affirmed"

    @cached_property
    def _classifier(self) -> Template:
        """The zero-shot prompt of the same name; the basic one after a prompt from a file."""
        return load_prompt(ZeroShotTask.kind, self.prompt if self.prompt.isidentifier() else "basic", self.vocabulary)

    def questions(self, doc: Doc) -> list[Question]:
        return [replace(question, follow_up=partial(self._classify, doc)) for question in super().questions(doc)]

    def _classify(self, doc: Doc, reply: Reply) -> list[Question]:
        prompt = partial(fill, self._classifier, concept=reply.question.about, asks="affirmed", examples=[])
        settings = {"prompt": prompt, "read": read_yes_no, "read_as": ZeroShotTask.kind, "may_be_cut": True}
        return [
            self.question(reply.question.note, {}, about=quote, **passage_around(quote), **settings)
            for quote in _quotes(doc, reply)
        ]

    def annotate(self, doc: Doc, replies: list[Reply]) -> None:
        confirmed = [reply for reply in replies if not reply.question.follow_up and reply.value]
        doc.spans[LLM_KEY] = _distinct([reply.question.about for reply in confirmed])


def _read(answer: str, text: str, counts: Counter[str]) -> list[tuple[int, int]]:
    if says_none(answer):
        return []
    quotes = Quotes(text)
    found = [quotes.find(line) for line in answer.splitlines() if line.strip()]
    if not any(found):  # it may as well be a refusal
        raise Failure("the answer quoted nothing from the note", dropped_quotes=len(found))
    counts["dropped_quotes"] += found.count([])
    return sorted({place for places in found for place in places})


def _quotes(doc: Doc, reply: Reply) -> Iterator[Span]:
    offset = reply.question.start
    return (span_at(doc, offset + start, offset + end, reply.question.about.id) for start, end in reply.value)


def _distinct(spans: list[Span]) -> list[Span]:
    return list({(span.start, span.end, span.label_): span for span in spans}.values())
