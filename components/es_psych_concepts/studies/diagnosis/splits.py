"""The 70/30 split and the folds for tuning: stratified, and with each patient on one side."""

from dataclasses import dataclass

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold

from es_psych_concepts.core.errors import UserError

from .dataset import Dataset, Example, describe

MIN_PATIENTS = 10
FOLDS = 3
_TENTHS_FOR_TEST = 3
Fold = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Split:
    classes: list[str]
    train: list[Example]
    test: list[Example]
    # Positions in `train`: those to fit on, and those to score.
    folds: list[Fold]

    def targets(self, examples: list[Example]) -> np.ndarray:
        return np.searchsorted(self.classes, [example.label for example in examples])


def split_dataset(dataset: Dataset, seed: int) -> Split:
    _require_enough(dataset)
    examples, classes = dataset.examples, dataset.classes
    tenths = _folds(examples, 10, seed)
    tested = {int(position) for _, positions in tenths[:_TENTHS_FOR_TEST] for position in positions}
    train = [example for position, example in enumerate(examples) if position not in tested]
    test = [example for position, example in enumerate(examples) if position in tested]
    folds = _folds(train, FOLDS, seed)
    for part in (test, *([train[position] for position in scored] for _, scored in folds)):
        if missing := set(classes) - {example.label for example in part}:
            raise UserError(
                f"The notes labelled '{min(missing)}' belong to too few patients to stand in every fold. "
                "Add patients, or leave that class out with --class."
            )
    return Split(classes, train, test, folds)


def _require_enough(dataset: Dataset) -> None:
    patients = dataset.patients_by_label
    if len(patients) < 2:
        raise UserError(f"Too few notes: a classifier needs two classes or more. {describe(dataset)}")
    if small := [label for label in patients if patients[label] < MIN_PATIENTS]:
        raise UserError(
            f"Too few notes in {len(small):,} of the {len(patients):,} classes: each needs notes of at least "
            f"{MIN_PATIENTS} patients, and the smallest has {min(patients.values())}. {describe(dataset)} "
            "Add notes, or choose classes with --class."
        )


def _folds(examples: list[Example], count: int, seed: int) -> list[Fold]:
    # Before version 1.8, scikit-learn's own `shuffle` loses the stratification. Random group numbers do not.
    patients = [example.patient for example in examples]
    distinct = sorted(set(patients))
    numbers = dict(zip(distinct, np.random.default_rng(seed).permutation(len(distinct)), strict=True))
    labels = [example.label for example in examples]
    return list(StratifiedGroupKFold(count).split(labels, labels, [numbers[patient] for patient in patients]))
