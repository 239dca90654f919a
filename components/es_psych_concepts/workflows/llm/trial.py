"""Try a model and its task on a few sentences with known answers. A weak model turns findings into absences."""

import csv
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.keys import RULES_KEY
from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.gold import parse_markup
from es_psych_concepts.pipes.llm.model import Model
from es_psych_concepts.pipes.llm.questions import put
from es_psych_concepts.pipes.llm.tasks.base import Task, span_at
from es_psych_concepts.vocabulary import Vocabulary

from .settings import COMPONENT, model_of, task_of

# The mean of the shares of findings found and of non-findings left alone. Guessing, or one answer for all, gives 0.5.
PASS_MARK = 0.75
_MIN_SENTENCES = 6
_ANY_CONCEPT = "](any)"


class _Case(NamedTuple):
    text: str
    start: int
    end: int
    concept: str
    # affirmed, denied or absent
    truth: str


class Trial(NamedTuple):
    positives: int
    positives_right: int
    negatives: int
    negatives_right: int
    failed: int
    commonest_failure: str | None

    @property
    def score(self) -> float:
        return (self.positives_right / self.positives + self.negatives_right / self.negatives) / 2

    @property
    def passed(self) -> bool:
        return self.score >= PASS_MARK

    def to_dict(self) -> dict[str, Any]:
        """Without the failure, which may name the server."""
        counts = {name: value for name, value in self._asdict().items() if name != "commonest_failure"}
        return counts | {"score": round(self.score, 3), "passed": self.passed}

    def __str__(self) -> str:
        words = (
            f"In a check on sentences of our own, the model was right on {self.positives_right} of {self.positives} "
            f"with a finding and on {self.negatives_right} of {self.negatives} without."
        )
        if self.failed:
            words += f" It gave no usable answer to {self.failed}: {self.commonest_failure}."
        is_guess = not self.passed and self.failed < self.positives + self.negatives
        return words + (" That is little better than guessing, or worse." if is_guess else "")


def try_model(nlp: Language) -> Trial | None:
    """None if the pipeline runs no language model of ours."""
    if COMPONENT not in nlp.pipe_names:
        return None
    model, task = model_of(nlp), task_of(nlp)
    if not (isinstance(model, Model) and isinstance(task, Task)):
        return None
    cases = _cases(task.vocabulary)
    docs = [_doc(nlp, case) for case in cases]
    questions = [task.questions_on(doc, case.concept) for doc, case in zip(docs, cases, strict=True)]
    answered = task.parse_responses(docs, [[replies] for replies in put(model, questions)])
    asked, right, failures = Counter[bool](), Counter[bool](), Counter[str]()
    for doc, case in zip(answered, cases, strict=True):
        expected = case.truth == "affirmed" or (case.truth == "denied" and task.asks == "mentioned")
        asked[expected] += 1
        right[expected] += not doc._.failures and task.has_found(doc, case.concept) == expected
        failures.update(reason.removeprefix("llm: ") for reason in doc._.failures[:1])
    commonest = failures.most_common(1)[0][0] if failures else None
    return Trial(asked[True], right[True], asked[False], right[False], failures.total(), commonest)


def report_trial(nlp: Language, say: Callable[[str], None], name: str = "") -> Trial | None:
    """For a command that exists to measure."""
    if trial := try_model(nlp):
        say(f"{name}: {trial}" if name else str(trial))
    return trial


def require_fit_model(nlp: Language, insist: bool, say: Callable[[str], None]) -> Trial | None:
    """For a command whose results are taken as findings."""
    if COMPONENT in nlp.pipe_names:
        say("Checking the language model.")
    trial = try_model(nlp)
    if trial and not (trial.passed or insist):
        advice = "" if trial.failed == trial.positives + trial.negatives else " Choose another model or --llm-task."
        raise UserError(f"{trial} No note was sent.{advice} To go on all the same, add --llm-insist.")
    if trial:
        say(str(trial))
    return trial


def _doc(nlp: Language, case: _Case) -> Doc:
    """Ready for the model, with a mention for it to verify whether or not the rules find one."""
    doc = nlp(case.text, disable=nlp.pipe_names[nlp.pipe_names.index(COMPONENT) :])
    doc.spans[RULES_KEY] = [span_at(doc, case.start, case.end, case.concept)]
    doc._.note_labels = ()
    return doc


def _cases(vocabulary: Vocabulary) -> list[_Case]:
    """Those about the vocabulary's concepts. If there are too few, its concepts' names are put into frames."""
    with (ASSETS / "prompts" / "trial.tsv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["language"] == vocabulary.language]
    cases = [_case(row["sentence"], row["truth"]) for row in rows]
    own = [case for case in cases if case.concept in vocabulary.concepts]
    if len(own) >= _MIN_SENTENCES and {"affirmed", "absent"} <= {case.truth for case in own}:
        return own
    concepts, frames = list(vocabulary.concepts.values()), [row for row in rows if _ANY_CONCEPT in row["sentence"]]
    cases = []
    for number, row in enumerate(frames):
        concept = concepts[number * len(concepts) // len(frames)]
        text, start, end, _, truth = _case(row["sentence"], row["truth"])
        words = text[start:end].replace("NAME", concept.name or concept.id.replace("_", " "))
        cases.append(_Case(text[:start] + words + text[end:], start, start + len(words), concept.id, truth))
    return cases


def _case(marked_up: str, truth: str) -> _Case:
    text, (span,) = parse_markup(marked_up)
    return _Case(text, span.start, span.end, span.label, truth)
