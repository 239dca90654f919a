import pytest
import spacy
from spacy.tokens import Span


@pytest.mark.parametrize(
    ("routes", "expected"),
    [
        ({}, ["insomnia", "apathy"]),
        ({"mood": ["rules"]}, ["insomnia"]),
        ({"insomnia": ["trained"]}, ["sleep_disturbance", "apathy"]),
    ],
)
def test_a_later_engine_adds_only_what_is_new_and_routed_to_it(routes, expected):
    nlp = spacy.blank("es")
    nlp.add_pipe("psych_ruler")
    nlp.add_pipe("psych_merge", config={"routes": routes})
    doc = nlp.make_doc("insomnio y mesa")
    doc.spans["trained"] = [Span(doc, 0, 1, "sleep_disturbance"), Span(doc, 2, 3, "apathy")]
    assert [span.label_ for span in nlp(doc).spans["sc"]] == expected


def test_a_failed_note_has_no_cats(nlp):
    doc = nlp.make_doc("Insomnio.")
    doc._.failures = ("the model timed out",)
    assert nlp(doc).cats == {}
