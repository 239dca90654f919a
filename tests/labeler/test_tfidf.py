import json
from dataclasses import replace

import pytest
import spacy
from click.testing import CliRunner
from sklearn.feature_extraction.text import TfidfVectorizer

from es_psych_concepts.cli import main
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.gold import GoldNote, parse_markup, write_gold
from es_psych_concepts.pipes.labeler.similarity import Similarity, Wordings
from es_psych_concepts.vocabulary import load_vocabulary
from es_psych_concepts.workflows.training.labeler import cross_validate

MARKED = [
    "Zebedee has [sweats at night](night_sweats).",
    "Woke with [fever](fever).",
    "Slept all night.",
    "Raised the bed.",
]
GOLD = [GoldNote(f"n{i}", *parse_markup(MARKED[i % 4]), patient_id=f"p{i // 4}") for i in range(20)]


def test_the_best_matching_words_are_the_span(pipeline):
    doc = pipeline()("She denies a raised temperature but has night-sweats.")
    found = [(span.text, span.id_, span._.is_negated) for span in doc.spans["sc"]]
    assert found == [("raised temperature", "tfidf", True), ("night-sweats", "tfidf", False)]


def test_an_exclusion_holds_for_tfidf_too(pipeline):
    doc = pipeline("[fever]", "! hay fever")("Has hay fever.")
    assert not doc.spans["sc"]


def test_the_section_form_labels_whole_sections(pipeline):
    doc = pipeline(tfidf="section")("HPI: night sweats.\nPlan: rest.")
    assert [(span.label_, span.text) for span in doc.spans["labeler_sections"]] == [
        ("night_sweats", "HPI: night sweats.")
    ]
    assert doc.cats["night_sweats"] == 1


def test_the_cosine_is_scikit_learns(folder):
    wordings = Wordings(load_vocabulary(folder))
    texts, labels = ["chest pain", "pain", "night sweats", "sweats"], [" ".join(w) for _, w in wordings.labelled]
    vectorizer = TfidfVectorizer(ngram_range=(1, 2)).fit(texts + labels)
    expected = (vectorizer.transform(["chest pain"]) @ vectorizer.transform(["pain"]).T)[0, 0]
    similarity = Similarity(wordings, wordings.weigh(text.split() for text in texts))
    assert similarity.of_section(["chest", "pain"])["pain"] == pytest.approx(expected, abs=1e-3)


def test_a_refit_learns_a_wording_and_is_saved_without_note_text(pipeline, folder, tmp_path):
    text = "Sweats at night."
    assert pipeline()(text).cats["night_sweats"] == 0
    write_gold(GOLD, tmp_path / "gold.jsonl")
    arguments = ["--pipeline", "als", "--vocabulary", str(folder), "--out", str(tmp_path / "fitted")]
    result = CliRunner().invoke(main, ["labeler", "fit", str(tmp_path / "gold.jsonl"), *arguments])
    assert result.exit_code == 0, result.output
    nlp = spacy.load(tmp_path / "fitted")
    assert [nlp(each).cats["night_sweats"] for each in (text, "Slept all night.")] == [1, 0]
    saved = (tmp_path / "fitted" / "vocabularies.json").read_text(encoding="utf-8")
    assert "zebedee" not in saved.lower() and any("labeler.json" in v["files"] for v in json.loads(saved).values())


def test_a_notes_own_labels_never_decide_its_prediction(pipeline):
    """Only one patient has the wording, so the folds that hold that patient out cannot have learnt it."""
    gold = [replace(note, patient_id="p0") if "night_sweats" in str(note.spans) else note for note in GOLD]
    fitted = cross_validate(pipeline(), gold)
    assert not any("night_sweats" in note.labels["mentioned"] for note in fitted.held_out["window"])
    assert fitted.fit.thresholds["window"]["night_sweats"] < 0.9


def test_too_few_notes_are_refused(pipeline):
    with pytest.raises(UserError, match="at least 5"):
        cross_validate(pipeline(), GOLD[:4])


@pytest.mark.parametrize(("content", "reason"), [('{"format": 2}', "later release"), ("{", "damaged")])
def test_an_unreadable_fit_is_refused(pipeline, folder, content, reason):
    (folder / "labeler.json").write_text(content, encoding="utf-8")
    with pytest.raises(UserError, match=reason):
        pipeline()("text")


def test_the_installed_pipeline_holds_a_fitted_labeler():
    nlp = spacy.load("es_psych_concepts", disable=["rules", "llm"])
    nlp.enable_pipe("labeler")
    assert "labeler.json" in nlp.get_pipe("labeler").vocabulary.files
    doc = nlp("Niega insomnnio. Tiene labilidad emocional.")
    found = [(span.label_, span._.is_negated) for span in doc.spans["sc"]]
    assert found == [("insomnia", True), ("emotional_lability", False)]
