"""A mention in a field's label is a topic, not a statement: the field's answer gives its status."""

from bisect import bisect_left
from typing import NamedTuple

from spacy.tokens import Doc

from es_psych_concepts.core.fields import AFFIRMED, DENIED_IN_WORDS, DESCRIBED
from es_psych_concepts.core.keys import ANSWERS_KEY, FIELDS_KEY
from es_psych_concepts.core.mention import is_affirmed
from es_psych_concepts.matching.words import Words
from es_psych_concepts.vocabulary import Vocabulary

from .scope import MAX_SCOPE, Reason, Rule, Target

_DOUBTS = ("negated", "uncertain", "hypothetical")


class Answered(NamedTuple):
    start: int
    end: int
    verdict: str
    answer: Reason

    @property
    def is_free_text(self) -> bool:
        return self.verdict in (DESCRIBED, DENIED_IN_WORDS)


def fields_of(doc: Doc, words: Words) -> list[Answered]:
    labels, answers = words.read_group(doc, FIELDS_KEY), words.read_group(doc, ANSWERS_KEY)
    return [
        Answered(start, end, verdict, Reason(rule, answer[0], answer[1]))
        for (start, end, verdict, rule), answer in zip(labels, answers, strict=True)
    ]


def apply_answers(
    fields: list[Answered], targets: list[Target], words: Words, vocabulary: Vocabulary, rules: dict[str, Rule]
) -> None:
    """The targets are in the order of the text, with the reasons that cues gave them. `rules` are the answers'."""
    starts = [target.start for target in targets]
    # From the end, so that a field inside another's value is settled first.
    for field in reversed(fields):
        near = targets[bisect_left(starts, field.start - MAX_SCOPE) : bisect_left(starts, field.end)]
        is_question = "?" in words.folded[field.start : field.end + 1]
        for topic in (target for target in near if target.end > field.start):
            told = targets[bisect_left(starts, field.answer.start) : bisect_left(starts, field.answer.end)]
            if field.is_free_text:
                _follow_text(field, topic, told, vocabulary, is_question)
            elif topic.end <= field.end and ":" not in words.folded[topic.start : field.start]:
                rule = rules.get(field.answer.rule)
                # In "Abuso sexual: un tío", the relative is the one who did it, and so the answer is a yes.
                applies = rule is None or rule.applies_to(topic.label)
                _follow_answer(field if applies else field._replace(verdict=AFFIRMED), topic, is_question)


def _follow_answer(field: Answered, topic: Target, is_question: bool) -> None:
    """A cue in the label still holds, as in "Riesgo de agitación: sí", unless it is only the question's wording."""
    for flag in _DOUBTS if field.verdict in (AFFIRMED, *_DOUBTS) or is_question else ():
        reason = topic.reasons.get(flag)
        if reason and (is_question or field.verdict == AFFIRMED and not field.start <= reason.start < field.end):
            del topic.reasons[flag]
    if field.verdict != AFFIRMED and not (field.verdict == "hypothetical" and "negated" in topic.reasons):
        topic.reasons[field.verdict] = field.answer


def _follow_text(field: Answered, topic: Target, told: list[Target], vocabulary: Vocabulary, is_question: bool) -> None:
    """Where the text names kinds of the topic, as in "Tóxicos: tabaco (-), alcohol (-)", the topic goes with them."""
    lineage = vocabulary.lineage
    kin = [each for each in told if topic.label in lineage(each.label) or each.label in lineage(topic.label)]
    if kin:
        if not any(is_affirmed(each.reasons) for each in kin):
            topic.reasons.update(kin[0].reasons)
    elif field.verdict == DENIED_IN_WORDS and (not told or _domain(told[0], vocabulary) == _domain(topic, vocabulary)):
        _follow_answer(field._replace(verdict="negated"), topic, is_question)


def _domain(target: Target, vocabulary: Vocabulary) -> str:
    concept = vocabulary.concepts.get(target.label)
    return concept.domain if concept else ""
