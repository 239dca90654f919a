"""Figures with bootstrap intervals.

Every figure is a function of weighted sums over notes. So only the sums are resampled, and a figure is computed for
all resamples at once, as an array whose first row is the sample itself.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse, special

from es_psych_concepts.gold import GoldNote

CONFIDENCE = 0.95
FEW = 10  # right or wrong answers, below which resampling them gives too narrow an interval
ENOUGH_PATIENTS = 30
_TAILS = ((1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2)
_RESAMPLES_AT_ONCE = 100


class Estimate(NamedTuple):
    """None stands for undefined."""

    value: float | None
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        if self.value is None:
            return "undefined"
        return f"{self.value:.3f}" + ("" if self.low is None else f" ({self.low:.3f}–{self.high:.3f})")

    def cells(self, name: str, digits: int | None = None) -> dict[str, float | None]:
        """As the columns NAME, NAME_low and NAME_high of a table."""
        numbers = (round(each, digits) if each and digits else each for each in self)
        return dict(zip((name, f"{name}_low", f"{name}_high"), numbers, strict=True))


@dataclass(frozen=True)
class Bootstrap:
    """Resamples patients. A note of an unknown patient is resampled by itself."""

    notes: Sequence[GoldNote]
    resamples: int
    seed: int

    def by_patient(self, per_note: np.ndarray) -> sparse.csr_array:
        """Weighted sums of the notes' rows, one row a patient."""
        rows: dict[object, int] = {}
        patients = [rows.setdefault(note.patient_id or i, len(rows)) for i, note in enumerate(self.notes)]
        weights = [note.weight for note in self.notes]
        shape = len(rows), len(self.notes)
        members = sparse.csr_array((weights, (patients, range(len(patients)))), shape=shape, dtype=float)
        return members @ sparse.csr_array(per_note)

    def sums(self, per_note: np.ndarray) -> np.ndarray:
        """The weighted sum of each column: in the sample, then in each resample. Every call draws the same ones."""
        table = self.by_patient(per_note)
        size, observed = table.shape[0], table.sum(axis=0).reshape(1, -1)
        if size < 2 or self.resamples < 2:
            return observed
        generator, sums = np.random.default_rng(self.seed), [observed]
        for done in range(0, self.resamples, _RESAMPLES_AT_ONCE):
            drawn = generator.integers(size, size=(min(_RESAMPLES_AT_ONCE, self.resamples - done), size))
            sums.append(np.array([np.bincount(patients, minlength=size) for patients in drawn]) @ table)
        return np.vstack(sums)

    def trials(self, right: np.ndarray, wrong: np.ndarray) -> np.ndarray:
        """Each column's answers. Where all are right, or all wrong, nothing shows that a patient's are independent."""
        patients = (self.by_patient(right + wrong) > 0).sum(axis=0)
        return np.where(right.any(axis=0) & wrong.any(axis=0), (right + wrong).sum(axis=0), patients)

    def effective_trials(self, right: np.ndarray, wrong: np.ndarray) -> np.ndarray:
        """Fewer where the column's notes were oversampled, since one unseen miss elsewhere would outweigh many."""
        weights, has_any = np.array([note.weight for note in self.notes]), right + wrong > 0
        own_weight = ratio(weights @ has_any, has_any.sum(axis=0))
        return self.trials(right, wrong) * np.minimum(1, ratio(own_weight * weights.sum(), weights @ weights))


def estimate(draws: np.ndarray) -> Estimate:
    """The percentile interval, over the resamples in which the figure is defined. None if they never vary."""
    value, resampled = draws[0], draws[1:][~np.isnan(draws[1:])]
    if np.isnan(value):
        return Estimate(None)
    if not resampled.size or np.allclose(resampled, value, rtol=0):
        return Estimate(float(value))
    low, high = np.quantile(resampled, _TAILS)
    return Estimate(float(value), float(low), float(high))


def ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return np.divide(part, whole, out=np.full(np.shape(part), np.nan), where=whole > 0)


def precision_recall_f1(tp: np.ndarray, fp: np.ndarray, fn: np.ndarray) -> list[np.ndarray]:
    """For arrays of counts, with NaN where undefined."""
    return [ratio(tp, tp + fp), ratio(tp, tp + fn), ratio(2 * tp, 2 * tp + fp + fn)]


class Detection:
    """Precision, recall and F1 for each column of the notes' true positives, false positives and misses."""

    def __init__(self, bootstrap: Bootstrap, tp: np.ndarray, fp: np.ndarray, fn: np.ndarray) -> None:
        self.counts = {"tp": tp.sum(axis=0), "fp": fp.sum(axis=0), "fn": fn.sum(axis=0)}
        self.tp, self.fp, self.fn = np.hsplit(bootstrap.sums(np.hstack([tp, fp, fn])), 3)
        self.precision, self.recall, self.f1 = precision_recall_f1(self.tp, self.fp, self.fn)
        self._trials = {
            "precision": bootstrap.trials(tp, fp),
            "recall": bootstrap.effective_trials(tp, fn),
            "f1": bootstrap.effective_trials(tp, fp + fn),
        }

    def counts_of(self, column: int) -> dict[str, int]:
        return {name: int(counts[column]) for name, counts in self.counts.items()}

    def figures_of(self, column: int) -> dict[str, Estimate]:
        tp, fp, fn = (self.counts[name][column] for name in ("tp", "fp", "fn"))
        figures = {}
        for name, draws, wrong in (
            ("precision", self.precision, fp),
            ("recall", self.recall, fn),
            ("f1", self.f1, fp + fn),
        ):
            figures[name] = estimate(draws[:, column])
            if len(draws) > 1 and min(tp, wrong) < FEW:
                figures[name] = _widened(figures[name], self._trials[name][column], is_f1=name == "f1")
        return figures


def _widened(figure: Estimate, trials: float, is_f1: bool) -> Estimate:
    """To include the exact binomial interval: three right of three resamples to 1.00–1.00."""
    if figure.value is None:
        return figure
    # F1 is no proportion, but it is a function of one: the share of true positives among all three counts.
    share = figure.value / (2 - figure.value) if is_f1 else figure.value
    exact = _clopper_pearson(share * trials, trials)
    bounds = [float(2 * b / (1 + b) if is_f1 else b) for b in exact] + [b for b in figure[1:] if b is not None]
    return Estimate(figure.value, min(bounds), max(bounds))


def _clopper_pearson(right: float, trials: float) -> tuple[float, float]:
    """From the beta distribution's quantiles, since weighted counts are no whole numbers."""
    wrong = trials - right
    low = special.betaincinv(right, wrong + 1, _TAILS[0]) if right > 0 else 0.0
    return low, special.betaincinv(right + 1, wrong, _TAILS[1]) if wrong > 0 else 1.0


@dataclass(frozen=True)
class Scores:
    """The figures for one concept, flag or group of them, and the unweighted counts behind them."""

    figures: dict[str, Estimate]
    counts: dict[str, int]

    def __getitem__(self, name: str) -> Estimate:
        return self.figures[name]

    @property
    def support(self) -> int:
        return self.counts["tp"] + self.counts["fn"]

    def to_dict(self) -> dict[str, object]:
        intervals = {name: None if e.low is None else [e.low, e.high] for name, e in self.figures.items()}
        return {name: each.value for name, each in self.figures.items()} | self.counts | {"intervals": intervals}
