"""Choose TF-IDF's thresholds on gold notes, by five-fold cross-validation."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from spacy.language import Language

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.evaluation.notes import MIN_SUPPORT, judgements, presence
from es_psych_concepts.evaluation.predictions import docs_of
from es_psych_concepts.gold import GoldNote, prediction_of
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.pipes.labeler.component import Labeler
from es_psych_concepts.pipes.labeler.fit import ANY_LABEL, FORMS, NEVER, Fit
from es_psych_concepts.pipes.labeler.similarity import Similarity, Weights, Window

FOLDS = 5
TASK = "mentioned"
# Below these, a cosine comes from a stray word.
_FLOORS = {"section": 0.01, "window": 0.3, "fallback": 0.3}


@dataclass(frozen=True)
class Fitted:
    fit: Fit
    # For each form, what each note got from the fold that had not seen it.
    held_out: dict[str, list[GoldNote]]


def labeler_of(nlp: Language) -> Labeler:
    """The pipeline's labeler, switched on."""
    for name, pipe in nlp.components:
        if isinstance(pipe, Labeler):
            nlp.enable_pipe(name)
            return pipe
    raise UserError("This pipeline has no labeler. The pipelines 'als' and 'psychiatry' have one.")


@contextmanager
def configured(component: object, **settings: Any) -> Iterator[None]:
    old = {name: getattr(component, name) for name in settings}
    vars(component).update(settings)
    try:
        yield
    finally:
        vars(component).update(old)


def cross_validate(nlp: Language, gold: Sequence[GoldNote]) -> Fitted:
    """Each fold weighs terms and picks thresholds on its training notes alone. The fit takes their medians."""
    folds = _folds(gold)
    notes = _Notes(nlp, gold)
    chosen: dict[str, list[np.ndarray]] = {form: [] for form in FORMS}
    found = {form: np.zeros_like(notes.truth) for form in FORMS}
    for training, held_out in folds:
        for form, scores in notes.scores(notes.weights(training)).items():
            given = notes.known if form == "fallback" else np.zeros_like(notes.known)
            parts = (each[training] for each in (scores, given, notes.truth, notes.judged))
            chosen[form].append(thresholds := _best_thresholds(_FLOORS[form], *parts))
            found[form][held_out] = (given | (scores >= thresholds[1:]))[held_out]
    thresholds_by_form = {form: _named(np.median(chosen[form], axis=0), notes.labels) for form in FORMS}
    fit = Fit(notes.weights(range(len(gold))), thresholds_by_form)
    return Fitted(fit, {form: _as_notes(gold, found[form], notes.labels) for form in FORMS})


def _folds(gold: Sequence[GoldNote]) -> list[tuple[np.ndarray, np.ndarray]]:
    """A patient's notes repeat each other, so they stay in one fold if there are patients enough."""
    if len(gold) < FOLDS:
        raise UserError(f"Cross-validation needs at least {FOLDS} gold notes, and there are {len(gold)}.")
    groups = [note.patient_id or f"note {note.id}" for note in gold]
    groups = groups if len(set(groups)) >= FOLDS else [note.id for note in gold]
    _, members, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    fold_of, filled = np.zeros(len(sizes), dtype=int), np.zeros(FOLDS, dtype=int)
    for group in np.argsort(sizes, kind="stable")[::-1]:  # the largest first, each into the emptiest fold
        fold_of[group] = filled.argmin()
        filled[fold_of[group]] += sizes[group]
    folds = fold_of[members]
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(FOLDS)]


class _Notes:
    """The gold notes as Docs, and as tables with a row for each note and a column for each label."""

    def __init__(self, nlp: Language, gold: Sequence[GoldNote]) -> None:
        self._labeler = labeler = labeler_of(nlp)
        with configured(labeler, tfidf="off"):
            self._docs = list(docs_of(nlp, gold))
        self._taken = [labeler.match(doc)[1] if labeler.regex else set() for doc in self._docs]
        self.labels = list(labeler.labels)
        self.truth, self.judged = (table(gold, labeler.vocabulary, TASK) for table in (presence, judgements))
        if not (self.truth & self.judged).any():
            raise UserError("The gold notes mention none of the pipeline's concepts, so there is nothing to fit.")
        # What the pipeline finds without TF-IDF.
        self.known = presence([prediction_of(doc) for doc in self._docs], labeler.vocabulary, TASK)

    def weights(self, rows: Iterable[int]) -> Weights:
        wordings = self._labeler.wordings
        return wordings.weigh(wordings.words(words_of(self._docs[row]).folded) for row in rows)

    def scores(self, weights: Weights) -> dict[str, np.ndarray]:
        """Each label's best cosine in each note, for each form."""
        similarity = Similarity(self._labeler.wordings, weights)
        rows: dict[str, list[list[float]]] = {form: [] for form in FORMS}
        for doc, taken in zip(self._docs, self._taken, strict=True):
            windows = list(self._labeler.windows(doc, similarity, _FLOORS["window"]))
            rows["section"].append(self._best(self._labeler.sections(doc, similarity)))
            rows["window"].append(self._best(windows))
            rows["fallback"].append(self._best(window for window in windows if taken.isdisjoint(window.places)))
        return {form: np.array(each) for form, each in rows.items()}

    def _best(self, windows: Iterable[Window]) -> list[float]:
        best = dict.fromkeys(self.labels, 0.0)
        for window in windows:
            best[window.label] = max(best[window.label], window.score)
        return list(best.values())


def _best_thresholds(
    floor: float, scores: np.ndarray, given: np.ndarray, truth: np.ndarray, judged: np.ndarray
) -> np.ndarray:
    """The threshold with the best micro F1, followed by each label's own, which differs only if that is better."""
    grid = np.append(np.arange(round(floor * 100), 101) / 100, NEVER)
    truth = truth & judged
    found = ((given | (scores >= threshold)) & judged for threshold in grid)
    right, size = np.array([[(each & truth).sum(axis=0), each.sum(axis=0)] for each in found]).swapaxes(0, 1)
    size += truth.sum(axis=0)
    micro = right.sum(axis=1)[:-1] / np.maximum(size.sum(axis=1)[:-1], 1)
    # If an exact match does as well as any, nothing shows that a looser one is worth its risk.
    shared = 1.0 if micro[-1] == micro.max() else _middle(grid[:-1][micro == micro.max()])
    # A label with no note to find is best served by finding none.
    f1 = np.where(size > 0, 2 * right / np.maximum(size, 1), 1.0)
    # One or two notes are too few to show that a lower threshold is safe.
    f1[np.ix_(grid < shared, (truth & ~given).sum(axis=0) < MIN_SUPPORT)] = -1
    best = (grid[column == column.max()] for column in f1.T)
    return np.array([shared, *(shared if shared in each else _middle(each) for each in best)])


def _middle(equals: np.ndarray) -> float:
    """Of equally good thresholds, the one that leaves most room on both sides."""
    return equals[len(equals) // 2]


def _named(thresholds: np.ndarray, labels: list[str]) -> dict[str, float]:
    shared, *own = thresholds.round(2).tolist()
    return {ANY_LABEL: shared} | dict(zip(labels, own, strict=True))


def _as_notes(gold: Sequence[GoldNote], found: np.ndarray, labels: list[str]) -> list[GoldNote]:
    return [
        GoldNote(note.id, note.text, labels={TASK: tuple(labels[i] for i in np.flatnonzero(row))}, has_spans=False)
        for note, row in zip(gold, found, strict=True)
    ]
