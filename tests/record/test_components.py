"""The components `scales`, `events` and `diagnosis`. The wordings' own examples stand beside their rules."""

import datetime
from pathlib import Path

import pytest
import spacy

import es_psych_concepts
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.core.spans import mentions_of
from es_psych_concepts.gold import parse_markup
from es_psych_concepts.matching.automaton import Automaton
from es_psych_concepts.matching.notation import Notation
from es_psych_concepts.matching.triggers import Triggers
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.vocabulary import load_vocabulary
from es_psych_concepts.vocabulary.folder import rule_files, rules_of
from es_psych_concepts.workflows import record_examples

OURS = ["scales", "events", "diagnosis"]


def lines(path):
    return [line for line in path.read_text(encoding="utf-8").splitlines() if line and not line.startswith("//")]


def cases(name):
    return [tuple(map(str.strip, line.split("=>"))) for line in lines(Path(__file__).parent / "cases" / f"{name}.txt")]


DIAGNOSIS_CASES = [
    parse_markup(line.replace("\\n", "\n"))[0]
    for line in lines(Path(__file__).parents[1] / "diagnosis" / "cases" / "diagnosis.txt")
]


def diagnoses(doc):
    return [" ".join(filter(None, [s.label_, s._.code, "main" * s._.is_main])) for s in doc.spans["diagnoses"]]


@pytest.mark.parametrize("name", ["scores", "dates", "diagnoses"])
def test_the_cases_hold(nlp, name):
    findings = diagnoses if name == "diagnoses" else getattr(record_examples, name)
    assert [(text, ", ".join(findings(record_examples.read(nlp, text)))) for text, _ in cases(name)] == cases(name)


def test_the_default_pipeline_reads_what_the_diagnosis_pipeline_reads(nlp):
    own = es_psych_concepts.build("diagnosis")
    found = [[(doc._.age, doc._.sex, doc._.diagnosis) for doc in each.pipe(DIAGNOSIS_CASES)] for each in (nlp, own)]
    assert found[0] == found[1]


def test_the_concepts_are_the_same_without_them(nlp):
    alone = spacy.load("es_psych_concepts", exclude=OURS)
    texts = [*DIAGNOSIS_CASES, *(text for name in ("scores", "dates") for text, _ in cases(name))]
    for whole, bare in zip(nlp.pipe(texts), alone.pipe(texts), strict=True):
        assert (mentions_of(whole), whole.cats) == (mentions_of(bare), bare.cats)
        assert "scales" not in bare.spans and "diagnoses" not in bare.spans


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (datetime.date(2024, 3, 1), ["2019", "2024-02-29"]),
        (datetime.datetime(2024, 3, 1, 8, 30), ["2019", "2024-02-29"]),
        ("2024-03-01", ["2019", "2024-02-29"]),
        (None, ["2019", None]),
        (datetime.date(2018, 1, 1), [None, "2017-12-31"]),
    ],
)
def test_the_notes_date_resolves_relative_dates_and_refuses_later_ones(nlp, given, expected):
    doc = nlp.make_doc("Intento de suicidio en 2019. Insomnio desde ayer.")
    doc._.note_date = given
    assert [span._.event_date for span in nlp(doc).spans["sc"]] == expected


def test_a_note_date_that_is_none_is_refused(nlp):
    doc = nlp.make_doc("Insomnio desde ayer.")
    doc._.note_date = "el martes"
    with pytest.raises(UserError, match="must be a date"):
        nlp(doc)


@pytest.mark.parametrize("text", ["PHQ-9:", "PHQ-9 y GAD-7", "MMSE 20 /", "Insomnio desde ayer ,", "Dx (", "PHQ-9 ²"])
def test_a_note_that_is_cut_short_is_read(nlp, text):
    doc = record_examples.read(nlp, text)
    assert not doc._.failures and not record_examples.scores(doc)[1:]


def test_every_match_has_a_trigger_in_it(nlp):
    vocabulary = load_vocabulary("diagnosis")
    notation = Notation(vocabulary)
    patterns = [notation.parse(phrase.text) for phrase in vocabulary.phrases]
    examples = [
        text for path in rule_files(ASSETS / "diagnosis") for _, line in rules_of(path, {}) for _, text in line.examples
    ]
    words = words_of(nlp.make_doc(" ".join(parse_markup(text)[0] for text in examples)))
    matches = Automaton(notation, [(each, each) for each in patterns]).find(words.texts, 0, len(words))
    found = {each: set(Triggers(vocabulary, [each]).positions(words)) for each in {match.value for match in matches}}
    assert len(found) > 50
    assert [m for m in matches if found[m.value].isdisjoint(range(m.outer_start, m.outer_end))] == []
