import pytest
import spacy
from spacy.tokens import Doc

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.paths import CORPUS
from es_psych_concepts.core.spans import flags_of
from es_psych_concepts.gold import read_markup

NOT_IN_NOUNS = {"no", "sin", "se", "con", "dejó"}
TEMPLATES = {
    "Refiere {}.": [],
    "Niega {}.": ["negated"],
    "Posible {}.": ["uncertain"],
    "Antecedente de {}.": ["historical"],
    "Consultar si presenta {}.": ["hypothetical"],
    "Madre con {}.": ["family"],
}


@pytest.fixture(scope="module")
def wordings(nlp):
    """For each concept, its shortest noun phrase in the corpus that needs no context."""
    said = {(s.label, note.text[s.start : s.end].lower()) for note in read_markup(CORPUS / "notes") for s in note.spans}
    longest_first = sorted(said, key=lambda pair: (-len(pair[1]), pair))
    nouns = [(label, text) for label, text in longest_first if NOT_IN_NOUNS.isdisjoint(text.split())]
    return {
        label: text
        for label, text in nouns
        if status_of(nlp, f"Refiere {text}.", label) == status_of(nlp, f"Ante {text} hoy.", label) == []
    }


def status_of(nlp, text, label):
    doc = nlp(text)
    return next((flags_of(span) for span in doc.spans["sc"] if span.label_ == label), None)


@pytest.mark.parametrize("template", TEMPLATES)
def test_every_concept_takes_every_status(nlp, wordings, template):
    found = {text: status_of(nlp, template.format(text), label) for label, text in wordings.items()}
    assert len(wordings) > 130
    assert {text: flags for text, flags in found.items() if flags != TEMPLATES[template]} == {}


def flags_with(engine):
    nlp = spacy.load("es_psych_concepts", config={"components.status.engine": engine})
    doc = nlp("Sin alucinaciones pero con insomnio.\n\nMadre con depresión.")
    stored = Doc(nlp.vocab).from_bytes(doc.to_bytes())
    return [(span._.is_negated, span._.is_family) for span in stored.spans["sc"]]


def test_negspacy_is_selectable():
    assert flags_with("negspacy") == [(True, False), (False, False), (False, False)]


@pytest.mark.real
def test_medspacy_is_selectable_and_leaves_nothing_on_the_doc():
    assert flags_with("medspacy") == [(True, False), (False, False), (False, True)]


def test_an_unknown_engine_is_refused():
    with pytest.raises(UserError, match="none of context, medspacy, negspacy"):
        flags_with("negex")
