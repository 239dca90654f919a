import json

import pytest
import spacy
from spacy.cli.evaluate import evaluate
from spacy.scorer import Scorer
from spacy.training import Corpus, Example

from es_psych_concepts.gold import write_gold
from es_psych_concepts.pipelines import vocabulary_of


def test_spacy_benchmark_writes_true_scores(nlp, tmp_path, marked, monkeypatch, capsys):
    gold = marked("Niega [ansiedad](anxiety negated). Tiene [anhedonia](anhedonia).", "[Zzz](guilt).", "Bien.")
    write_gold(gold, tmp_path / "test.spacy", vocabulary_of(nlp))
    monkeypatch.setattr(spacy.util, "load_model", lambda name: nlp)  # Spares loading it again.
    evaluate("es_psych_concepts", tmp_path / "test.spacy", tmp_path / "scores.json", silent=False)

    scores = json.loads((tmp_path / "scores.json").read_text())
    assert (scores["spans_sc_p"], scores["spans_sc_r"]) == pytest.approx((1, 2 / 3))
    assert (scores["cats_micro_p"], scores["cats_micro_r"]) == (1, 0.5)
    assert (scores["negated_f1"], scores["family_f1"], scores["failed_notes"]) == (1, None, 0)
    assert scores["mentioned_micro_f1"] == pytest.approx(0.8)
    assert "80.00" in capsys.readouterr().out

    examples = list(Corpus(tmp_path / "test.spacy")(nlp))
    for example in examples:
        example.predicted = nlp(example.predicted)
    stock = Scorer.score_spans(examples, "sc", getter=lambda doc, key: doc.spans[key], allow_overlap=True)
    assert stock["sc_f"] == pytest.approx(scores["spans_sc_f"])


def test_examples_for_another_component_score_as_undefined(nlp):
    scores = nlp.evaluate([Example.from_dict(nlp.make_doc("Tiene ansiedad."), {"entities": []})])
    assert scores["spans_sc_f"] is scores["cats_score"] is None
