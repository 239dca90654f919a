import csv
import json

import pytest
import spacy
from spacy.tokens import Doc

from es_psych_concepts.core.spans import flags_of


@pytest.fixture(scope="module")
def hybrid(trained):
    return spacy.load(trained / "hybrid")


def found(doc):
    return [(span.text, span.label_, *flags_of(span)) for span in doc.spans["sc"]]


def test_adds_what_the_rules_miss_and_gives_it_status(hybrid):
    doc = hybrid("Niega desvelos. Refiere tristeza. Viene con tos.")
    assert found(doc) == [("desvelos", "insomnia", "negated"), ("tristeza", "sadness")]
    assert doc.spans["sc"][0].id_ == "trained"
    assert doc.cats == {"sleep_disturbance": 0.0, "insomnia": 0.0, "sadness": 1.0}


def test_span_categorizer_works_without_the_rules(trained):
    nlp = spacy.load(trained / "spancat")
    assert "rules" not in nlp.component_names
    assert found(nlp("SIGUE CON DESVLEOS")) == [("DESVLEOS", "insomnia")]


def test_vocabularys_lookalike_cancels_a_guess(hybrid):
    doc = hybrid("Hoy achantado. Hoy achantado por el golpe.")
    assert [span.start for span in doc.spans["sc"]] == [1]


@pytest.mark.parametrize("text", ["", " \n", "¿...?", "y", "tos " * 300])
def test_odd_notes_have_no_mention(hybrid, text):
    assert found(hybrid(text)) == []


def test_batches_and_saved_docs_agree_with_single_notes(hybrid):
    texts = ["Hoy achantado.", "", "Trae exámenes.\n\n  Madre con desvelos"]
    restored = [Doc(hybrid.vocab).from_bytes(doc.to_bytes()) for doc in hybrid.pipe(texts)]
    assert list(map(found, restored)) == [found(hybrid(text)) for text in texts]
    assert found(restored[2]) == [("desvelos", "insomnia", "family")]


def test_will_not_fit_on_notes_that_a_model_may_have_learned(run, trained, sentences, tmp_path):
    result = run("train", "hybrid", sentences, "--from", trained / "spancat", "--out", tmp_path / "hybrid")
    assert result.exit_code == 1 and "learned from other notes" in result.output


def test_never_replaces_other_files(run, gold, trained, tmp_path):
    (tmp_path / "thesis.txt").write_text("mine", encoding="utf-8")
    assert "not a trained pipeline" in run("train", "spancat", gold, "--out", tmp_path, "--overwrite").output
    assert "--overwrite" in run("train", "spancat", gold, "--out", trained / "spancat").output


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"labels": ["insomnia"]}, "needs every mention marked"),
        ({"spans": []}, "no labelled mention"),
        ({"spans": [{"start": 0, "end": 8, "label": "insomnia"}]}, "No labelled note is left"),
    ],
)
def test_refuses_gold_that_cannot_teach(run, tmp_path, row, message):
    (tmp_path / "gold.jsonl").write_text(json.dumps({"id": "1", "text": "Desvelos."} | row), encoding="utf-8")
    result = run("train", "spancat", tmp_path / "gold.jsonl", "--out", tmp_path / "model")
    assert result.exit_code == 1 and message in result.output


def test_suggested_rows_are_ranked_and_work_as_a_vocabulary(run, trained, tmp_path):
    notes, rows = tmp_path / "notes.csv", tmp_path / "rows.csv"
    texts = ["Hoy achantado.", "Refiere desvelos. Hoy desvelos.", "Sigue con DESVELOS.", "Refiere insomnio."]
    notes.write_text("note_id,text\n" + "\n".join(f"n{i},{text}" for i, text in enumerate(texts)), encoding="utf-8")
    options = ["--pipeline", trained / "hybrid"]
    assert run("suggest", notes, *options, "--out", rows, vocabulary=None).exit_code == 0
    table = list(csv.DictReader(rows.read_text(encoding="utf-8").splitlines()))
    assert [(row["concept"], row["phrase"], row["notes"]) for row in table] == [
        ("insomnia", "desvelos", "2"),
        ("sadness", "achantado", "1"),
    ]
    assert run("suggest", notes, *options, "--out", tmp_path / "again.csv", vocabulary=rows).output.startswith("0 rows")
