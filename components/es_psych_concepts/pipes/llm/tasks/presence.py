"""Presence: one request for each note returns the list of its labels as JSON."""

from collections import Counter

from spacy.tokens import Doc

from ..questions import Question
from ..reading import object_schema, read_list, says_none
from .base import LabellingTask


class PresenceTask(LabellingTask):
    """Writes the concepts that the model lists to `doc._.note_labels`."""

    kind = "presence"
    default_max_tokens = 512
    tokens_per_word = 10

    def questions(self, doc: Doc) -> list[Question]:
        concepts = self.vocabulary.concepts
        labels = {"type": "array", "items": {"type": "string", "enum": list(concepts)}, "maxItems": len(concepts)}
        variables = {"concepts": list(concepts.values()), "asks": self.asks}
        read_as = f"{self.kind} {self.vocabulary.hash}"
        schema = object_schema(labels=labels)
        return [self.question(doc.text, variables, read=self._read, read_as=read_as, schema=schema)]

    def _read(self, answer: str, text: str, counts: Counter[str]) -> list[str]:
        names = [name for name in read_list(answer, "labels", counts) if not says_none(str(name))]
        return sorted({concept for concepts in self._names.concepts_of_each(names, counts) for concept in concepts})
