import csv
import subprocess
from dataclasses import replace

import openpyxl
import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.io.spreadsheets.export import write_spreadsheet
from es_psych_concepts.io.spreadsheets.reading import read_spreadsheet
from es_psych_concepts.vocabulary import Phrase, load_vocabulary
from es_psych_concepts.workflows.spec import PipelineSpec

SMALL = replace(
    load_vocabulary("psychiatry"), phrases=(Phrase("insomnia", "insomnio"), Phrase("anhedonia", "anhedonia"))
)


def run(*arguments):
    return CliRunner().invoke(main, ["vocabulary", *map(str, arguments)], catch_exceptions=False)


def edited(path, **additions):
    write_spreadsheet(SMALL, path)
    book = openpyxl.load_workbook(path)
    for title, rows in additions.items():
        for row in rows:
            book[title].append(row)
    book.save(path)
    return book


@pytest.mark.parametrize("name", sorted(path.parent.name for path in ASSETS.glob("*/vocabulary.json")))
def test_an_export_reads_back_unchanged(tmp_path, name):
    vocabulary = load_vocabulary(name)
    write_spreadsheet(vocabulary, tmp_path / "words.xlsx")
    assert read_spreadsheet(tmp_path / "words.xlsx", vocabulary).to_dict() == vocabulary.to_dict()


@pytest.mark.real
def test_an_export_survives_libreoffice(tmp_path):
    assert run("export", "--out", tmp_path / "words.xlsx").exit_code == 0
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    subprocess.run([*office, "--convert-to", "xlsx", "--outdir", "saved", "words.xlsx"], cwd=tmp_path, check=True)
    assert run("check", tmp_path / "saved" / "words.xlsx").output == "No mistakes.\n"


def test_edits_reach_the_pipeline(tmp_path):
    path = tmp_path / "words.xlsx"
    book = edited(
        path,
        Concepts=[["Nerves_attack", "ataque de nervios", "anxiety", "anxiety_symptoms"]],
        Phrases=[[" Ataque de Nervios", "patatús "], ["insomnia", "insomnio de altura", "Exclusion", "Sí"]],
        Cues=[["ni por asomo", "Negated"]],
    )
    book["Phrases"]["D3"] = "NO"
    book.save(path)
    doc = PipelineSpec(vocabulary=str(path)).open()("Patatus. Anhedonia. Insomnio de altura. Ni por asomo insomnio.")
    assert [(span.label_, span._.is_negated) for span in doc.spans["sc"]] == [
        ("nerves_attack", False),
        ("insomnia", True),
    ]
    assert doc.cats["anxiety_symptoms"] == 1


def test_every_mistake_is_reported_by_row(tmp_path):
    path = tmp_path / "words.xlsx"
    book = edited(
        path,
        Phrases=[
            ["insomia", "a"],
            ["insomnia", "(a | b"],
            ["insomnia", "a", "", "quizá"],
            ["insomnia", "a\nb"],
            ["", "a"],
        ],
        Cues=[["jamás de los jamases", "nunca"]],
        Concepts=[["con espacio"], ["orphan", "", "", "nobody"], ["lonely"], ["insomnia"]],
    )
    with pytest.raises(UserError) as error:
        read_spreadsheet(path, SMALL)
    cues, concepts = book["Cues"].max_row, book["Concepts"].max_row
    mistakes = dict(line.strip().split(": ", 1) for line in str(error.value).splitlines()[1:])
    expected = {
        "Phrases, row 4": "did you mean 'insomnia'",
        "Phrases, row 5": "brackets",
        "Phrases, row 6": "yes or no",
        "Phrases, row 7": "several lines",
        "Phrases, row 8": "concept is empty",
        f"Cues, row {cues}": "negated, uncertain",
        f"Concepts, row {concepts - 3}": "plain letters",
        f"Concepts, row {concepts - 2}": "parent",
        f"Concepts, row {concepts - 1}": "no phrase",
        f"Concepts, row {concepts}": "already in",
    }
    assert mistakes.keys() == expected.keys()
    assert [place for place, words in expected.items() if words not in mistakes[place]] == []


def test_a_plain_table_holds_changes(tmp_path):
    path = tmp_path / "ours.csv"
    path.write_bytes(
        "Mis palabras\nCONCEPT;Phrase;Enabled\ninsomnia;desvelón;\nanhedonia;anhedonia;no\n".encode("cp1252")
    )
    assert [phrase.text for phrase in read_spreadsheet(path, SMALL).phrases] == ["insomnio", "desvelón"]
    path.write_text("concept,phrase,enabled\ninsomnia,insonio,no\n")
    with pytest.raises(UserError, match="row 2: no rule has this wording"):
        read_spreadsheet(path, SMALL)


def test_an_export_belongs_to_its_vocabulary_and_is_not_overwritten(tmp_path):
    write_spreadsheet(SMALL, tmp_path / "words.xlsx")
    with pytest.raises(UserError, match="--pipeline"):
        read_spreadsheet(tmp_path / "words.xlsx", replace(SMALL, name="als"))
    assert "exists already" in run("export", "--out", tmp_path / "words.xlsx").output


def test_diff_lists_what_changes(tmp_path):
    edited(tmp_path / "old.xlsx")
    edited(
        tmp_path / "new.xlsx",
        Phrases=[["insomnia", "ojiabierto"], ["anhedonia", "anhedonia musical", "exclusion"]],
        Cues=[["nanay de", "negated"]],
    )
    (tmp_path / "notes.csv").write_text("text\nOjiabierto.\nAnhedonia musical.\nNanay de insomnio.\nInsomnio.\n")
    versions = ["--vocabulary", tmp_path / "new.xlsx", "--against", tmp_path / "old.xlsx"]
    output = run("diff", tmp_path / "notes.csv", *versions, "--out", tmp_path / "changes.csv").output
    with (tmp_path / "changes.csv").open(encoding="utf-8") as file:
        changes = [(row["note_id"], row["change"], row["before"], row["after"]) for row in csv.DictReader(file)]
    assert changes == [
        ("1", "added", "", "affirmed"),
        ("2", "removed", "affirmed", ""),
        ("3", "status", "affirmed", "negated"),
    ]
    assert "insomnia 1 0 1 1 1" in " ".join(output.split())
