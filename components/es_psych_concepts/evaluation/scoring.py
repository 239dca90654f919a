"""Score predictions against gold notes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import TASKS
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.vocabulary.folder import origin

from .estimates import CONFIDENCE, Bootstrap, Scores
from .notes import TaskScores, score_task
from .patients import PatientScores, score_patients
from .spans import SpanScores, score_spans

FORMAT_VERSION = 1
RESAMPLES = 1000


@dataclass(frozen=True)
class Evaluation:
    vocabulary: Vocabulary
    # The notes that were scored, and the prediction for each.
    gold: list[GoldNote]
    predicted: list[GoldNote]
    failed_ids: list[str]
    failed_as_negative: bool
    resamples: int
    seed: int
    tasks: dict[str, TaskScores]
    spans: SpanScores
    exact_spans: SpanScores
    flags: dict[str, Scores]

    @cached_property
    def by_patient(self) -> PatientScores | None:
        """Whether each concept was ever affirmed for each patient."""
        return score_patients(Bootstrap(self.gold, self.resamples, self.seed), self.predicted, self.vocabulary)

    @property
    def judged_tasks(self) -> dict[str, TaskScores]:
        return {task: scores for task, scores in self.tasks.items() if any(scores.overall.counts.values())}

    @property
    def patients(self) -> int:
        return len({note.patient_id for note in self.gold} - {None})

    @property
    def notes_without_patient(self) -> int:
        return sum(note.patient_id is None for note in self.gold)

    @property
    def partly_judged_notes(self) -> int:
        return sum(note.judged is not None and len(note.judged) < len(self.vocabulary.concepts) for note in self.gold)

    @property
    def is_weighted(self) -> bool:
        return len({note.weight for note in self.gold}) > 1

    def to_dict(self) -> dict[str, Any]:
        """The content of metrics.json, which holds no note's text or id."""
        return {
            "format": FORMAT_VERSION,
            "notes": {
                "scored": len(self.gold),
                "failed": len(self.failed_ids),
                "failed_as_negative": self.failed_as_negative,
                "patients": self.patients,
                "weighted": self.is_weighted,
            },
            "bootstrap": {"resamples": self.resamples, "seed": self.seed, "confidence": CONFIDENCE},
            "vocabulary": {
                "name": self.vocabulary.name,
                "hash": self.vocabulary.hash,
                "origin": origin(self.vocabulary),
            },
            **{task: scores.to_dict() for task, scores in self.tasks.items()},
            "by_patient": self.by_patient and self.by_patient.to_dict(),
            "spans": self.spans.to_dict(),
            "exact_spans": self.exact_spans.to_dict(),
            "flags": {flag: scores.to_dict() for flag, scores in self.flags.items()},
        }


def score(
    gold: Sequence[GoldNote],
    predicted: Sequence[GoldNote],
    vocabulary: Vocabulary,
    *,
    failed_as_negative: bool = False,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Evaluation:
    """`predicted` is in the order of `gold`. With no resamples, the figures have no intervals."""
    if any(note.meta.get("passages") for note in gold):
        raise UserError(
            "These decisions were made on passages that a pipeline chose, so they cannot show what it missed. "
            "Review whole notes to make a gold file, and score the decisions against it with --predictions."
        )
    # Only the gold says which concepts were judged. One that a prediction does not give was not found.
    pairs = [
        (note, GoldNote(note.id, note.text) if found.failed else replace(found, judged=None))
        for note, found in zip(gold, predicted, strict=True)
        if failed_as_negative or not found.failed
    ]
    bootstrap, found = Bootstrap([note for note, _ in pairs], resamples, seed), [found for _, found in pairs]
    spans, exact_spans, flags = score_spans(bootstrap, found, vocabulary)
    return Evaluation(
        vocabulary=vocabulary,
        gold=list(bootstrap.notes),
        predicted=found,
        failed_ids=[note.id for note, found in zip(gold, predicted, strict=True) if found.failed],
        failed_as_negative=failed_as_negative,
        resamples=resamples,
        seed=seed,
        tasks={task: score_task(bootstrap, found, vocabulary, task) for task in TASKS},
        spans=spans,
        exact_spans=exact_spans,
        flags=flags,
    )
