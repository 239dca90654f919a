"""The study's few-shot task: a language model quotes the diagnosis between `DX @@` and `##`."""

import re
from collections import Counter

from spacy.tokens import Doc

from es_psych_concepts.core.keys import LLM_KEY
from es_psych_concepts.matching.quotes import Quotes

from ..questions import Question, Reply
from ..reading import says_none
from ..requests import Failure
from .base import Task, span_at

_UNGROUPED = "other"
_ANSWER = re.compile(r"@@([^@#]*)##")
_ITEM_END = re.compile(r"[,;\n]")


class DiagnosisTask(Task):
    """Writes the quote to `doc.spans["llm"]`. The `psych_diagnosis` component then gives it its group."""

    kind = "diagnosis"
    default_max_tokens = 96

    def __init__(self, vocabulary: str = "diagnosis", prompt: str = "basic", max_tokens: int | None = None) -> None:
        super().__init__(vocabulary, prompt, max_tokens)

    def questions(self, doc: Doc) -> list[Question]:
        return [self.question(doc.text, {}, read=_read, may_be_cut=True)]

    def has_found(self, doc: Doc, concept: str) -> bool:
        """The model only quotes a diagnosis, so any quote counts."""
        return bool(doc.spans[LLM_KEY])

    def annotate(self, doc: Doc, replies: list[Reply]) -> None:
        # A long note is asked in parts, and notes conclude at their end.
        for reply in replies:
            if reply.value:
                start, end = (reply.question.start + offset for offset in reply.value)
                doc.spans[LLM_KEY] = [span_at(doc, start, end, _UNGROUPED)]


def _read(answer: str, text: str, counts: Counter[str]) -> tuple[int, int] | None:
    """The last place where the quote stands or, if the model joined several diagnoses, where the first does."""
    marked = _ANSWER.search(answer)
    if not marked:
        raise Failure("the answer was not of the form DX @@ ... ##")
    quote = marked[1].strip()
    if not quote or says_none(quote):
        return None
    quotes = Quotes(text)
    places = quotes.find(quote) or quotes.find(_ITEM_END.split(quote)[0])
    if not places:
        raise Failure("the answer quoted nothing from the note", dropped_quotes=1)
    return places[-1]
