from dataclasses import replace

import pytest
import spacy
import srsly

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.pipelines import use_vocabulary, vocabulary_of

NOTES = [
    "Insomnio y ALUCINACIONES auditivas y visuales.",
    "Depresión respiratoria, no puede dormir.",
    "Ideas claramente delirantes, depresion leve.",
]
SOME_CONCEPTS = {"insomnia", "depressive_symptoms", "delusions", "auditory_hallucinations", "visual_hallucinations"}


def mentions(nlp, text):
    doc = nlp(text)
    return [(span.text, span.label_) for span in doc.spans["sc"]]


@pytest.fixture
def small(nlp):
    """A pipeline that may be changed, with the phrases of a few concepts."""
    own, vocabulary = spacy.load("es_psych_concepts"), vocabulary_of(nlp)
    use_vocabulary(own, replace(vocabulary, phrases=tuple(p for p in vocabulary.phrases if p.concept in SOME_CONCEPTS)))
    return own


def test_no_match_crosses_a_sentence(nlp):
    assert mentions(nlp, "Tiene ideas. De muerte natural.") == []


def test_quotation_marks_do_not_break_a_phrase(nlp):
    assert mentions(nlp, "Tiene ideas «de muerte».") == [("ideas «de muerte", "death_ideation")]


def test_the_export_runs_in_the_stock_entity_ruler(small, tmp_path):
    small.get_pipe("rules").to_disk(tmp_path / "patterns.jsonl")
    stock = spacy.blank("es")
    stock.add_pipe("entity_ruler", config={"validate": True}).from_disk(tmp_path / "patterns.jsonl")
    doc = stock("Insomnio, ideas claramente delirantes y depresión respiratoria.")
    assert [entity.label_ for entity in doc.ents] == ["insomnia", "delusions", "NO_MENTION"]


def test_the_export_reads_back_to_the_same_mentions(small, tmp_path):
    ruler, before = small.get_pipe("rules"), [mentions(small, note) for note in NOTES]
    ruler.to_disk(tmp_path / "patterns.jsonl")
    ruler.clear()
    assert mentions(small, NOTES[0]) == []
    ruler.add_patterns(srsly.read_jsonl(tmp_path / "patterns.jsonl"))
    assert all(before) and [mentions(small, note) for note in NOTES] == before


@pytest.mark.parametrize(
    "pattern",
    [
        "ojo pelado",
        [{"LOWER": "ojo"}, {"lower": {"IN": ["abierto", "pelado"]}}],
        [{"LOWER": "ojo"}, {"OP": "?"}, {"TEXT": {"REGEX": "^pel"}}],
        [{"LOWER": "ojo"}, {"IS_ALPHA": True, "LENGTH": 6, "OP": "+"}],
    ],
)
def test_added_patterns_match_and_get_a_status(small, pattern):
    small.get_pipe("rules").add_patterns([{"label": "insomnia", "pattern": pattern, "id": "ours"}])
    doc = small("Sin ojo pelado. El ojo. Pelado.")
    assert [(span.text, span.id_, span._.is_negated) for span in doc.spans["sc"]] == [("ojo pelado", "ours", True)]


def test_rules_can_be_removed(small):
    ruler = small.get_pipe("rules")
    ruler.remove("insomnia")
    doc = small("Insomnio, depresión.")
    assert [span.label_ for span in doc.spans["sc"]] == ["depressive_symptoms"]
    ruler.remove_by_id(doc.spans["sc"][0].id_)
    assert mentions(small, doc.text) == []


@pytest.mark.parametrize("entry", [{"label": "x"}, {"pattern": "x"}, {"label": "x", "pattern": []}, "x"])
def test_a_faulty_entry_is_refused(small, entry):
    with pytest.raises(UserError, match='needs a "label"'):
        small.get_pipe("rules").add_patterns([entry])
