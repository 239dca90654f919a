import subprocess
import sys
import unicodedata

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc, DocBin

import es_psych_concepts
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.paths import CORPUS
from es_psych_concepts.evaluation.predictions import predict
from es_psych_concepts.evaluation.scoring import score
from es_psych_concepts.gold import read_markup
from es_psych_concepts.pipelines import pipeline_names, vocabulary_of

NOTE = "Niega alucinaciones. Madre con depresión. No duerme."
EXPECTED = [
    ("alucinaciones", "hallucinations", [("negated", "Niega")]),
    ("depresión", "depressive_symptoms", [("family", "Madre")]),
    ("No duerme", "insomnia", []),
]


def findings(doc):
    return [
        (span.text, span.label_, [(cue["flag"], doc.text[cue["start"] : cue["end"]]) for cue in span._.cues])
        for span in doc.spans["sc"]
    ]


def test_mentions_flags_and_cats(nlp):
    doc = nlp(NOTE)
    assert findings(doc) == EXPECTED
    assert [span._.is_negated for span in doc.spans["sc"]] == [True, False, False]
    assert len(doc.cats) == 136
    assert {concept for concept, value in doc.cats.items() if value} == {"insomnia", "sleep_disturbance"}


@pytest.mark.parametrize("text", ["", " ", "\r\n\r\n", "...", "\u200b"])
def test_a_note_without_words_is_empty(nlp, text):
    doc = nlp(text)
    assert not doc.spans["sc"] and not doc.ents and set(doc.cats.values()) == {0.0}


def test_flags_survive_docbin_and_bytes(nlp):
    doc = nlp(NOTE)
    stored = DocBin(store_user_data=True, docs=[doc]).to_bytes()
    (from_bin,) = DocBin(store_user_data=True).from_bytes(stored).get_docs(spacy.blank("es").vocab)
    assert findings(from_bin) == findings(Doc(nlp.vocab).from_bytes(doc.to_bytes())) == EXPECTED


def test_flags_survive_other_processes(nlp):
    docs = list(nlp.pipe([NOTE, "", NOTE], n_process=2, batch_size=1))
    assert [findings(doc) for doc in docs] == [EXPECTED, [], EXPECTED]


def test_a_saved_pipeline_opens_in_a_new_process_with_its_added_patterns(tmp_path):
    nlp = spacy.load("es_psych_concepts")
    nlp.get_pipe("rules").add_patterns([{"label": "grief", "pattern": "duelo"}])
    nlp.to_disk(tmp_path / "saved")
    program = (
        "import sys, spacy; doc = spacy.load(sys.argv[1])('Niega insomnio. Vive un duelo.');"
        "print([(s.label_, s._.is_negated) for s in doc.spans['sc']], doc.cats['grief'])"
    )
    printed = subprocess.run([sys.executable, "-c", program, tmp_path / "saved"], capture_output=True, text=True)
    assert printed.stdout.strip() == "[('insomnia', True), ('grief', False)] 1.0", printed.stderr


def test_external_spans_get_flags_and_stay_in_place(nlp):
    doc = nlp.make_doc("Sin fiebre, con tos.")
    doc.spans["external"] = [doc.char_span(16, 19, "cough"), doc.char_span(4, 10, "fever")]
    doc = nlp(doc)
    assert [(span.text, span._.is_negated) for span in doc.spans["external"]] == [("tos", False), ("fiebre", True)]
    assert not doc.spans["sc"]


def test_two_labels_on_the_same_words_have_flags_of_their_own(nlp):
    doc = nlp("Alcoholismo.")
    first, second = doc.spans["sc"]
    first._.is_family = True
    assert (first.start, first.end) == (second.start, second.end) and not second._.is_family


def test_entities_are_a_view_without_overlaps(nlp):
    doc = nlp("Alucinaciones auditivas y visuales.")
    assert {span.label_ for span in doc.spans["sc"]} == {"auditory_hallucinations", "visual_hallucinations"}
    assert doc.ents and all(a.end <= b.start for a, b in zip(doc.ents, doc.ents[1:], strict=False))


@pytest.mark.parametrize(
    "spell", [str.upper, str.lower, lambda text: unicodedata.normalize("NFD", text), lambda t: t.replace(" ", "\xa0 ")]
)
def test_spelling_changes_nothing_and_offsets_point_into_the_note(nlp, spell):
    text = spell("😀 Niega ideación suicida, refiere depresión.")
    doc = nlp(text)
    found = [(text[span.start_char : span.end_char], span._.is_negated) for span in doc.spans["sc"]]
    assert doc.text == text and found == [(spell("ideación suicida"), True), (spell("depresión"), False)]


PIECES = ["no", "sin", "madre con", "insomnio", "ideas", "de muerte", "Antecedentes familiares", "si", *':.,()¿?"-']


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.sampled_from([*PIECES, "\n", "\r\n\r\n", "  "]) | st.text(max_size=3), max_size=25).map(" ".join))
def test_any_text_keeps_its_offsets_and_its_mentions_within_sentences(nlp, text):
    doc = nlp(text)
    assert doc.text == text
    for span in doc.spans["sc"]:
        assert span.sent.end >= span.end
        assert all(cue["start"] is None or text[cue["start"] : cue["end"]].strip() for cue in span._.cues)


def test_the_regression_corpus_covers_every_concept_and_is_still_found(nlp):
    gold, vocabulary = read_markup(CORPUS / "notes"), vocabulary_of(nlp)
    assert len(gold) >= 150 and {span.label for note in gold for span in note.spans} == set(vocabulary.concepts)
    result = score(gold, predict(nlp, gold), vocabulary, resamples=0)
    assert result.tasks["affirmed"].overall["micro_f1"].value > 0.95


@pytest.mark.parametrize("name", pipeline_names())
def test_every_built_in_pipeline_builds(name):
    nlp = es_psych_concepts.build(name)
    assert vocabulary_of(nlp).concepts and nlp.meta["version"] == es_psych_concepts.__version__


def test_an_unknown_pipeline_is_named():
    with pytest.raises(UserError, match="no pipeline 'cardiology'. Built in: als"):
        es_psych_concepts.build("cardiology")
