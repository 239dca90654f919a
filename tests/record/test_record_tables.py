"""Event dates, scales and diagnoses in the tables that `extract` writes."""

import csv

import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main

NOTES = """note_id,patient_id,date,text
1,007,2013-06-01,"Mujer de 34 años. Intento de suicidio en 2004, saltó de un puente. Insomnio. PHQ-9: 21. IDx: F331"
2,007,2013-09-01,"Insomnio desde agosto. Antecedente de intento suicida hace 2 años. PHQ-9: 9 (previo 21). MMSE 45/30."
3,007,2014-02-10,"Madre con esquizofrenia. Niega autolesiones. YMRS 28. Se cambia dx de F33.1 a F31.8."
4,008,,Anoche hizo un intento de suicidio con pastillas. Su padre tuvo insomnio en 1999.
"""


def run(*arguments, status=0):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("record")
    (folder / "notes.csv").write_text(NOTES, encoding="utf-8")
    run("extract", folder / "notes.csv", "--out", folder / "out")
    return folder / "out"


def table(out, name, columns, **wanted):
    with (out / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if wanted.items() <= row.items()]
    return [tuple(row[column] for column in columns.split()) for row in rows]


def test_mentions_are_dated_from_the_notes_date_if_it_has_one(out):
    assert table(out, "mentions", "note_id event_date method", concept="suicide_attempt") == [
        ("1", "2004", "jumping"),
        ("2", "2011", ""),
        ("4", "", "poisoning"),
    ]


@pytest.mark.parametrize(
    ("patient", "concept", "expected"),
    [
        ("007", "suicide_attempt", ("2004", "1")),
        ("007", "insomnia", ("", "0")),  # June's note shows that August's insomnia was not the first
        ("007", "self_harm", ("", "")),
        ("008", "insomnia", ("", "")),
    ],
)
def test_a_patients_first_event_and_whether_it_is_only_history(out, patient, concept, expected):
    assert table(out, "patients", "first_event_date history_only", patient_id=patient, concept=concept) == [expected]
