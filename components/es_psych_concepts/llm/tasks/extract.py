"""Extract, then classify: the model quotes what bears on a concept, then judges that passage alone."""

from collections import Counter
from functools import cached_property, partial

from jinja2 import Template
from spacy.tokens import Doc, Span

from ..model import Failure
from ..prompts import fill, load_prompt
from ..questions import Question, Reply
from ..quotes import Quotes
from ..reading import read_yes_no, says_none
from .base import SPANS_KEY, Task, span_at
from .yes_no import ZeroShotTask

PASSAGES_KEY = "passages"


class ExtractTask(Task):
    """A passage is the sentences around a quote, since "his brother has" is seldom quoted.

    All passages go to `doc.spans["passages"]`, for review. A quote whose passage is judged "yes" is a mention.
    """

    kind = "extract"
    default_max_tokens = 64

    @cached_property
    def _classifier(self) -> Template:
        """The zero-shot prompt of the same name; the basic one after a prompt from a file."""
        return load_prompt(ZeroShotTask.kind, self.prompt if self.prompt.isidentifier() else "basic", self.vocabulary)

    def questions(self, doc: Doc) -> list[Question]:
        note, classify = doc.text, partial(self._classify, doc)
        return [
            self.question(note, {"concept": concept}, read=_read, may_be_cut=True, about=concept, follow_up=classify)
            for concept in self.vocabulary.concepts.values()
        ]

    def _classify(self, doc: Doc, reply: Reply) -> list[Question]:
        asked, questions = reply.question, []
        prompt = partial(fill, self._classifier, concept=asked.about, asks="affirmed", examples=[])
        for start, end in reply.value:
            quote = span_at(doc, asked.start + start, asked.start + end, asked.about.id)
            passage = _passage(quote)
            place = {"start": passage.start_char, "end": passage.end_char, "prompt": prompt, "about": quote}
            answer = {"read": read_yes_no, "read_as": ZeroShotTask.kind, "may_be_cut": True}
            questions.append(self.question(asked.note, {}, **place, **answer))
        return questions

    def annotate(self, doc: Doc, replies: list[Reply]) -> None:
        verdicts = [reply for reply in replies if not reply.question.follow_up]
        doc.spans[PASSAGES_KEY] = _distinct([_passage(reply.question.about) for reply in verdicts])
        doc.spans[SPANS_KEY] = _distinct([reply.question.about for reply in verdicts if reply.value])


def _read(answer: str, text: str, counts: Counter[str]) -> list[tuple[int, int]]:
    if says_none(answer):
        return []
    quotes = Quotes(text)
    found = [quotes.find(line) for line in answer.splitlines() if line.strip()]
    if not any(found):  # it may as well be a refusal
        raise Failure("the answer quoted nothing from the note", dropped_quotes=len(found))
    counts["dropped_quotes"] += found.count([])
    return sorted({place for places in found for place in places})


def _passage(quote: Span) -> Span:
    return Span(quote.doc, quote[0].sent.start, quote[-1].sent.end, label=quote.label_)


def _distinct(spans: list[Span]) -> list[Span]:
    return list({(span.start, span.end, span.label_): span for span in spans}.values())
