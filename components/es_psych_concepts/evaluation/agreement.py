"""How far two reviewers agree, and where they do not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import TASKS
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.vocabulary import Vocabulary

from .estimates import FEW, Bootstrap, estimate, ratio
from .mistakes import Mistake, mistakes
from .notes import judgements, presence
from .scoring import RESAMPLES


@dataclass(frozen=True)
class Kappa:
    """Cohen's κ, None where both reviewers always gave one and the same answer, and the notes behind it."""

    value: float | None
    both: int
    first_only: int
    second_only: int
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Agreement:
    vocabulary: Vocabulary
    # The notes that both reviewed, as each labelled them.
    first: list[GoldNote]
    second: list[GoldNote]
    # By task, then by concept; `overall` pools all decisions.
    concepts: dict[str, dict[str, Kappa]]
    overall: dict[str, Kappa]

    def worst_first(self, task: str) -> list[tuple[str, Kappa]]:
        """The concepts that either reviewer gave a note. Of equal κ, the one with more disagreements comes first."""
        given = [(name, k) for name, k in self.concepts[task].items() if k.both + k.first_only + k.second_only]
        return sorted(given, key=lambda each: _rank(each[1]))

    def disagreements(self) -> Iterator[Mistake]:
        """With the first reviewer in the place of the gold."""
        return mistakes(self.first, self.second, self.vocabulary)


def agree(first: Sequence[GoldNote], second: Sequence[GoldNote], vocabulary: Vocabulary) -> Agreement:
    by_id = {note.id: note for note in second}
    ours = [note for note in first if note.id in by_id]
    theirs = [by_id[note.id] for note in ours]
    if not ours:
        raise UserError("The two reviewers have no note id in common.")
    if changed := [a.id for a, b in zip(ours, theirs, strict=True) if a.text != b.text]:
        raise UserError(f"The two reviewers read different texts under the id {changed[0]}.")
    concepts, overall = {}, {}
    # κ is about these notes, so a sample's weights do not count.
    bootstrap = Bootstrap([replace(note, weight=1.0) for note in ours], RESAMPLES, seed=0)
    for task in TASKS:
        judged = judgements(ours, vocabulary, task) & judgements(theirs, vocabulary, task)
        a, b = presence(ours, vocabulary, task), presence(theirs, vocabulary, task)
        sums = np.array([bootstrap.sums(cell & judged) for cell in (a & b, a & ~b, ~a & b, ~a & ~b)])
        overall[task] = _kappa(sums.sum(axis=2))
        concepts[task] = {concept: _kappa(sums[:, :, i]) for i, concept in enumerate(vocabulary.concepts)}
    return Agreement(vocabulary, ours, theirs, concepts, overall)


def _kappa(tables: np.ndarray) -> Kappa:
    """A row for each cell of the two-by-two table: both, the first, the second, neither. A column for each resample."""
    both, first, second, neither = map(int, tables[:, 0])
    value, low, high = figure = estimate(_cohen(*tables))
    if value is not None and min(both, first + second, neither) < FEW:
        # A cell with no note has none in any resample, so tables are also drawn from Jeffreys' posterior.
        drawn = np.random.default_rng(0).dirichlet(tables[:, 0] + 0.5, RESAMPLES)
        posterior = estimate(np.append(value, _cohen(*drawn.T)))
        bounds = [each for each in (*figure, *posterior) if each is not None]
        low, high = min(bounds), max(bounds)
    return Kappa(value, both, first, second, low, high)


def _cohen(both: np.ndarray, first: np.ndarray, second: np.ndarray, neither: np.ndarray) -> np.ndarray:
    by_chance = (both + first) * (first + neither) + (both + second) * (second + neither)
    return ratio(2 * (both * neither - first * second), by_chance)


def _rank(kappa: Kappa) -> tuple[float, int]:
    return 1.0 if kappa.value is None else kappa.value, -kappa.first_only - kappa.second_only
