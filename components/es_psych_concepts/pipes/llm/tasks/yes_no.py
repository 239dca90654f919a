"""Zero-shot: one yes/no question for each note and concept."""

from typing import Any

from spacy.tokens import Doc

from es_psych_concepts.vocabulary import Concept

from ..questions import Question, Reply
from ..reading import read_yes_no
from .base import LabellingTask


class ZeroShotTask(LabellingTask):
    """Writes the concepts that the model says yes to, to `doc._.note_labels`."""

    kind = "zero-shot"
    default_max_tokens = 16

    def questions(self, doc: Doc) -> list[Question]:
        note = doc.text
        return [
            self.question(note, self.variables(concept), read=read_yes_no, may_be_cut=True, about=concept.id)
            for concept in self.vocabulary.concepts.values()
        ]

    def variables(self, concept: Concept) -> dict[str, Any]:
        return {"concept": concept, "asks": self.asks, "examples": []}

    def labels_in(self, reply: Reply) -> list[str]:
        return [reply.question.about] if reply.value else []
