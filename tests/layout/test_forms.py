import re

import pytest
import spacy

from es_psych_concepts import build
from es_psych_concepts.core.spans import flags_of
from es_psych_concepts.workflows.explain import explain


def fields(doc):
    return [(field.text, field.label_) for field in doc.spans["fields"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Tos: no  Fiebre: sí", [("Tos", "negated"), ("Fiebre", "affirmed")]),
        ("Tos\tNo\nFiebre\t\nDolor\tSí", [("Tos", "negated"), ("Fiebre", "hypothetical"), ("Dolor", "affirmed")]),
        ("Tos ........ no evaluado", [("Tos", "hypothetical")]),
        ("[x] Tos [ ] Fiebre", [("Tos", "affirmed"), ("Fiebre", "negated")]),
        ("[ ] Tos [ ] Fiebre", [("Tos", "hypothetical"), ("Fiebre", "hypothetical")]),
        ("[x] TOS  [ ] DOLOR", [("TOS", "affirmed"), ("DOLOR", "negated")]),
        ("PECHO: [x] TOS  [ ] DOLOR", [("TOS", "affirmed"), ("DOLOR", "negated")]),
        ("PECHO [x] TOS [ ] DOLOR", [("TOS", "affirmed"), ("DOLOR", "negated")]),
        ("TOS [x] DOLOR [ ] OTROS", [("TOS", "affirmed"), ("DOLOR", "hypothetical")]),
        ("TOS SI\nDOLOR NO\nMAREO\n", [("TOS", "affirmed"), ("DOLOR", "negated"), ("MAREO", "hypothetical")]),
        ("Tos | Fiebre\nNo | Sí", [("Tos", "negated"), ("Fiebre", "affirmed")]),
        ("Síntoma\tSí\tNo\nTos\t\tX\nFiebre\tX\t", [("Tos", "negated"), ("Fiebre", "affirmed")]),
        ("Llegó a las 10:30 con tos.", []),
    ],
)
def test_a_field_is_found_by_its_layout_whatever_its_label(nlp, text, expected):
    assert [each for each in fields(nlp(text)) if each[0] != "Síntoma"] == expected


def statuses(doc):
    return {span.label_: flags_of(span) for span in doc.spans["sc"]}


def test_one_means_absent_only_in_a_scale_that_starts_there(nlp):
    assert statuses(nlp("PANSS: Delirios 1, Hostilidad 4")) == {"delusions": ["negated"], "hostility": []}
    items = "P1 Delirios 1\nP5. Grandiosidad 1\nP7 Hostilidad 3"
    assert statuses(nlp(items)) == {"delusions": ["negated"], "grandiosity": ["negated"], "hostility": []}
    assert statuses(nlp("P1 Tristeza 1\nP2 Insomnio 2")) == {"depressed_mood": [], "insomnia": []}
    assert statuses(nlp("SAD PERSONS: Depresión 1, Plan suicida 0")) == {
        "depressive_symptoms": [],
        "suicidal_ideation": ["negated"],
    }


def test_a_pipeline_without_the_component_still_reads_answers():
    nlp = spacy.load("es_psych_concepts", exclude=["layout"])
    assert statuses(nlp("Insomnio: no. Ideación suicida:")) == {
        "insomnia": ["negated"],
        "suicidal_ideation": ["hypothetical"],
    }


def test_english_has_forms_too():
    assert statuses(build("als")("Wheelchair: not at this time")) == {"wheelchair": ["negated"]}


def test_explain_shows_fields_and_edges(nlp):
    account = "\n".join(explain(nlp, "Fuma: no.\nIdeación suicida:\n\nNO FIEBRE SE HOSPITALIZA"))
    assert 'The field "Fuma" has the answer "no": negated' in account
    assert 'The field "Ideación suicida" is left blank' in account
    assert re.search(r"NO FIEBRE \[[,.]\] SE HOSPITALIZA", account)
