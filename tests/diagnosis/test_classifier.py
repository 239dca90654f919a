import json
import random
from collections import Counter

import numpy as np
import pytest
import spacy

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.pipes.diagnosis.classifier import DEFAULT_ENCODER, MODELS
from es_psych_concepts.pipes.diagnosis.classifier.encoder import EncoderClassifier
from es_psych_concepts.pipes.diagnosis.classifier.stored import open_scorer, store
from es_psych_concepts.studies.diagnosis.comparison import compare
from es_psych_concepts.studies.diagnosis.dataset import Dataset, Example, Selection, Text
from es_psych_concepts.studies.diagnosis.learners import learners
from es_psych_concepts.studies.diagnosis.splits import split_dataset


@pytest.fixture(scope="module")
def trained(run, example_path, tmp_path_factory):
    out = tmp_path_factory.mktemp("trained")
    models = ["--model", "svc", "--model", "decision-tree"]
    run("classify", "train", example_path, "--label-column", "label", *models, "--out", out)
    return out


@pytest.fixture(scope="module")
def metrics(trained):
    return json.loads((trained / "metrics.json").read_text(encoding="utf-8"))


def made_up(labels, notes_each=1, hint=0, seed=0):
    """Notes of random words, a patient's all alike, with `hint` words that tell the label."""
    draw, examples = random.Random(seed), []
    for patient, label in enumerate(labels):
        words = [f"w{draw.randrange(300)}" for _ in range(30)] + [f"{label}{draw.randrange(4)}" for _ in range(hint)]
        for number in range(notes_each):
            text = Text("", " ".join([*words, f"w{draw.randrange(300)}"]))
            examples.append(Example(f"{patient}-{number}", str(patient), label, text, text, None, None))
    return Dataset(Selection(), len(examples), examples)


def test_the_example_notes_are_learnt_and_masking_costs_accuracy(metrics):
    assert metrics["winner"]["macro_f1_low"] > max(0.5, metrics["majority_baseline"]["macro_f1"])
    tree = next(row for row in metrics["results"] if row["model"] == "decision-tree")
    assert tree["unmasked_macro_f1"] > 0.9 > 0.75 > tree["macro_f1"]


def test_every_model_meets_every_oversampling_and_cross_validation_chooses(trained, read_csv):
    rows = read_csv(trained / "comparison.csv")
    expected = [(model, sampler) for model in ("svc", "decision-tree") for sampler in ("none", "random", "smote")]
    assert [(row["model"], row["oversampling"]) for row in rows] == expected
    assert [row for row in rows if row["winner"] == "1"] == [max(rows, key=lambda row: float(row["cv_macro_f1"]))]


@pytest.mark.real
def test_every_row_and_column_of_the_report_reaches_the_paper(trained, check_print):
    assert check_print(trained / "report.html") > 20


def test_the_report_agrees_with_the_predictions(trained, metrics, read_csv):
    tested = Counter((row["label"], row["predicted"]) for row in read_csv(trained / "predictions.csv"))
    matrix = [[tested[label, said] for said in metrics["classes"]] for label in metrics["classes"]]
    assert metrics["confusion_matrix"] == matrix
    f1 = 2 * np.diag(matrix) / (np.sum(matrix, axis=0) + np.sum(matrix, axis=1))
    assert metrics["winner"]["macro_f1"] == pytest.approx(f1.mean(), abs=1e-4)
    anxiety = metrics["age_and_sex"]["anxiety"]
    assert (anxiety["notes"], anxiety["female"], anxiety["male"], anxiety["age_median"]) == (68, 38, 30, 39.5)
    assert "escitalopram" in [each["term"] for each in metrics["telling_terms"]["anxiety"]]


def test_the_saved_winner_repeats_its_test_predictions_in_extract(trained, run, example_path, read_csv, tmp_path):
    run("extract", example_path, "--pipeline", trained / "model", "--out", tmp_path)
    said = {row["note_id"]: row["predicted_diagnosis"] for row in read_csv(tmp_path / "notes.csv")}
    tested = [row for row in read_csv(trained / "predictions.csv") if row["split"] == "test"]
    assert [said[row["note_id"]] for row in tested] == [row["predicted"] for row in tested]


def test_the_winner_writes_cats_whatever_diagnosis_the_note_states(trained):
    nlp = spacy.load(trained / "model")
    nlp.from_bytes(nlp.to_bytes())
    first, second = nlp.pipe(f"Llora desde el despido. Dx: {name}." for name in ("TAG", "trastorno adaptativo"))
    assert first.cats == second.cats
    assert set(first.cats) == {"adjustment", "anxiety"} and sum(first.cats.values()) == pytest.approx(1)
    assert first._.predicted_diagnosis is None  # shorter than any note it was trained on


def test_nothing_saved_is_a_pickle_or_holds_a_rare_word(trained):
    for path in filter(lambda path: path.is_file(), trained.rglob("*")):
        content = path.read_bytes()
        assert not content.startswith((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")), path
        assert b"senegal" not in content.lower(), path


def test_a_classifier_from_a_later_release_is_refused(trained):
    classifier = spacy.load(trained / "model").get_pipe("classifier")
    with pytest.raises(UserError, match="later release"):
        classifier.from_bytes(classifier.to_bytes().replace(b'"format": 1, "model"', b'"format": 2, "model"'))


@pytest.mark.parametrize("seed", range(3))
def test_splits_are_stratified_and_keep_patients_apart(seed):
    split = split_dataset(made_up("a" * 70 + "b" * 20 + "c" * 10, notes_each=3), seed)
    assert Counter(example.label for example in split.test) == {"a": 63, "b": 18, "c": 9}
    folds = [[[split.train[position] for position in side] for side in fold] for fold in split.folds]
    for one, other in [(split.train, split.test), *folds]:
        assert {example.patient_id for example in one}.isdisjoint(example.patient_id for example in other)


def test_shuffled_labels_score_at_chance_with_oversampling(examples):
    """Oversampling before the folds are cut would put copies on both sides, and score near 0.9 here."""
    texts = {row["patient_id"]: Text("", row["text"].lower()) for row in examples}
    scores = []
    for seed in range(3):
        labels = random.Random(seed).sample("a" * 89 + "b" * 30, len(texts))
        notes = [
            Example(patient, patient, label, text, text, None, None)
            for (patient, text), label in zip(texts.items(), labels, strict=True)
        ]
        results = compare(split_dataset(Dataset(Selection(), len(notes), notes), seed), ["svc"], seed=seed).results
        scores += [(each.cv_macro_f1, each.masked.macro_f1.value) for each in results if each.oversampling != "none"]
    assert np.mean(scores, axis=0) == pytest.approx([0.47, 0.47], abs=0.09)


def test_a_model_cannot_score_by_knowing_its_patients():
    winner = compare(split_dataset(made_up("ab" * 50, notes_each=3), 0), ["svc"]).winner
    assert winner.cv_macro_f1 < 0.65 and winner.masked.macro_f1.value < 0.65


def test_a_perfect_score_still_has_an_interval():
    figure = compare(split_dataset(made_up("ab" * 10, hint=60), 0), ["svc"]).winner.masked.macro_f1
    assert figure.value == 1 and figure.low < 0.7


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("classes", ["ab", "abc"])
def test_a_stored_model_scores_as_the_fitted_one(model, classes):
    split = split_dataset(made_up(classes * 20, hint=2), 0)
    *_, learner = learners([model], None, split, 0)
    train, test = ([example.masked.terms for example in part] for part in (split.train, split.test))
    fitted = learner.pipeline.fit(train, split.targets(split.train))
    test += ["", "unseen"]
    scores = open_scorer(model, store(model, fitted))(test)
    assert scores.argmax(axis=1).tolist() == fitted.predict(test).tolist()
    if model != "svc":
        assert scores == pytest.approx(fitted.predict_proba(test), abs=1e-6)


@pytest.mark.real
def test_an_encoder_is_tuned_saved_and_run(run, examples, write_csv, read_csv, tmp_path):
    rows = [row for label in ("anxiety", "adjustment") for row in [e for e in examples if e["label"] == label][:11]]
    encoder = ["--model", "encoder", "--encoder-epochs", 1, "--encoder-tokens", 16]
    run("classify", "train", write_csv(rows), "--label-column", "label", *encoder, "--out", tmp_path / "out")
    assert [row["oversampling"] for row in read_csv(tmp_path / "out" / "comparison.csv")] == ["none", "random"]
    assert (tmp_path / "out" / "model" / "classifier" / "model.safetensors").is_file()
    nlp, texts = spacy.load(tmp_path / "out" / "model"), {row["note_id"]: row["text"] for row in rows}
    tested = [row for row in read_csv(tmp_path / "out" / "predictions.csv") if row["split"] == "test"]
    assert [nlp(texts[row["note_id"]])._.predicted_diagnosis for row in tested] == [row["predicted"] for row in tested]


@pytest.mark.real
def test_fine_tuning_learns_an_easy_difference():
    def texts(counts):
        kinds = ("Crisis de pánico desde hace {} años.", "Llora tras el despido de hace {} días.")
        return np.array([[kind.format(count)] for count in counts for kind in kinds], dtype=object)

    encoder = EncoderClassifier(DEFAULT_ENCODER, epochs=4, max_tokens=16, seed=0)
    encoder.fit(texts(range(2, 14)), np.array([0, 1] * 12))
    assert encoder.predict(texts([20, 30])).tolist() == [0, 1, 0, 1]
