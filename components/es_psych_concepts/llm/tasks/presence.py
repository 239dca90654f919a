"""Presence: one request for each note returns the list of its labels as JSON."""

from collections import Counter
from functools import cached_property

from spacy.tokens import Doc

from ..model import Failure
from ..names import Names
from ..questions import Question
from ..reading import object_schema, read_list, says_none
from .base import LabellingTask


class PresenceTask(LabellingTask):
    kind = "presence"
    default_max_tokens = 512

    @cached_property
    def _names(self) -> Names:
        return Names(self.vocabulary)

    def questions(self, doc: Doc) -> list[Question]:
        concepts = self.vocabulary.concepts
        labels = {"type": "array", "items": {"type": "string", "enum": list(concepts)}, "maxItems": len(concepts)}
        variables = {"concepts": list(concepts.values()), "asks": self.asks}
        read_as = f"{self.kind} {self.vocabulary.hash}"
        schema = object_schema(labels=labels)
        return [self.question(doc.text, variables, read=self._read, read_as=read_as, schema=schema)]

    def _read(self, answer: str, text: str, counts: Counter[str]) -> list[str]:
        names = [name for name in read_list(answer, "labels", counts) if not says_none(str(name))]
        found = [self._names.concepts(name) for name in names]
        if found and not any(found):
            raise Failure("the answer named no concept of the vocabulary", unknown_names=len(found))
        counts["unknown_names"] += found.count([])
        return sorted({concept for concepts in found for concept in concepts})
