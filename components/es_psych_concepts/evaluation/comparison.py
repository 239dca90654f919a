"""Several methods on the same notes: their scores and ranks, whether they differ, and what makes a concept hard."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from es_psych_concepts.core.folding import fold
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.vocabulary import Vocabulary

from .agreement import Agreement
from .estimates import Scores
from .notes import MIN_SUPPORT
from .scoring import Evaluation, score

# Evaluations by test set, then by method.
Results = Mapping[str, Mapping[str, Evaluation]]
LOWER_IS_BETTER = ("hamming_loss",)


class Difference(NamedTuple):
    test_set: str
    first: str
    second: str
    concepts: int
    mean_difference: float | None
    statistic: float | None = None
    p: float | None = None
    p_adjusted: float | None = None


class Gap(NamedTuple):
    """A concept on which the methods differ, by `size` between the best and the worst in `metric`."""

    concept: str
    metric: str
    size: float
    # Whether the worst rests on at least MIN_SUPPORT notes.
    is_supported: bool
    scores: dict[str, Scores]


class Correlation(NamedTuple):
    test_set: str
    method: str
    against: str
    concepts: int
    rho: float | None = None
    p: float | None = None


def compare(
    gold: Sequence[GoldNote], predictions: Mapping[str, Sequence[GoldNote]], vocabulary: Vocabulary, **scoring: Any
) -> dict[str, Evaluation]:
    """Score every method on the same notes. `scoring` has the keyword arguments of `score`.

    A note that one method failed on is left out for all, unless failures count as negative. A method that failed on
    every note has no figures, and takes no note from the others.
    """
    failed = {method: {i for i, note in enumerate(notes) if note.failed} for method, notes in predictions.items()}
    left_out = {i for rows in failed.values() if len(rows) < len(gold) for i in rows}
    kept = [i for i in range(len(gold)) if i not in left_out or scoring.get("failed_as_negative")]
    return {
        method: replace(
            score([gold[i] for i in kept], [notes[i] for i in kept], vocabulary, **scoring),
            failed_ids=[gold[i].id for i in sorted(failed[method])],
        )
        for method, notes in predictions.items()
    }


def concept_f1(evaluation: Evaluation, task: str) -> dict[str, float]:
    """For the concepts that count in macro F1."""
    concepts = evaluation.tasks[task].concepts
    return {name: scores["f1"].value or 0.0 for name, scores in concepts.items() if scores.support >= MIN_SUPPORT}


def ranks(methods: Mapping[str, Evaluation], task: str) -> dict[str, dict[str, int | None]]:
    """Each method's rank under each metric. 1 is best, ties share a rank, and an undefined figure has none."""
    ranked: dict[str, dict[str, int | None]] = {name: {} for name in methods}
    overall = [evaluation.tasks[task].overall for evaluation in methods.values()]
    for metric in overall[0].figures:
        values = np.array([scores[metric].value for scores in overall], dtype=float).round(12)
        places = stats.rankdata(values if metric in LOWER_IS_BETTER else -values, method="min", nan_policy="omit")
        for name, place in zip(methods, places, strict=True):
            ranked[name][metric] = None if np.isnan(place) else int(place)
    return ranked


def gaps(methods: Mapping[str, Evaluation], task: str) -> list[Gap]:
    """The largest first, since pooled figures hide what happens to one concept."""
    scored = {name: run.tasks[task].concepts for name, run in methods.items() if run.gold}
    found = []
    for concept in next(iter(scored.values())) if len(scored) > 1 else ():
        scores = {name: concepts[concept] for name, concepts in scored.items()}
        if both := [gap for metric in ("recall", "precision") if (gap := _gap(concept, metric, scores))]:
            found.append(max(both, key=_weight))
    return sorted(found, key=_weight, reverse=True)


def _gap(concept: str, metric: str, scores: dict[str, Scores]) -> Gap | None:
    wrong = "fn" if metric == "recall" else "fp"
    # An undefined figure has no wrong note behind it.
    (worst, notes), *_, (best, _) = sorted(
        (1.0 if (value := each[metric].value) is None else value, -(each.counts["tp"] + each.counts[wrong]))
        for each in scores.values()
    )
    if not (size := round(best - worst, 12)):
        return None
    return Gap(concept, metric, size, -notes >= MIN_SUPPORT, scores)


def _weight(gap: Gap) -> tuple[bool, float]:
    return gap.is_supported, gap.size


def differences(results: Results, task: str) -> list[Difference]:
    """Wilcoxon's signed-rank test on per-concept F1 for each pair of methods, corrected over all the tests made."""
    rows = [
        _difference(test_set, first, second, concept_f1(methods[first], task), concept_f1(methods[second], task))
        for test_set, methods in results.items()
        for first, second in combinations(methods, 2)
    ]
    adjusted = iter(stats.false_discovery_control([row.p for row in rows if row.p is not None]))
    return [row if row.p is None else row._replace(p_adjusted=float(next(adjusted))) for row in rows]


def _difference(test_set: str, first: str, second: str, a: dict[str, float], b: dict[str, float]) -> Difference:
    # Rounded, or equal differences would not be ranked as ties.
    deltas = np.array([a[concept] - b[concept] for concept in a if concept in b]).round(12)
    row = Difference(test_set, first, second, len(deltas), float(deltas.mean()) if deltas.size else None)
    if not deltas.any():
        return row
    test = stats.wilcoxon(deltas)
    return row._replace(statistic=float(test.statistic), p=float(test.pvalue))


def concept_traits(
    notes: Sequence[GoldNote], vocabulary: Vocabulary, task: str, agreement: Agreement | None = None
) -> dict[str, dict[str, float]]:
    """Each concept's frequency in notes, its lexical variety (distinct wordings per mention) and its κ."""
    frequency = Counter(concept for note in notes for concept in note.concepts(vocabulary, task))
    wordings = defaultdict(list)
    for note in notes:
        for span in note.spans:
            for concept in vocabulary.lineage(span.label):
                wordings[concept].append(" ".join(fold(note.text[span.start : span.end]).split()))
    traits: dict[str, dict[str, float]] = {
        "frequency": {concept: frequency[concept] for concept in vocabulary.concepts},
        "lexical variety": {concept: len(set(words)) / len(words) for concept, words in wordings.items()},
    }
    if agreement:
        traits["agreement"] = {name: k.value for name, k in agreement.concepts[task].items() if k.value is not None}
    return traits


def correlations(
    test_set: str, methods: Mapping[str, Evaluation], task: str, traits: Mapping[str, Mapping[str, float]]
) -> Iterator[Correlation]:
    """Spearman's ρ of per-concept F1 against each trait."""
    for method, evaluation in methods.items():
        scores = concept_f1(evaluation, task)
        for trait, values in traits.items():
            shared = [concept for concept in scores if concept in values]
            x, y = [scores[concept] for concept in shared], [values[concept] for concept in shared]
            row = Correlation(test_set, method, trait, len(shared))
            if len(shared) > 2 and len(set(x)) > 1 and len(set(y)) > 1:
                test = stats.spearmanr(x, y)
                row = row._replace(rho=float(test.statistic), p=float(test.pvalue))
            yield row
