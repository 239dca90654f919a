"""What is done for speed gives the same results as the plain way."""

import gc
import random

import pytest
import spacy
from spacy.attrs import IDS

from es_psych_concepts.core.spans import mentions_of
from es_psych_concepts.matching import numbering
from es_psych_concepts.pipes.status.note import Note
from es_psych_concepts.workflows.benchmark.notes import corpus_texts


@pytest.fixture(scope="module")
def notes():
    """The corpus's notes, dealt at random into lines and paragraphs."""
    deal, texts = random.Random(0), corpus_texts()
    return [
        "".join(text + deal.choice([" ", "\n", "\n- ", "\n\n"]) for text in deal.sample(texts, 8)) for _ in range(40)
    ]


def results(nlp, texts):
    return [(mentions_of(doc), doc.user_data) for doc in nlp.pipe(texts)]


def test_words_are_numbered_anew_without_a_change(nlp, notes, monkeypatch):
    expected = results(nlp, notes[:5])
    monkeypatch.setattr(numbering, "MAX_CACHED_WORDS", 50)
    monkeypatch.setattr(numbering, "_SLOTS", 4)
    monkeypatch.setattr(numbering, "_current", numbering.Numbering())
    assert results(nlp, notes[:5]) == expected


def test_the_sentences_that_are_not_searched_for_cues_bear_on_no_mention(nlp, notes, monkeypatch):
    expected = results(nlp, notes)
    monkeypatch.setattr(Note, "_bearing_on_targets", lambda note: set(range(len(note.sentences))))
    assert results(nlp, notes) == expected


def test_a_word_has_the_attributes_that_spacy_gives_it(nlp):
    stock = spacy.blank("es").vocab
    words = [
        "a",
        "Y",
        "no",
        "Ánimo",
        "TOC",
        "pH",
        "McLean",
        "ǅa",
        "1ª",
        "€",
        "¿",
        "2,5",
        "a@b.es",
        "www.a.es",
        "x" * 100,
    ]
    for name in ("SHAPE", "IS_PUNCT", "IS_CURRENCY", "LIKE_URL", "LIKE_EMAIL"):
        ours, theirs = (vocab.lex_attr_getters[IDS[name]] for vocab in (nlp.vocab, stock))
        assert list(map(ours, words)) == list(map(theirs, words))


def test_fields_that_a_caller_replaced_are_read(nlp):
    with nlp.select_pipes(disable=["status"]):
        doc = nlp("Insomnio: sin datos")
    doc.spans["fields"] = [spacy.tokens.Span(doc, 0, 1, "uncertain")]
    assert nlp.get_pipe("status")(doc).spans["sc"][0]._.is_uncertain


def test_garbage_collection_is_left_as_it_was(nlp):
    with pytest.raises(TypeError):
        nlp.get_pipe("rules")(None)
    assert gc.isenabled()
    gc.disable()
    try:
        nlp("Insomnio.")
        assert not gc.isenabled()
    finally:
        gc.enable()
