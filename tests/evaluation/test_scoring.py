from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from es_psych_concepts.evaluation.estimates import Bootstrap, Detection
from es_psych_concepts.evaluation.scoring import score
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.vocabulary import Concept


def flat(vocabulary, size):
    return replace(vocabulary, concepts={f"c{n}": Concept(f"c{n}", f"d{n % 2}") for n in range(size)})


# Counts and figures from the results table of the study of ALS terms.
@pytest.mark.parametrize(
    ("tp", "fp", "tn", "fn", "precision", "recall", "micro_f1", "hamming_loss"),
    [
        (789, 0, 16211, 0, 1.0, 1.0, 1.0, 0.0),
        (429, 229, 15982, 360, 0.652, 0.544, 0.593, 0.035),
        (261, 331, 15880, 528, 0.441, 0.331, 0.378, 0.051),
        (665, 2221, 13990, 124, 0.230, 0.843, 0.362, 0.138),
        (0, 0, 16211, 789, None, 0.0, 0.0, 0.046),
    ],
)
def test_published_counts_give_the_published_figures(
    vocabulary, labelled, tp, fp, tn, fn, precision, recall, micro_f1, hamming_loss
):
    terms = flat(vocabulary, 17)
    gold, found = (np.repeat(cells, [tp, fp, tn, fn]).reshape(-1, 17) for cells in ([1, 0, 0, 1], [1, 1, 0, 0]))
    result = score(labelled(gold, terms), labelled(found, terms), terms, resamples=0).tasks["mentioned"].overall
    figures = [result[name].value for name in ("precision", "recall", "micro_f1", "hamming_loss")]
    assert figures == pytest.approx([precision, recall, micro_f1, hamming_loss], abs=0.0005)


def test_weighted_figures_are_scikit_learns(vocabulary, labelled):
    terms, random = flat(vocabulary, 6), np.random.default_rng(0)
    gold = random.random((80, 6)) < 0.2
    gold[2:, 5] = False  # too rare for macro F1
    found, weights = gold ^ (random.random(gold.shape) < 0.1), random.uniform(1, 9, 80)
    notes = [replace(note, weight=weight) for note, weight in zip(labelled(gold, terms), weights, strict=True)]
    result = score(notes, labelled(found, terms), terms, resamples=0).tasks["affirmed"]

    for scores, columns in ((result.overall, [0, 1, 2, 3, 4, 5]), (result.categories["d1"], [1, 3, 5])):
        y, p, w = gold[:, columns], found[:, columns], {"sample_weight": weights}
        cell_weights = np.repeat(weights, len(columns))
        assert {name: figure.value for name, figure in scores.figures.items()} == pytest.approx(
            {
                "precision": metrics.precision_score(y, p, average="micro", **w),
                "recall": metrics.recall_score(y, p, average="micro", **w),
                "micro_f1": metrics.f1_score(y, p, average="micro", **w),
                "macro_f1": metrics.f1_score(y[:, :-1], p[:, :-1], average="macro", **w),
                "balanced_accuracy": metrics.balanced_accuracy_score(y.ravel(), p.ravel(), sample_weight=cell_weights),
                "exact_match": metrics.accuracy_score(y, p, **w),
                "hamming_loss": metrics.hamming_loss(y, p, **w),
                "jaccard": metrics.jaccard_score(y, p, average="samples", zero_division=1, **w),
            }
        )
    assert result.concepts["c0"]["f1"].value == pytest.approx(metrics.f1_score(gold[:, 0], found[:, 0], **w))


def test_a_denial_is_mentioned_but_not_affirmed_and_ancestors_count(vocabulary, marked):
    result = score(marked("Sin [insomnio](insomnia negated)"), marked("Sin [insomnio](insomnia)"), vocabulary)
    counts = {task: (scores.overall.counts["tp"], scores.overall.counts["fp"]) for task, scores in result.tasks.items()}
    assert counts == {"mentioned": (2, 0), "affirmed": (0, 2)}
    assert result.flags["negated"]["f1"].value == 0
    assert result.flags["family"]["f1"].value is None


def test_mentions_are_paired_once_and_a_redundant_parent_is_no_error(vocabulary, marked):
    gold = marked("[mucho insomnio](insomnia) y [ansiedad](anxiety), [anhedonia](anhedonia)")
    found = marked("[mucho](insomnia) [[insomnio](insomnia)](sleep_disturbance) y [ansiedad](anxiety), anhedonia")
    result = score(gold, found, vocabulary, resamples=0)
    assert result.spans.overall.counts == {"tp": 2, "fp": 1, "fn": 1}
    assert result.exact_spans.overall.counts == {"tp": 1, "fp": 3, "fn": 2}


def test_what_was_not_judged_is_not_scored(vocabulary, marked):
    [found] = marked("[insomnio](insomnia) y [ansiedad](anxiety)")
    gold = replace(found, spans=(), has_spans=False, labels={"affirmed": ("anxiety",)}, judged=("anxiety", "anhedonia"))
    written = score([gold], [found], vocabulary).to_dict()
    assert [written["affirmed"][count] for count in ("tp", "fp", "fn", "tn")] == [1, 0, 0, 1]
    assert written["affirmed"]["macro_f1"] is written["mentioned"]["jaccard"] is written["spans"]["f1"] is None


def test_an_engine_without_evidence_has_no_span_score(vocabulary, marked):
    gold = marked("[ansiedad](anxiety)")
    result = score(gold, [replace(gold[0], spans=(), labels={"affirmed": ("anxiety",)})], vocabulary)
    assert (result.tasks["affirmed"].overall["recall"].value, result.spans.overall["f1"].value) == (1, None)


@pytest.mark.parametrize(("as_negative", "scored", "recall"), [(False, 1, 1.0), (True, 2, 0.5)])
def test_failed_notes_are_counted_apart(vocabulary, marked, as_negative, scored, recall):
    gold = marked("[ansiedad](anxiety)", "[ansiedad](anxiety)")
    found = [gold[0], replace(gold[1], failed=True)]
    result = score(gold, found, vocabulary, failed_as_negative=as_negative, resamples=0)
    assert (len(result.gold), result.failed_ids) == (scored, ["nota-1"])
    assert result.tasks["affirmed"].overall["recall"].value == recall


def test_intervals_are_seeded_and_resample_patients(vocabulary, marked):
    gold = marked(*["[ansiedad](anxiety)"] * 100)
    found = gold[:50] + [replace(note, spans=()) for note in gold[50:]]
    of_five_patients = [replace(note, patient_id=str(n // 20)) for n, note in enumerate(gold)]

    def recall(notes, seed=0):
        return score(notes, found, vocabulary, resamples=300, seed=seed).tasks["affirmed"].overall["recall"]

    by_note, by_patient = recall(gold), recall(of_five_patients)
    assert by_note == recall(gold) != recall(gold, seed=2)
    assert by_note == pytest.approx((0.5, 0.4, 0.6), abs=0.02)
    assert by_patient.high - by_patient.low > 0.5


def test_three_right_of_three_is_not_certainty(vocabulary, marked):
    gold = marked(*["[ansiedad](anxiety)"] * 3)
    scores = score(gold, gold, vocabulary, resamples=50).tasks["affirmed"].concepts["anxiety"]
    assert scores["precision"] == pytest.approx((1, 0.025 ** (1 / 3), 1))


def test_intervals_cover_the_truth_when_errors_are_few():
    """Percentile intervals alone cover it in 88% of these samples."""
    right = np.random.default_rng(0).random((30, 300)) < 0.88
    notes = [GoldNote(str(n), "") for n in range(30)]
    samples = Detection(Bootstrap(notes, 400, 0), right, ~right, np.zeros_like(right))
    intervals = [samples.figures_of(sample)["precision"] for sample in range(300)]
    assert np.mean([each.low <= 0.88 <= each.high for each in intervals]) >= 0.95


def test_no_miss_among_heavy_notes_leaves_recall_open(vocabulary, marked):
    notes = marked(*["[ansiedad](anxiety)"] * 30, *["Bien."] * 30)
    gold = notes[:30] + [replace(note, weight=100) for note in notes[30:]]
    scores = score(gold, gold, vocabulary, resamples=50).tasks["affirmed"].concepts["anxiety"]
    assert scores["precision"].low > 0.85 and scores["recall"].low < 0.1
