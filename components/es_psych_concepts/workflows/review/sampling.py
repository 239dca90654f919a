"""Choose the notes to review, and say how many notes of the source each stands for."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

NO_HIT = "no hit"
# This share of a stratified sample is proportional, so no note weighs more than twice what it would in a random one.
PROPORTIONAL_SHARE = 0.5
# Of the rest, this goes to the notes with no hit, and the remainder to the concepts in equal parts.
NO_HIT_SHARE = 0.25


class Drawn(NamedTuple):
    position: int
    weight: float
    stratum: str | None = None


def draw_random(total: int, size: int, seed: int) -> list[Drawn]:
    chosen = np.random.default_rng(seed).choice(total, min(size, total), replace=False)
    return [Drawn(int(position), total / len(chosen)) for position in chosen]


def draw_stratified(hits: Sequence[Collection[str]], size: int, seed: int) -> list[Drawn]:
    """A note's stratum is its rarest hit. Every note has a chance, even where strata outnumber the sample.

    The order is random, so the weights still hold if the reviewer stops early.
    """
    frequency = Counter(hit for note in hits for hit in note)
    rarest = [min(note, key=lambda hit: (frequency[hit], hit), default=NO_HIT) for note in hits]
    names, strata, sizes = np.unique(np.array(rarest, dtype=object), return_inverse=True, return_counts=True)
    chances = _chances(sizes, names == NO_HIT, size)[strata]

    # Systematic sampling along the strata gives each its share, to within one note.
    random = np.random.default_rng(seed)
    order = np.lexsort((random.random(len(hits)), random.permutation(len(names))[strata]))
    points = random.random() + np.arange(min(size, len(hits)))
    chosen = order[np.searchsorted(np.cumsum(chances[order])[:-1], points, side="right")]
    return [Drawn(int(i), float(1 / chances[i]), names[strata[i]]) for i in random.permutation(chosen)]


def _chances(sizes: np.ndarray, is_no_hit: np.ndarray, size: int) -> np.ndarray:
    """The chance of a note in each stratum. What a small stratum cannot take goes to the others."""
    if size >= sizes.sum():
        return np.ones(len(sizes))
    equal = np.where(is_no_hit, NO_HIT_SHARE, (1 - NO_HIT_SHARE) / max(1, (~is_no_hit).sum()))
    per_note = PROPORTIONAL_SHARE / sizes.sum() + (1 - PROPORTIONAL_SHARE) * equal / equal.sum() / sizes
    scale = brentq(lambda scale: np.minimum(1, scale * per_note) @ sizes - size, 0, 1 / per_note.min())
    return np.minimum(1, scale * per_note)
