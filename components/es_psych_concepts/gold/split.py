"""Split gold notes by patient, so that every concept is fairly shared between development and test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.vocabulary import Vocabulary

from .model import GoldNote

MIN_TEST_SHARE = 0.2
MIN_DEVELOPMENT_SHARE = 0.5
MIN_PATIENTS = 3


@dataclass(frozen=True)
class Split:
    """`train` and `dev` together are the development set."""

    parts: dict[str, list[GoldNote]]
    # Concepts of a single patient, and those whose shares could not be met together with all the others'.
    too_rare: list[str]
    unmet: list[str]


def split_gold(notes: Sequence[GoldNote], vocabulary: Vocabulary, dev_share: float = 0.1, seed: int = 0) -> Split:
    rows: dict[object, int] = {}
    patients = np.array([rows.setdefault(note.patient_id or i, len(rows)) for i, note in enumerate(notes)])
    if len(rows) < MIN_PATIENTS:
        raise UserError(f"A split needs the notes of at least {MIN_PATIENTS} patients.")
    columns = {concept: column for column, concept in enumerate(vocabulary.concepts)}
    counts = np.zeros((len(rows), len(columns)), dtype=int)
    for patient, note in zip(patients, notes, strict=True):
        counts[patient, [columns[concept] for concept in note.concepts(vocabulary, "mentioned")]] += 1

    holders, names = (counts > 0).sum(axis=0), np.array(list(columns))
    shared = counts[:, holders > 1]
    in_test = _choose_test(shared, np.bincount(patients), seed)
    least, most = _bounds(shared)
    unmet = (in_test @ shared < least) | (in_test @ shared > most)

    development = np.random.RandomState(seed).permutation(np.flatnonzero(~in_test))
    dev, train = np.split(development, [math.ceil(dev_share * len(development))])
    parts = {"train": np.isin(patients, train), "dev": np.isin(patients, dev), "test": in_test[patients]}
    return Split(
        {name: [notes[i] for i in np.flatnonzero(members)] for name, members in parts.items()},
        too_rare=names[holders == 1].tolist(),
        unmet=names[holders > 1][unmet].tolist(),
    )


def _bounds(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The fewest and the most notes that the test set may have of each column."""
    totals = counts.sum(axis=0)
    return np.ceil(np.round(totals * MIN_TEST_SHARE, 6)), np.floor(totals * (1 - MIN_DEVELOPMENT_SHARE))


def _choose_test(counts: np.ndarray, sizes: np.ndarray, seed: int) -> np.ndarray:
    """Choose patients by integer programming, which meets every bound where that can be done at all.

    Patients have random costs, so the test set is a small random one. Missing a bound costs more than all of them.
    """
    counts = np.column_stack([counts, sizes])  # The notes as a whole are shared out like a concept.
    patients, bounds = counts.shape
    costs = sizes * np.random.default_rng(seed).random(patients)
    slack = sparse.identity(bounds)
    shares = LinearConstraint(sparse.hstack([sparse.csr_array(counts.T), slack, -slack]), *_bounds(counts))
    is_patient = np.arange(patients + 2 * bounds) < patients
    result = milp(
        np.concatenate([costs, np.full(2 * bounds, costs.sum())]),
        constraints=[shares, LinearConstraint(is_patient, 1, patients - 2)],
        integrality=is_patient,
        bounds=Bounds(0, np.where(is_patient, 1, np.inf)),
        options={"node_limit": 2000},
    )
    return result.x[:patients] > 0.5
