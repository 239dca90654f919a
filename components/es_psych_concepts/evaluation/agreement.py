"""How far two reviewers agree, and where they do not."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import TASKS
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.vocabulary import Vocabulary

from .mistakes import Mistake, mistakes
from .notes import judgements, presence


@dataclass(frozen=True)
class Kappa:
    """Cohen's κ, None where both reviewers always gave one and the same answer, and the notes behind it."""

    value: float | None
    both: int
    first_only: int
    second_only: int


@dataclass(frozen=True)
class Agreement:
    vocabulary: Vocabulary
    # The notes that both reviewed, as each labelled them.
    first: list[GoldNote]
    second: list[GoldNote]
    # By task, then by concept; `overall` pools all decisions.
    concepts: dict[str, dict[str, Kappa]]
    overall: dict[str, Kappa]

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
    for task in TASKS:
        judged = judgements(ours, vocabulary, task) & judgements(theirs, vocabulary, task)
        a, b = presence(ours, vocabulary, task), presence(theirs, vocabulary, task)
        overall[task] = _kappa(a[judged], b[judged])
        concepts[task] = {
            concept: _kappa(a[judged[:, i], i], b[judged[:, i], i]) for i, concept in enumerate(vocabulary.concepts)
        }
    return Agreement(vocabulary, ours, theirs, concepts, overall)


def _kappa(first: np.ndarray, second: np.ndarray) -> Kappa:
    is_defined = (first | second).any() and not (first & second).all()
    counts = (int(cells.sum()) for cells in (first & second, first & ~second, ~first & second))
    if not is_defined:
        return Kappa(None, *counts)
    by_chance = first.mean() * (~second).mean() + (~first).mean() * second.mean()
    return Kappa(float(1 - (first != second).mean() / by_chance), *counts)
