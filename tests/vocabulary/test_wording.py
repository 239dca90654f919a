from dataclasses import replace

import pytest

from es_psych_concepts.core.mention import Evidence, Mention
from es_psych_concepts.core.spans import mentions_of
from es_psych_concepts.core.texts import text_table
from es_psych_concepts.vocabulary import Concept, Wording, load_vocabulary
from es_psych_concepts.vocabulary.released import released_vocabularies


@pytest.mark.parametrize("name", ["psychiatry", "diagnosis"])
def test_every_concept_and_domain_is_in_both_languages(name):
    vocabulary, table = load_vocabulary(name), text_table(f"concepts/{name}")
    spanish, english = Wording(vocabulary, "es"), Wording(vocabulary, "en")
    assert table.keys() == vocabulary.concepts.keys()
    for key, concept in vocabulary.concepts.items():
        assert (spanish.name(key), spanish.definition(key)) == (concept.name, table[key]["definition_es"])
        assert (english.name(key), english.definition(key)) == (table[key]["name_en"], concept.definition)
        assert concept.domain in text_table("domain")


def test_a_stored_vocabulary_is_translated_and_a_users_words_are_kept():
    stored = released_vocabularies("psychiatry")["0.1.0"]
    own = {"insomnia": replace(stored.concepts["insomnia"], definition="Under 5 hours."), "a_b": Concept("a_b", "c_d")}
    wording = Wording(replace(stored, concepts=stored.concepts | own), "es")
    assert wording.definition("mutism") == "No habla."
    assert wording.definition("insomnia") == "Under 5 hours."
    assert (wording.name("a_b"), wording.domain("a_b"), wording.name("gone")) == ("a b", "c d", "gone")


@pytest.mark.parametrize(
    ("text", "spanish", "english"),
    [
        ("Niega insomnio.", "negado por «Niega»", "negated by “Niega”"),
        ("Insomnio: no", "la respuesta del campo es «no»", "the field is answered “no”"),
        ("Insomnio (-)", "el campo lleva la marca «(-)»", "the field is marked “(-)”"),
        ("Insomnio:", "el campo está en blanco", "the field is blank"),
        (
            "Antecedentes familiares:\nSe sabe poco. Insomnio.",
            "está en la sección de antecedentes familiares",
            "it stands in the family history section",
        ),
        ("Posible insomnio.", "puesto en duda por «Posible»", "put in doubt by “Posible”"),
    ],
)
def test_a_status_is_explained_in_words(nlp, text, spanish, english):
    (mention,) = mentions_of(nlp(text))
    reasons = [Wording(load_vocabulary("psychiatry"), each).reason(mention, text) for each in ("es", "en")]
    assert reasons == [spanish, english]


def test_a_reason_never_shows_a_rule():
    cues = (Evidence("negated", "negated.0a1b2c", 0, 3, "sin"), Evidence("family", "family.3d4e5f"))
    reason = Wording(load_vocabulary("psychiatry"), "en").reason(Mention(4, 9, "x", ("negated", "family"), cues=cues))
    assert reason == "negated by “sin”; someone else's, with no record of the words that say so"
