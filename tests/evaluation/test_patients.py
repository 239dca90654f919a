from dataclasses import replace

import pytest

from es_psych_concepts.evaluation.scoring import score

YES, NO, NOTHING = "[ansiedad](anxiety)", "Sin [ansiedad](anxiety negated)", "Llega."


@pytest.fixture
def scored(marked, vocabulary):
    """From rows of a patient, the gold and the prediction. `changes` go to the gold notes, by position."""

    def scored(rows, changes=(), resamples=0):
        patients, gold, found = zip(*rows, strict=True)
        gold = [replace(note, patient_id=patient) for note, patient in zip(marked(*gold), patients, strict=True)]
        for position, fields in dict(changes).items():
            gold[position] = replace(gold[position], **fields)
        return score(gold, marked(*found), vocabulary, resamples=resamples)

    return scored


def test_one_note_is_enough_for_a_patient(scored):
    rows = [("a", YES, NOTHING), ("a", NO, YES), ("b", NO, YES), ("b", NO, YES), ("c", YES, NO), ("d", NO, NO)]
    result = scored([*rows, ("e", NOTHING, NO), (None, YES, NOTHING)])
    anxiety = result.by_patient.concepts["anxiety"]
    assert anxiety.counts == {"tp": 1, "fp": 1, "fn": 1, "tn": 2}
    figures = {name: each.value for name, each in anxiety.figures.items()}
    assert figures == pytest.approx({"precision": 0.5, "recall": 0.5, "f1": 0.5, "specificity": 2 / 3, "npv": 2 / 3})
    assert (result.by_patient.patients, result.by_patient.notes) == (5, 7)
    assert result.tasks["affirmed"].concepts["anxiety"].counts["tp"] == 0


def test_a_finding_in_a_note_that_nobody_judged_for_it_is_not_false(scored):
    result = scored([("a", NOTHING, YES), ("a", NO, NO)], {0: {"judged": ("insomnia",)}})
    assert result.by_patient.concepts["anxiety"].counts == {"tp": 0, "fp": 0, "fn": 0, "tn": 1}


def test_many_notes_of_few_patients_do_not_narrow_the_interval(scored):
    result = scored([(patient, YES, YES) for patient in "abc" for _ in range(20)], resamples=50)
    assert result.by_patient.concepts["anxiety"]["recall"] == pytest.approx((1, 0.025 ** (1 / 3), 1))


def test_a_patients_weight_counts_and_that_of_single_notes_gives_no_figure(scored):
    rows = [("a", YES, YES), ("a", YES, YES), ("b", YES, NO)]
    assert scored(rows, {2: {"weight": 3}}).by_patient.concepts["anxiety"]["recall"].value == 0.25
    assert scored(rows, {0: {"weight": 3}}).by_patient is None
    assert scored([(None, YES, YES)]).to_dict()["by_patient"] is None
