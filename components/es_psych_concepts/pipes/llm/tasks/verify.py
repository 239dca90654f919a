"""Verify: the model is asked only whether each of the rules' mentions means its concept."""

from spacy.tokens import Doc

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.keys import LLM_KEY, RULES_KEY

from ..questions import Question, Reply
from ..reading import read_yes_no
from .base import Task, passage_around

REJECTED_KEY = "rejected"


class VerifyTask(Task):
    """Moves the mentions that the model rejects from `doc.spans["rules"]` to `doc.spans["rejected"]`."""

    kind = "verify"
    default_max_tokens = 16

    def questions(self, doc: Doc) -> list[Question]:
        if RULES_KEY not in doc.spans:
            raise UserError("The verify task needs the rule matcher to run before it.")
        note, questions = doc.text, []
        for number, span in enumerate(doc.spans[RULES_KEY]):
            variables = {"concept": self.vocabulary.concepts[span.label_], "quote": span.text}
            place = passage_around(span)
            questions.append(self.question(note, variables, read=read_yes_no, may_be_cut=True, about=number, **place))
        return questions

    def annotate(self, doc: Doc, replies: list[Reply]) -> None:
        spans = list(doc.spans[RULES_KEY])
        confirmed = {reply.question.about for reply in replies if reply.value}
        doc.spans[LLM_KEY] = doc.spans[RULES_KEY] = [span for i, span in enumerate(spans) if i in confirmed]
        doc.spans[REJECTED_KEY] = [span for i, span in enumerate(spans) if i not in confirmed]
