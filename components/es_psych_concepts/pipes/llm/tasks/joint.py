"""Joint: one request for each note returns every mention's concept, quoted evidence and status."""

from collections import Counter
from functools import cached_property
from typing import Any

from spacy.tokens import Doc

from es_psych_concepts.core.keys import LLM_KEY
from es_psych_concepts.core.mention import FLAGS, Evidence
from es_psych_concepts.core.spans import set_status
from es_psych_concepts.matching.quotes import Quotes

from ..questions import Question, Reply
from ..reading import meaning_of, object_schema, read_list, value_of
from ..requests import Failure
from .base import Task, span_at

_AFFIRMED = "affirmed"
# Start, end, concept, and the flags; None where the model gave no status, which leaves it to the rules.
_Answered = tuple[int, int, str, list[str] | None]


class JointTask(Task):
    """Writes the quoted mentions to `doc.spans["llm"]`, with the status that the model gives them."""

    kind = "joint"
    default_max_tokens = 1024
    tokens_per_word = 32
    asks = _AFFIRMED

    @cached_property
    def _schema(self) -> dict[str, Any]:
        status = {"type": "string", "enum": [_AFFIRMED, *FLAGS]}
        mention = object_schema(
            concept={"type": "string", "enum": list(self.vocabulary.concepts)},
            quote={"type": "string"},
            status={"type": "array", "items": status, "minItems": 1, "maxItems": len(FLAGS)},
        )
        return object_schema(mentions={"type": "array", "items": mention})

    def questions(self, doc: Doc) -> list[Question]:
        variables = {"concepts": list(self.vocabulary.concepts.values())}
        read_as = f"{self.kind} {self.vocabulary.hash}"
        return [self.question(doc.text, variables, read=self._read, read_as=read_as, schema=self._schema)]

    def _read(self, answer: str, text: str, counts: Counter[str]) -> list[_Answered]:
        items = read_list(answer, "mentions", counts)
        if not all(isinstance(item, dict) and isinstance(value_of(item, "quote"), str) for item in items):
            raise Failure("the answer had a mention without a quote")
        named = self._names.concepts_of_each([value_of(item, "concept") for item in items], counts)
        quotes, previous = Quotes(text), 0
        mentions: dict[tuple[int, int, str], list[str] | None] = {}
        for item, concepts in zip(items, named, strict=True):
            places = quotes.find(value_of(item, "quote"))
            counts["dropped_quotes"] += not places
            for concept in concepts:
                # The model lists mentions in order, which tells apart words that the note has more than once.
                if free := [place for place in places if (*place, concept) not in mentions]:
                    previous, end = next((place for place in free if place[0] >= previous), free[0])
                    mentions[previous, end, concept] = _flags(item)
        return [(*place, flags) for place, flags in mentions.items()]

    def annotate(self, doc: Doc, replies: list[Reply]) -> None:
        spans = {}
        for reply in replies:
            offset = reply.question.start
            for start, end, concept, flags in reply.value:
                span = span_at(doc, offset + start, offset + end, concept)
                # Where parts overlap, the earlier one saw the cue before the mention.
                if (span.start, span.end, concept) not in spans:
                    spans[span.start, span.end, concept] = span
                    if flags is not None:
                        set_status(span, [Evidence(flag, LLM_KEY) for flag in flags])
        doc.spans[LLM_KEY] = [spans[key] for key in sorted(spans)]


def _flags(mention: dict[str, Any]) -> list[str] | None:
    """From its status, and from fields such as "negated": true. A word that we cannot read may be a denial."""
    status = value_of(mention, "status")
    words = status if isinstance(status, list) else [] if status is None else str(status).split(",")
    meanings = {meaning_of(str(word)) for word in words}
    switches = {meaning_of(key): value for key, value in mention.items() if isinstance(value, bool)}
    flags = [flag for flag in FLAGS if flag in meanings or switches.get(flag)]
    if not meanings <= {_AFFIRMED, *FLAGS} or (switches.get(_AFFIRMED) is False and not flags):
        raise Failure("the answer had a status that could not be read")
    return flags if flags or meanings else None
