import csv
import math
from pathlib import Path

import pytest

from es_psych_concepts.core.mention import Mention
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.studies.psychiatry.experiments import prevalence_drift
from es_psych_concepts.vocabulary import load_vocabulary


def rows_of(path):
    assert path.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_prevalence_drift_matches_the_formulas():
    vocabulary = load_vocabulary(Path(__file__).parent / "vocabulary")
    sleep, sad = (GoldNote("", "x", (Mention(0, 1, label),)) for label in ("sleep_disturbance", "sadness"))
    full = [sleep] * 9 + [sad] * 3
    assert prevalence_drift(full, full, vocabulary) == {"spearman": 1, "jensen_shannon": 0, "hellinger": 0, "absent": 0}
    # All of the draw is one concept, which is a quarter of the full set.
    divergence = (math.log2(1 / 0.625) + 0.25 * math.log2(0.25 / 0.625) + 0.75) / 2
    expected = {"spearman": -1, "jensen_shannon": divergence, "hellinger": math.sqrt(0.5), "absent": 1}
    assert prevalence_drift([sad], full, vocabulary) == pytest.approx(expected, abs=1e-4)


@pytest.mark.real
def test_weak_labels_teach_what_the_writer_left_unlabelled(run, sentences, gold, tmp_path):
    partly = tmp_path / "partly.txt"
    text = sentences.read_text(encoding="utf-8")
    partly.write_text(text.replace("[tristeza](sadness)", "tristeza").replace("[achantado](sadness)", "tos"), "utf-8")
    run("experiment", "weak-labels", partly, "--test", gold, "--out", tmp_path, "--draws", 1, "--steps", 30)
    without, weak = rows_of(tmp_path / "weak-labels.csv")
    assert (without["labels"], weak["labels"]) == ("36", "54")
    assert float(weak["recall"]) > float(without["recall"])


def test_size_experiment_has_a_row_for_each_draw_and_the_full_set(run, sentences, gold, tmp_path):
    options = [sentences, "--test", gold, "--out", tmp_path, "--draws", 2, "--steps", 1]
    assert "fewer than --size 1000" in run("experiment", "size", *options).output
    run("experiment", "size", *options, "--size", 10)
    *draws, full = rows_of(tmp_path / "size.csv")
    assert [(row["notes"], row["draw"]) for row in draws] == [("10", "1"), ("10", "2")]
    assert draws[0]["hellinger"] != draws[1]["hellinger"] and float(full["hellinger"]) == 0
