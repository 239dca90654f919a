from pathlib import Path

import pytest

from es_psych_concepts import build
from es_psych_concepts.gold import GoldNote, parse_markup
from es_psych_concepts.pipes.trained.gate import Gate, Thresholds
from es_psych_concepts.pipes.trained.guesses import write_scored
from es_psych_concepts.vocabulary import load_vocabulary
from es_psych_concepts.workflows.training.data import load_data
from es_psych_concepts.workflows.training.hybrid import HybridFitter

VOCABULARY = str(Path(__file__).parent / "vocabulary")
PROSE = " según cuenta la hermana que lo acompaña hoy"


@pytest.fixture(scope="module")
def fit():
    """Each case is a note, and the concept and each model's score for its first word."""
    rules = build("psychiatry", config={"vars.vocabulary": VOCABULARY})

    def best(cases, false_cost=1):
        gold = [GoldNote("", *parse_markup(case[0])) for case in cases]
        docs = list(rules.pipe(note.text for note in gold))
        models = ["a", "b"][: len(cases[0]) - 2]
        for doc, (_, label, *scores) in zip(docs, cases, strict=True):
            for model, score in zip(models, scores, strict=True):
                write_scored(doc, model, [(doc.char_span(0, len(doc[0]), label), score)] if score else [])
        return HybridFitter(gold, docs, Gate("gate", VOCABULARY, models, Thresholds(0, 0, {})), false_cost).fits()[0]

    return best


def test_fields_and_prose_get_their_own_thresholds(fit):
    fields = [("[Desvelos](insomnia)", "insomnia", 0.5), ("Tos", "insomnia", 0.4)]
    prose = [("[Desvelos](insomnia)" + PROSE, "insomnia", 0.9), ("Tos" + PROSE, "insomnia", 0.8)]
    result = fit(fields + prose)
    assert 0.4 < result.thresholds.in_fields <= 0.5 and 0.8 < result.thresholds.in_prose <= 0.9
    assert (result.right, result.wrong) == (2, 0)


def test_a_short_line_of_a_long_note_is_judged_as_prose(fit):
    result = fit([("[Desvelos](insomnia)", "insomnia", 0.5), ("Apellidos." + PROSE, "insomnia", 0.3)] * 2)
    assert result.thresholds.in_fields <= 0.5 and result.thresholds.in_prose > 1


def test_costly_false_mentions_raise_the_threshold(fit):
    cases = [("[Desvelos](insomnia)" + PROSE, "insomnia", score) for score in (0.9, 0.5, 0.5)]
    cases.append(("Tos" + PROSE, "insomnia", 0.6))
    assert fit(cases, false_cost=1).right == 3
    assert fit(cases, false_cost=5).right == 1


def test_concept_that_the_model_gets_wrong_is_left_to_the_rules(fit):
    cases = [("[Desvelos](insomnia)", "insomnia", 0.6)] * 9 + [("Tos", "sadness", 0.9)] * 3
    assert fit(cases).routes == {"sadness": ["rules"]}
    assert fit(cases[:-1]).routes == {}


def test_concept_that_the_rules_get_wrong_is_left_to_the_model(fit):
    cases = [("[Achantado](sadness)", "sadness", 0.9)] + [("Depresión del terreno", "sadness", 0)] * 3
    assert fit(cases).routes == {"sadness": ["trained"]}


def test_models_are_combined_only_where_that_helps(fit):
    right = ("[Desvelos](insomnia)", "insomnia", 0.8, 0.8)
    assert fit([right, ("Tos", "insomnia", 0.9, 0), ("Asma", "insomnia", 0, 0.9)]).models == ("a", "b")
    assert fit([right, ("Tos", "insomnia", 0.9, 0)]).models == ("b",)


def test_development_notes_share_no_patient_with_training(tmp_path):
    notes = [f"=== n{i} patient=p{i % 10}\nDía {i} con [insomnio](insomnia).\n" for i in range(40)]
    (tmp_path / "gold.txt").write_text("".join(notes), encoding="utf-8")
    data = load_data([tmp_path / "gold.txt"], [], load_vocabulary(VOCABULARY))
    assert (len(data.train), len(data.dev)) == (32, 8)
    assert {note.patient_id for note in data.train}.isdisjoint(note.patient_id for note in data.dev)
