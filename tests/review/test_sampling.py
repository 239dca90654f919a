from collections import Counter
from pathlib import Path

import numpy as np
import pytest
import srsly

from es_psych_concepts.evaluation.estimates import Bootstrap, Detection
from es_psych_concepts.evaluation.scoring import score
from es_psych_concepts.gold import GoldNote, read_gold
from es_psych_concepts.workflows.review.sampling import NO_HIT, draw_stratified


def test_rare_concepts_and_notes_with_no_hit_are_both_sampled():
    hits = [("common",)] * 5000 + [("common", "rare")] * 10 + [()] * 4990
    sample = draw_stratified(hits, 100, seed=0)
    strata = Counter(drawn.stratum for drawn in sample)
    assert len({drawn.position for drawn in sample}) == 100
    assert strata["rare"] == 10 and strata[NO_HIT] > 25
    assert sum(drawn.weight for drawn in sample) == pytest.approx(10_000, rel=0.03)
    assert sample == draw_stratified(hits, 100, seed=0) != draw_stratified(hits, 100, seed=1)


def test_a_sample_larger_than_the_source_takes_every_note_once():
    assert sorted(drawn[:2] for drawn in draw_stratified([("a",), (), ()], 9, seed=0)) == [(0, 1), (1, 1), (2, 1)]


def test_weights_reach_the_scores(run, vocabulary):
    texts = ["Tiene insomnio."] * 4 + ["No concilia."] * 96
    srsly.write_jsonl("many.jsonl", [{"id": str(n), "text": text} for n, text in enumerate(texts)])
    run("export many.jsonl --sample 20 --stratify --concept insomnia --format prodigy --out tasks.jsonl")
    tasks = list(srsly.read_jsonl("tasks.jsonl"))
    reviewed = {"answer": "accept", "spans": [{"start": 0, "end": 2, "label": "insomnia"}]}
    srsly.write_jsonl("back.jsonl", [task | reviewed for task in tasks])
    run("import back.jsonl --out gold.jsonl")

    gold = read_gold(Path("gold.jsonl"))
    found = [note if "insomnio" in note.text else GoldNote(note.id, note.text) for note in gold]
    overall = score(gold, found, vocabulary, resamples=0).tasks["affirmed"].overall
    assert overall.counts["tp"] / overall.support == 0.2
    assert overall["recall"].value == pytest.approx(0.04)


def test_weighted_intervals_cover_the_true_precision_and_recall():
    """A hospital of 10,000 notes and 30 concepts, whose rarer concepts are found less precisely."""
    random, runs = np.random.default_rng(0), 100
    truth = random.random((10_000, 30)) < 0.2 / np.arange(1, 31)
    found = random.random(truth.shape) < np.where(truth, 0.7, 0.003)
    # A column for each concept, and a last one for all.
    cells = [np.column_stack([c, c.sum(axis=1)]) for c in (truth & found, ~truth & found, truth & ~found)]
    tp, fp, fn = (cell.sum(axis=0) for cell in cells)
    true = {"precision": tp / (tp + fp), "recall": tp / (tp + fn)}
    hits = [tuple(map(str, np.flatnonzero(row))) for row in found]

    covered, errors = {name: [] for name in true}, []
    for seed in range(runs):
        sample = draw_stratified(hits, 300, seed)
        notes = [GoldNote(str(drawn.position), "", weight=drawn.weight) for drawn in sample]
        rows = [drawn.position for drawn in sample]
        scores = Detection(Bootstrap(notes, 200, seed), *(cell[rows] for cell in cells))
        # Ten concepts, from the commonest to the rarest, then the total.
        figures = {column: scores.figures_of(column) for column in (*range(0, 30, 3), 30)}
        for name, values in true.items():
            bounds = np.array([each[name][1:] for each in figures.values()], dtype=float)
            covered[name].append((bounds[:, 0] <= values[list(figures)]) & (values[list(figures)] <= bounds[:, 1]))
        counts = scores.counts_of(30)
        recalls = figures[30]["recall"].value, counts["tp"] / (counts["tp"] + counts["fn"])
        errors.append(recalls - true["recall"][30])

    weighted_bias, unweighted_bias = np.mean(errors, axis=0)
    print(f"Bias of recall: {weighted_bias:+.3f} weighted, {unweighted_bias:+.3f} unweighted")
    assert abs(weighted_bias) < 0.01 and unweighted_bias > 0.04
    for name, runs_covered in covered.items():
        *by_concept, overall = np.mean(runs_covered, axis=0)
        print(f"Coverage of {name}: {overall:.2f} overall, {np.mean(by_concept):.2f} by concept")
        assert overall >= 0.9 and np.mean(by_concept) >= 0.85
