import numpy as np
import pytest
from scipy.stats import binomtest

from es_psych_concepts.core.texts import Texts
from es_psych_concepts.evaluation.validation import Stratum, accuracy
from es_psych_concepts.workflows.chart_review import deciding, samples
from es_psych_concepts.workflows.chart_review.methods import methods_paragraph
from es_psych_concepts.workflows.cohort.removing import remove

INSOMNIA = "mentions", "insomnia"


def test_the_figures_weigh_each_stratum_by_its_size():
    figures = accuracy(Stratum(1000, 50, 45), Stratum(9000, 100, 2))
    expected = {"ppv": 0.9, "npv": 0.98, "sensitivity": 900 / 1080, "specificity": 8820 / 8920, "prevalence": 0.108}
    assert {name: each.value for name, each in figures.items()} == pytest.approx(expected)


def test_a_sample_of_a_large_stratum_has_the_exact_binomial_interval_and_a_census_has_none():
    exact = binomtest(45, 50).proportion_ci()
    assert accuracy(Stratum(10**6, 50, 45), Stratum(9, 9, 0))["ppv"][1:] == pytest.approx(exact, abs=1e-4)
    for value, low, high in accuracy(Stratum(10, 10, 8), Stratum(20, 20, 1)).values():
        assert (low, high) == pytest.approx((value, value), abs=1e-6)


def test_what_cannot_be_known_is_undefined_and_no_miss_seen_is_not_certainty():
    assert accuracy(Stratum(10, 0, 0), Stratum(20, 5, 0))["sensitivity"].value is None
    assert accuracy(Stratum(0, 0, 0), Stratum(20, 5, 1))["ppv"].value is None
    sensitivity = accuracy(Stratum(100, 50, 50), Stratum(100_000, 100, 0))["sensitivity"]
    assert sensitivity.value == 1 and sensitivity.low < 0.05


@pytest.mark.parametrize(
    ("having", "lacking", "ppv", "missed", "sizes"),
    [
        (2000, 18_000, 0.9, 0.02, (50, 100)),
        (300, 50_000, 0.97, 0.002, (50, 100)),
        (60, 140, 0.7, 0.15, (40, 40)),
        (5000, 5000, 0.6, 0.3, (20, 20)),
        (12, 400, 0.75, 0.05, (12, 100)),
        (55, 110, 0.98, 0.01, (50, 100)),
    ],
)
def test_the_intervals_cover_the_truth_in_simulated_samples(having, lacking, ppv, missed, sizes):
    found, lost, runs = round(having * ppv), round(lacking * missed), 2000
    truth = {
        **{"ppv": found / having, "npv": 1 - lost / lacking, "sensitivity": found / (found + lost)},
        "specificity": (lacking - lost) / (lacking - lost + having - found),
        "prevalence": (found + lost) / (having + lacking),
    }
    generator = np.random.default_rng(0)
    cases = generator.hypergeometric([found, lost], [having - found, lacking - lost], sizes, (runs, 2))
    covered = dict.fromkeys(truth, 0)
    for (first, second), count in zip(*np.unique(cases, axis=0, return_counts=True), strict=True):
        figures = accuracy(Stratum(having, sizes[0], int(first)), Stratum(lacking, sizes[1], int(second)))
        for name, (_, low, high) in figures.items():
            covered[name] += count * (low - 1e-9 <= truth[name] <= high + 1e-9)
    print({name: count / runs for name, count in covered.items()})
    # Two standard errors of the simulation below 95%.
    assert min(covered.values()) / runs >= 0.94


def test_corrections_after_the_draw_do_not_flatter_the_figures(study):
    study.do(samples.draw, INSOMNIA, (10, 10), "Inés")
    study.decide("n3", "insomnio", "insomnia", "rejected")
    study.do(deciding.add, study.place("n6", "control", "insomnia"), "affirmed", "Inés")
    study.add(n7=("dan", "2024-06-01", "Tiene insomnio."))
    (sample,) = study.do(samples.samples)
    for drawn in sample.patients:
        study.do(samples.judge, 1, drawn.position, "yes" if drawn.patient_id in ("ana", "eva") else "no", "Inés")
        assert "n7" not in [each.note_id for each in study.do(samples.record_then, sample, drawn)]
    (sample,) = study.do(samples.samples)
    assert (sample.stratum(True), sample.stratum(False)) == ((3, 3, 1), (2, 2, 1))
    paragraph = methods_paragraph(sample, "insomnia", 1, Texts("en"))
    assert "33.3%" in paragraph and "corrected by" not in paragraph

    bea = next(each.position for each in sample.patients if each.patient_id == "bea")
    study.do(samples.judge, 1, bea, "yes", "Inés")
    assert "1 judgement was changed" in methods_paragraph(study.do(samples.samples)[0], "insomnia", 1, Texts("en"))

    remove(study.path, ["eva"])
    (sample,) = study.do(samples.samples)
    assert sample.stratum(False) == (2, 1, 0)
    assert "1 patient withdrew" in methods_paragraph(sample, "insomnia", 1, Texts("en"))


def test_the_paragraph_tells_of_corrections_before_the_draw_only_if_they_bear_on_its_finding(study):
    study.decide("n3", "insomnio", "insomnia", "rejected")
    for concept in ("anxiety", "sleep"):
        study.do(samples.draw, ("mentions", concept), (1, 1), "Inés")
    paragraphs = [methods_paragraph(each, each.label, 2, Texts("en")) for each in study.do(samples.samples)]
    assert ["corrected by review" in each for each in paragraphs] == [True, False]
    assert "one of 2 samples" in paragraphs[0]


def test_each_patient_of_a_stratum_is_as_likely_and_those_with_unread_notes_are_left_out(study):
    study.add(n7=("fay", "2024-06-01", "(CLOB)"))
    for seed in range(90):
        study.do(samples.draw, INSOMNIA, (1, 1), "Inés", seed)
    counts = dict(study.query("SELECT patient_id, count(*) FROM sampled GROUP BY 1"))
    assert counts == pytest.approx({"ana": 30, "bea": 30, "cid": 30, "dan": 45, "eva": 45}, abs=12)
    assert 30 < study.query("SELECT sum(affirmed) FROM sampled WHERE position = 1")[0][0] < 60
    assert study.do(samples.samples)[0].design["left_out"] == 1
