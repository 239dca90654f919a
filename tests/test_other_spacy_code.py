"""Our components beside other code in the same process, and through spaCy's ordinary ways of saving."""

import json
import subprocess
import sys
import warnings

import pytest
import spacy
from spacy.tokens import Doc, DocBin, Span
from spacy.tokens.underscore import Underscore
from spacy.vocab import Vocab

import es_psych_concepts
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.spans import flags_of

TEXT = "Niega ideación suicida.\nMadre con depresión.\nInsomnio: no.\nRefiere anhedonia."
FLAGS = [["negated"], ["family"], ["negated"], []]
WAYS = {
    "DocBin": lambda doc: next(DocBin().from_bytes(DocBin(docs=[doc]).to_bytes()).get_docs(Vocab())),
    "json": lambda doc: Doc(Vocab()).from_json(json.loads(json.dumps(doc.to_json()))),
    "as_doc": lambda doc: doc[:].as_doc(),
    "bytes": lambda doc: Doc(Vocab()).from_bytes(doc.to_bytes(exclude=["user_data"])),
}


@pytest.fixture
def fresh_process(monkeypatch):
    monkeypatch.setattr(Underscore, "doc_extensions", {})
    monkeypatch.setattr(Underscore, "span_extensions", {})
    monkeypatch.setattr("es_psych_concepts.core.extensions._settled", {})
    monkeypatch.setattr("es_psych_concepts.core.extensions._others_span_names", set())


def python(code):
    subprocess.run([sys.executable, "-c", code], check=True)


def test_nothing_is_registered_until_a_component_is_made():
    python(
        "import spacy; from spacy.tokens.underscore import Underscore; nlp = spacy.blank('es')\n"
        "assert nlp.has_factory('psych_status') and not any(Underscore.get_state())"
    )


def test_someone_elses_extensions_stay_theirs_and_get_our_values(fresh_process):
    Doc.set_extension("age", default="unknown")
    Span.set_extension("value", default=0)
    Span.set_extension("is_negated", default=False)
    with pytest.warns(UserWarning) as caught:
        diagnosis, als = es_psych_concepts.build("diagnosis"), es_psych_concepts.build("als")
    assert all(name in str([each.message for each in caught]) for name in ("_.age", "_.value", "_.is_negated"))
    other = spacy.blank("es")("Otro texto")
    other[:1]._.value = 3
    assert (other._.age, other[:1]._.value, other[1:]._.value) == ("unknown", 3, 0)
    doc, measured = diagnosis("Mujer de 34 años. No tiene esquizofrenia."), als("FVC 72%.")
    assert (doc._.age, doc.spans["diagnoses"][0]._.is_negated, measured.ents[0]._.value) == (34, True, 72)


def test_a_name_that_the_components_read_back_cannot_be_shared(fresh_process):
    Doc.set_extension("failures", default=3)
    with pytest.raises(UserError, match=r"doc\._\.failures"):
        es_psych_concepts.load()


def test_a_value_that_the_caller_sets_is_kept():
    doc = es_psych_concepts.build("als")("FVC 72%.")
    doc.spans["sc"][0]._.value = 3
    assert (doc.spans["sc"][0]._.value, doc.spans["sc"][0]._.unit) == (3, "%")


def test_flags_set_on_another_pipelines_doc_add_nothing_else_to_it(nlp):
    doc = spacy.blank("es")("Sin tos")
    doc.set_ents([Span(doc, 1, 2, "cough")])
    doc.ents[0]._.is_negated = True
    assert (doc.ents[0]._.is_negated, doc.ents[0].kb_id_, dict(doc.spans)) == (True, "", {})


@pytest.mark.real
@pytest.mark.parametrize("order", ["import medspacy; ours = load()", "ours = load(); import medspacy"])
def test_medspacy_and_we_both_work_in_either_order(order):
    python(
        f"import spacy; from es_psych_concepts import load; {order}\n"
        "theirs = spacy.blank('en'); theirs.add_pipe('sentencizer')\n"
        "theirs.add_pipe('entity_ruler').add_patterns([{'label': 'COUGH', 'pattern': 'cough'}])\n"
        "theirs.add_pipe('medspacy_context')\n"
        "a, b = theirs('No evidence of cough. Has cough.'), ours('Niega insomnio. Refiere anhedonia.')\n"
        "assert [[span._.is_negated for span in doc.ents] for doc in (a, b)] == [[True, False]] * 2"
    )


@pytest.mark.parametrize("way", WAYS)
def test_the_flags_survive(nlp, way):
    saved = WAYS[way](nlp(TEXT))
    for spans in [saved.ents] if way == "as_doc" else [saved.ents, saved.spans["sc"], saved.spans["rules"]]:
        assert [flags_of(span) for span in spans] == FLAGS
        assert [span._.is_negated for span in spans] == [True, False, True, False]


@pytest.mark.parametrize("way", WAYS)
def test_the_callers_corrections_survive_too(nlp, way):
    doc = nlp(TEXT)
    doc.spans["sc"][0]._.is_negated = False
    doc.spans["sc"][3]._.is_uncertain = True
    saved = WAYS[way](WAYS[way](doc))
    assert [flags_of(span) for span in saved.ents] == [[], ["family"], ["negated"], ["uncertain"]]


def test_a_sentence_taken_out_keeps_its_flags(nlp):
    doc = nlp(TEXT)
    parts = [sentence.as_doc() for sentence in doc.sents]
    assert [flags_of(span) for part in parts for span in part.ents] == FLAGS


def test_the_flags_of_the_callers_own_spans_survive_beside_their_kb_id(nlp):
    doc = nlp.make_doc("Sin fiebre, con tos.")
    spans = [doc.char_span(4, 10, "fever", kb_id="HP:0001945"), doc.char_span(16, 19, "cough")]
    spans[1]._.is_uncertain = True
    doc.spans["external"] = spans
    saved = WAYS["DocBin"](nlp(doc))
    assert [(span.kb_id_, flags_of(span)) for span in saved.spans["external"]] == [
        ("HP:0001945", ["negated"]),
        ("", ["uncertain"]),
    ]


def test_another_tokenizer_gets_a_warning_whose_remedy_works(nlp, tmp_path):
    own = spacy.blank("es")
    own.add_pipe("psych_ruler")
    with pytest.warns(UserWarning, match="make_tokenizer"):
        own("insomnio(-)")
    own.tokenizer = es_psych_concepts.make_tokenizer(own)
    own.to_disk(tmp_path)
    with warnings.catch_warnings(action="error"):
        for pipeline in (own, spacy.load(tmp_path), nlp):
            doc = pipeline("insomnio(-), ideación auto-lítica")
            assert [span.label_ for span in doc.spans["rules"]] == ["insomnia", "suicidal_ideation"]
