from datetime import date

import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.workflows.plot.course import read_course

NOTES = """note_id,patient_id,date,text
1,007,2021-06-01,"ALSFRS-R was 42 on 3/4/2021. ALSFRS-R 38/48 today. FVC 72% upright and 60% supine."
2,007,2021-09-01,"ALSFRS-R 58/48. Previous FVC 80%. His brother has an FVC of 40%."
3,008,2021-09-01,Takes riluzole.
4,009,2022-02-01,ALSFRS-R on 11/4 was 38. ALSFRS-R in January was 36.
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("course")
    (folder / "notes.csv").write_text(NOTES, encoding="utf-8")
    arguments = [str(folder / "notes.csv"), "--pipeline", "als", "--out", str(folder / "out")]
    assert CliRunner().invoke(main, ["extract", *arguments, "--date-order", "mdy"]).exit_code == 0
    return folder / "out"


def test_only_the_patients_own_dated_values_are_plotted(results):
    course = read_course(results, "007", ["alsfrs_r_total", "fvc_percent"])
    assert course.values == {
        "alsfrs_r_total": {date(2021, 3, 4): [42], date(2021, 6, 1): [38]},
        "fvc_percent": {date(2021, 6, 1): [72, 60]},
    }
    assert sorted(course.left_out.values()) == [1, 1, 1]


def test_a_date_with_no_year_is_the_last_such_before_the_note(results):
    course = read_course(results, "009", ["alsfrs_r_total"])
    assert course.values == {"alsfrs_r_total": {date(2021, 11, 4): [38], date(2022, 1, 15): [36]}}


def test_the_plot_is_written(results, tmp_path):
    result = CliRunner().invoke(main, ["plot", str(results), "--patient", "007", "--out", str(tmp_path / "p.svg")])
    assert result.exit_code == 0 and "flagged out_of_range: 1" in result.output
    assert "ALSFRS-R total score" in (tmp_path / "p.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ([], "several patients"),
        (["--patient", "7"], "no mention for the patient '7'"),
        (["--patient", "008"], "no dated value"),
        (["--patient", "007", "--concept", "wheelchair"], "no number"),
    ],
)
def test_nothing_to_plot_gets_a_message(results, tmp_path, options, reason):
    result = CliRunner().invoke(main, ["plot", str(results), "--out", str(tmp_path / "p.png"), *options])
    assert result.exit_code == 1 and reason in result.output and not (tmp_path / "p.png").exists()
