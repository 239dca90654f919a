"""Note-level scores: whether each note was given each concept."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from es_psych_concepts.gold import GoldNote
from es_psych_concepts.vocabulary import Vocabulary

from .estimates import Bootstrap, Detection, Estimate, Scores, estimate, ratio

MIN_SUPPORT = 3  # the gold notes that a concept needs to count in macro F1
NO_CATEGORY = "other"


@dataclass(frozen=True)
class TaskScores:
    overall: Scores
    categories: dict[str, Scores]
    concepts: dict[str, Scores]

    def to_dict(self) -> dict[str, object]:
        return self.overall.to_dict() | {
            "categories": {name: scores.to_dict() for name, scores in self.categories.items()},
            "concepts": {name: scores.to_dict() for name, scores in self.concepts.items()},
        }


def presence(notes: Sequence[GoldNote], vocabulary: Vocabulary, task: str) -> np.ndarray:
    """A row for each note and a column for each concept, true where the note has it."""
    return _table([note.concepts(vocabulary, task) for note in notes], vocabulary)


def judgements(notes: Sequence[GoldNote], vocabulary: Vocabulary, task: str) -> np.ndarray:
    """Like `presence`, true where someone decided whether the note has the concept."""
    everything = set(vocabulary.concepts)
    rows = [(everything if n.judged is None else set(n.judged)) if n.judges(task) else set() for n in notes]
    return _table(rows, vocabulary)


def answers(
    gold: Sequence[GoldNote], predicted: Sequence[GoldNote], vocabulary: Vocabulary, task: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """What was judged, and of that, what the gold has and what the predictions have."""
    # Predictions made for one task say nothing of the other.
    judged = judgements(gold, vocabulary, task) & all(note.judges(task) for note in predicted)
    return judged, presence(gold, vocabulary, task) & judged, presence(predicted, vocabulary, task) & judged


def _table(rows: list[set[str]], vocabulary: Vocabulary) -> np.ndarray:
    cells = [[concept in row for concept in vocabulary.concepts] for row in rows]
    return np.array(cells, dtype=bool).reshape(len(rows), len(vocabulary.concepts))


def score_task(
    bootstrap: Bootstrap,
    predicted: Sequence[GoldNote],
    vocabulary: Vocabulary,
    task: str,
    min_support: int = MIN_SUPPORT,
) -> TaskScores:
    judged, gold, found = answers(bootstrap.notes, predicted, vocabulary, task)
    cells = [gold & found, ~gold & found, gold & ~found, judged & ~gold & ~found]

    by_concept = _Confusion(bootstrap, *cells)
    supported = gold.sum(axis=0) >= min_support
    domains = np.array([concept.domain or NO_CATEGORY for concept in vocabulary.concepts.values()])
    categories = list(dict.fromkeys(domains.tolist()))
    # A column for each category, and a last one for all concepts.
    members = np.column_stack([*(domains == name for name in categories), np.ones(len(domains), dtype=bool)])
    tp, fp, fn, tn = (cell @ members.astype(np.int32) for cell in cells)
    by_group = _Confusion(bootstrap, tp, fp, fn, tn)

    asked, either = tp + fp + fn + tn > 0, tp + fp + fn
    per_note = [asked, asked & (fp + fn == 0), asked * np.where(either > 0, ratio(tp, either), 1)]
    notes, exact, jaccard = np.hsplit(bootstrap.sums(np.hstack(per_note)), 3)
    macro = members & supported.reshape(-1, 1)
    macro_f1 = ratio(np.nan_to_num(by_concept.f1) @ macro, np.isfinite(by_concept.f1).astype(float) @ macro)

    def group(column: int) -> Scores:
        figures = by_group.figures_of(column)
        figures = {
            "precision": figures["precision"],
            "recall": figures["recall"],
            "micro_f1": figures["f1"],
            "macro_f1": estimate(macro_f1[:, column]),
            "balanced_accuracy": figures["balanced_accuracy"],
            "exact_match": estimate(ratio(exact, notes)[:, column]),
            "hamming_loss": figures["hamming_loss"],
            "jaccard": estimate(ratio(jaccard, notes)[:, column]),
        }
        return Scores(figures, by_group.counts_of(column) | {"macro_concepts": int(macro[:, column].sum())})

    return TaskScores(
        overall=group(-1),
        categories={name: group(column) for column, name in enumerate(categories)},
        concepts={
            name: Scores(by_concept.figures_of(column), by_concept.counts_of(column))
            for column, name in enumerate(vocabulary.concepts)
        },
    )


class _Confusion(Detection):
    """Adds the figures that need true negatives."""

    def __init__(self, bootstrap: Bootstrap, tp: np.ndarray, fp: np.ndarray, fn: np.ndarray, tn: np.ndarray) -> None:
        super().__init__(bootstrap, tp, fp, fn)
        self.counts["tn"] = tn.sum(axis=0)
        negatives = bootstrap.sums(tn) + self.fp
        self.balanced_accuracy = (self.recall + 1 - ratio(self.fp, negatives)) / 2
        self.hamming_loss = ratio(self.fp + self.fn, self.tp + self.fn + negatives)

    def figures_of(self, column: int) -> dict[str, Estimate]:
        return super().figures_of(column) | {
            "balanced_accuracy": estimate(self.balanced_accuracy[:, column]),
            "hamming_loss": estimate(self.hamming_loss[:, column]),
        }
