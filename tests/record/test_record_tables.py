"""Event dates, scales and diagnoses in the tables that `extract` writes."""

import csv
from datetime import date

import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.workflows.plot.course import read_course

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


def test_scores_are_checked_and_an_earlier_one_is_marked(out):
    assert table(out, "scales", "note_id scale value historical value_flag") == [
        ("1", "phq9", "21.0", "0", ""),
        ("2", "phq9", "9.0", "0", ""),
        ("2", "phq9", "21.0", "1", ""),
        ("2", "mmse", "", "0", "out_of_range"),
        ("3", "ymrs", "28.0", "0", ""),
    ]


def test_every_diagnosis_has_a_row_and_the_main_one_is_in_the_details(out):
    assert table(out, "diagnoses", "note_id group code main historical family") == [
        ("1", "depressive", "F33.1", "1", "0", "0"),
        ("3", "psychotic", "", "0", "0", "1"),
        ("3", "depressive", "F33.1", "0", "1", "0"),
        ("3", "bipolar", "F31.8", "1", "0", "0"),
    ]
    assert table(out, "details", "age sex diagnosis")[::2] == [("34", "female", "depressive"), ("", "", "bipolar")]
    assert {"age", "sex", "diagnosis"}.isdisjoint((out / "notes.csv").read_text("utf-8").splitlines()[0].split(","))


def test_the_plot_has_a_panel_for_each_scale_with_a_score_of_a_known_day(out, tmp_path):
    assert read_course(out, "007", []).values == {
        "phq9": {date(2013, 6, 1): [21], date(2013, 9, 1): [9]},
        "ymrs": {date(2014, 2, 10): [28]},
    }
    assert "out_of_range: 1" in run("plot", out, "--out", tmp_path / "all.svg")
    run("plot", out / "scales.csv", "--concept", "PHQ 9", "--out", tmp_path / "one.svg")
    assert ["YMRS" in (tmp_path / name).read_text("utf-8") for name in ("all.svg", "one.svg")] == [True, False]
    assert "Write one of: phq9" in run("plot", out, "--concept", "insomnia", "--out", tmp_path / "no.svg", status=1)


def test_explain_tells_of_dates_scores_and_diagnoses():
    said = run("explain", "--date", "2024-05-02", "Ayer intento de suicidio con pastillas. PHQ-9: 41. Dx: F33.1")
    for part in ('2024-05-01 by "Ayer"', "method is poisoning", "41 is outside its range", "F33.1, the main one"):
        assert part in said


def test_a_site_adds_a_wording_or_a_scale_in_one_row(tmp_path):
    rows = "PHQ-9;test del ánimo;\nbipolar;locura circular;\npoisoning;campeón;\nciwa;ciwa [- ar];67\n"
    (words := tmp_path / "words.csv").write_text(f"Finding;Wording;Maximum\n{rows}", encoding="utf-8")
    run("vocabulary", "export", "--vocabulary", words, "--out", tmp_path / "all.xlsx")
    text = "Test del ánimo: 0. CIWA-Ar 18. Intento de suicidio con Campeón. Dx: locura circular."
    said = run("explain", "--vocabulary", tmp_path / "all.xlsx", text)
    for part in ("phq9: 0", "ciwa: 18", "method is poisoning", "diagnosis bipolar"):
        assert part in said


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("ciwa,ciwa,", "needs its maximum"),
        ("bipolar,locura,9", "is no scale"),
        ("ciwa,ciwa,mucho", "whole number"),
        ("phq9,(test,", "row 2"),
    ],
)
def test_a_wrong_row_of_findings_is_named(tmp_path, row, reason):
    (words := tmp_path / "words.csv").write_text(f"finding,wording,maximum\n{row}\n", encoding="utf-8")
    assert reason in run("vocabulary", "check", words, status=1)
