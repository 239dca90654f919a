import csv

import openpyxl
import pytest

from es_psych_concepts import build
from es_psych_concepts.workflows.llm.settings import LlmSettings

CONCEPT = "intellectual_disability"
NOTES = """\
id,patient_id,intellectual_disability,text
a,p1,1,Unwell since 20. He has a mental handicap. Lives in a hostel with others.
b,p2,0,Unwell since 30. Her brother has a mental handicap. She is a pilot.
c,p3,0,Unwell since 40. Her IQ is 120. She teaches law at the university.
d,p4,1,Unwell since 50. He is feeble-minded and lives on the farm.
"""


@pytest.fixture(scope="module")
def rules():
    return build(CONCEPT)


@pytest.mark.parametrize(
    "text",
    [
        "He has a mild intellectual disability.",
        "MENTALLY RETARDED SINCE BIRTH",
        "History of oligophrenia.",
        "She has a moderate learning disability.",
        "Her IQ was estimated at 55.",
        "FSIQ=69",
        "I.Q. in the low 60s.",
        "Diagnoses: F20.0, F71.1.",
        "His mother reports that he has mental retardation.",
        "Both the patient and her sister are mentally handicapped.",
    ],
)
def test_the_rules_know_older_terms_and_scores(rules, text):
    assert rules(text).cats == {CONCEPT: 1}


@pytest.mark.parametrize(
    "text",
    [
        "No intellectual disability.",
        "Possible intellectual disability.",
        "Her uncle has an IQ of 50.",
        "He looks after his mentally retarded sister.",
        "She runs a home for children with intellectual disability.",
        "Misdiagnosed as mentally deficient.",
        "IQ 70.",
        "IQ of 165.",
        "IQ at 12 years was 110.",
        "IQ tested at 14 was normal.",
        "IQ above 69.",
        "Verbal IQ 65, full-scale IQ 84.",
        "Dyslexia, a specific learning disability.",
        "Psychomotor retardation. Mild MR on echocardiography. He lost his ID.",
    ],
)
def test_the_rules_know_status_and_look_alikes(rules, text):
    assert rules(text).cats == {CONCEPT: 0}


def answer(prompt):
    """A model that quotes one term, and sees through a brother only when it is shown his sentence alone."""
    note = prompt.rpartition("Summary: ")[2].partition("\nQuestion")[0]
    if "yes or no" in prompt:
        return "yes" if "handicap" in note and not note.startswith("Her brother") else "no"
    return "mental handicap" if "handicap" in note else "unanswerable"


def test_extract_then_classify_judges_the_sentence_of_the_quote(server):
    server.answer = answer
    LlmSettings(url=server.url, model="fake", only=True).apply(nlp := build(CONCEPT))
    doc = nlp("Unwell since 20. He has a mental handicap. Lives alone.")
    assert [span.text for span in doc.spans["sc"]] == ["mental handicap"]
    assert "Summary: He has a mental handicap.\n" in server.prompts[1]
    server.says("I would rather not say.")
    doc = nlp("Another summary.")
    assert (doc.cats, doc._.counts["dropped_quotes"]) == ({}, 1)


@pytest.fixture
def compare(run, tmp_path):
    (notes := tmp_path / "notes.csv").write_text(NOTES, encoding="utf-8")

    def columns(*options):
        result = run("llm", "disability", notes, "--labels", notes, "--out", tmp_path, "--overwrite", *options)
        assert result.exit_code == 0, result.output
        methods, people = (
            list(csv.DictReader((tmp_path / name).read_text(encoding="utf-8").splitlines()))
            for name in ("methods.csv", "phenotypes.csv")
        )
        return {row["method"]: row for row in methods}, {name: [row[name] for row in people] for name in people[0]}

    return columns


def test_every_method_and_prompt_is_compared_and_can_be_validated(compare, server, run, tmp_path):
    server.answer = answer
    methods, people = compare("--llm-url", server.url, "--llm-model", "fake")
    assert (people["keywords"], people["rules"]) == (list("1110"), list("1001"))
    for prompt in ("basic", "definitions", "examples"):
        assert (people[f"whole_note_{prompt}"], people[f"extract_classify_{prompt}"]) == (list("1100"), list("1000"))
    assert [methods["keywords"][name] for name in ("tp", "fp", "fn", "recall", "f1")] == ["1", "2", "1", "0.5", "0.4"]
    assert len(set(server.prompts)) == len(server.prompts) == 3 * (4 + 4 + 2)

    (tmp_path / "carriers.csv").write_text("patient_id,carrier\np1,1\np2,0\np3,0\np4,0\n", encoding="utf-8")
    run("genetics", "validate", tmp_path / "phenotypes.csv", tmp_path / "carriers.csv", "--out", tmp_path / "odds.csv")
    tested = csv.DictReader((tmp_path / "odds.csv").read_text(encoding="utf-8").splitlines())
    assert [row["phenotype"] for row in tested] == ["labels", *methods]


def test_passages_go_to_a_reviewer_and_the_decisions_come_back(compare, server, run, tmp_path):
    server.answer = answer
    model = ["--llm-url", server.url, "--llm-model", "fake"]
    extraction = ["--pipeline", CONCEPT, *model, "--llm-task", "extract", "--llm-prompt", "basic", "--llm-only"]
    extraction.append("--llm-insist")
    book, decisions = tmp_path / "review.xlsx", tmp_path / "decisions.jsonl"
    run("review", "export", tmp_path / "notes.csv", "--passages", "--format", "xlsx", "--out", book, *extraction)
    workbook = openpyxl.load_workbook(book)
    workbook["review"]["F3"] = "yes"
    workbook.save(book)
    assert run("review", "import", book, "--pipeline", CONCEPT, "--out", decisions).exit_code == 0

    methods, people = compare(*model, "--decisions", decisions, "--reviewed", "extract_basic")
    assert people["reviewed"] == ["1", "", "0", "0"]
    assert [methods["reviewed"][name] for name in ("words_to_review", "words_in_notes")] == ["5", "51"]
