import pytest
import spacy
from spacy.tokens import Doc

from es_psych_concepts.core.errors import UserError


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
