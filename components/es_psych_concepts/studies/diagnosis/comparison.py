"""Tune each model by cross-validation, choose the winner there, and only then score on the test notes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from tqdm import tqdm

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.evaluation.estimates import Bootstrap, Estimate
from es_psych_concepts.evaluation.notes import score_task
from es_psych_concepts.evaluation.scoring import RESAMPLES
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.pipes.diagnosis.classifier.encoder import EncoderClassifier
from es_psych_concepts.pipes.diagnosis.classifier.stored import Files, store
from es_psych_concepts.vocabulary import Concept, Grammar, Vocabulary

from .learners import Learner, learners
from .splits import Split

_TASK = "affirmed"


@dataclass(frozen=True)
class Scored:
    """Predictions for the test notes, with intervals from resampling their patients."""

    predicted: np.ndarray
    accuracy: Estimate
    macro_f1: Estimate
    by_class: dict[str, dict[str, Estimate]]


@dataclass(frozen=True)
class Result:
    """One model with one kind of oversampling, at its best settings."""

    model: str
    oversampling: str
    settings: dict[str, Any]
    cv_macro_f1: float
    # To fit and score one setting on one fold.
    seconds: float
    masked: Scored
    unmasked: Scored


@dataclass(frozen=True)
class Comparison:
    split: Split
    seed: int
    results: list[Result]
    baseline: Scored
    winner: Result
    winner_files: Files


def compare(split: Split, models: Sequence[str], encoder: EncoderClassifier | None = None, seed: int = 0) -> Comparison:
    _require_shared_terms(split)
    results: list[Result] = []
    files: Files = {}
    for learner in tqdm(list(learners(models, encoder, split, seed)), desc="Training", unit="model", disable=None):
        result, fitted = _train(learner, split, seed)
        if all(result.cv_macro_f1 > other.cv_macro_f1 for other in results):
            files = store(learner.model, fitted)
        results.append(result)
    majority = np.bincount(split.targets(split.train)).argmax()
    baseline = _score(split, np.full(len(split.test), majority), seed)
    return Comparison(split, seed, results, baseline, max(results, key=lambda result: result.cv_macro_f1), files)


def _require_shared_terms(split: Split) -> None:
    for fitted, _ in split.folds:
        terms = [set(split.train[position].masked.terms.split()) for position in fitted]
        if sum(map(len, terms)) == len(set().union(*terms)):
            raise UserError("Once their diagnoses are masked, the notes share no word to learn from.")


def _train(learner: Learner, split: Split, seed: int) -> tuple[Result, Any]:
    targets = split.targets(split.train)
    train, test = (learner.features([each.masked for each in part]) for part in (split.train, split.test))
    search = GridSearchCV(learner.pipeline, learner.grid, scoring="f1_macro", cv=split.folds, error_score="raise")
    masked = _score(split, search.fit(train, targets).predict(test), seed)
    # As in the study: the same model, with the diagnoses left in the text.
    train, test = (learner.features([each.unmasked for each in part]) for part in (split.train, split.test))
    unmasked = _score(split, clone(search.best_estimator_).fit(train, targets).predict(test), seed)
    settings = {name.removeprefix("model__"): value for name, value in search.best_params_.items()}
    seconds = float(np.mean(search.cv_results_["mean_fit_time"] + search.cv_results_["mean_score_time"]))
    result = Result(learner.model, learner.oversampling, settings, float(search.best_score_), seconds, masked, unmasked)
    return result, search.best_estimator_


def _score(split: Split, predicted: np.ndarray, seed: int) -> Scored:
    classes = Vocabulary("classes", "", Grammar(), {name: Concept(name) for name in split.classes})
    gold, said = (_as_notes(split, targets) for targets in (split.targets(split.test), predicted))
    scores = score_task(Bootstrap(gold, RESAMPLES, seed), said, classes, _TASK, min_support=0)
    by_class = {
        name: {metric: each[metric] for metric in ("precision", "recall", "f1")}
        for name, each in scores.concepts.items()
    }
    accuracy, macro_f1 = scores.overall["exact_match"], scores.overall["macro_f1"]
    if macro_f1.value == 1:  # every resample is perfect too, so the classes' exact intervals stand in
        lows = {name: [each[name].low or 0 for each in by_class.values()] for name in ("recall", "f1")}
        accuracy, macro_f1 = (Estimate(1.0, float(np.mean(lows[name])), 1.0) for name in ("recall", "f1"))
    return Scored(predicted, accuracy, macro_f1, by_class)


def _as_notes(split: Split, targets: np.ndarray) -> list[GoldNote]:
    return [
        GoldNote(each.note_id, "", patient_id=each.patient, labels={_TASK: (split.classes[target],)}, has_spans=False)
        for each, target in zip(split.test, targets, strict=True)
    ]
