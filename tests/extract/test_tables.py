import csv

import pytest
from click.testing import CliRunner
from spacy.language import Language
from spacy.tokens import Doc, Span

from es_psych_concepts.cli import main
from es_psych_concepts.core.paths import ASSETS, CONFIGS

TOO_LONG = "a" * 2_000_001


def test_the_example_notes_with_the_default_pipeline(tmp_path):
    result = CliRunner().invoke(main, ["extract", str(ASSETS / "examples" / "notes.xlsx"), "--out", str(tmp_path)])
    assert result.exit_code == 0, result.output
    with (tmp_path / "patients_wide.csv").open(encoding="utf-8") as file:
        statuses = {row["patient_id"]: row["suicidal_ideation"] for row in csv.DictReader(file)}
    assert [statuses[patient] for patient in ("001", "002", "003", "008")] == [
        "affirmed",
        "denied",
        "other",
        "not_mentioned",
    ]


def test_a_mention_carries_its_evidence(project):
    text = "😀 Llega.\r\nExamen mental: niega insomnio. Fin."
    project.write(["007", "16/01/2023", text])
    project.extract()
    columns = "patient_id", "date", "start", "end", "negated", "family", "sentence", "section"
    start = text.index("insomnio")
    assert project.table("mentions", *columns) == [
        ("007", "2023-01-16", str(start), str(start + 8), "1", "0", "Examen mental: niega insomnio.", "mental_exam")
    ]
    ((rule, cues),) = project.table("mentions", "rule", "cues")
    assert rule.startswith("insomnia.") and cues.startswith("negated: niega (negated.")
    tables = "concepts details dictionary mentions notes patients patients_wide prevalence problems"
    assert {f"{table}.csv" for table in tables.split()} | {"run.json"} <= set(project.files)
    assert "insomnio" not in str(project.run)


@pytest.mark.parametrize(("task", "cell"), [("affirmed", "0"), ("mentioned", "1")])
def test_notes_follow_the_task_and_are_empty_where_not_judged(project, task, cell):
    project.write(["p", "", "Insomnio. Niega ansiedad."], ["p", "", TOO_LONG], ["p", "", " "])
    assert "failed: row 3 (note n2): it has 2,000,001 characters" in project.extract("--task", task, status=3)
    assert project.table("notes", "note_id", "sleep", "insomnia", "anxiety") == [
        ("n1", "1", "1", cell),
        ("n2", "", "", ""),
        ("n3", "", "", ""),
    ]
    assert [project.run[key] for key in ("rows_read", "processed", "failed", "skipped")] == [3, 1, 1, 1]
    assert {("row 3", "n2", "failed"), ("row 4", "n3", "skipped")} < set(
        project.table("problems", "place", "note_id", "outcome")
    )


def test_a_patients_status(project):
    project.write(
        ["NA", "2023-03-20", "Tiene insomnio."],
        ["NA", "2023-01-20", "Con insomnio. Sigue con insomnio."],
        ["NA", "2023-01-20", "Refiere insomnio."],
        ["NA", "2023-04-20", "Niega insomnio. Niega ansiedad. Posible ansiedad."],
        ["1e5", "2023-01-20", "Madre sin ansiedad."],
        ["100000", "2023-01-20", "Sin novedad."],
    )
    project.extract()
    columns = "patient_id", "concept", "status", "affirmed_notes", "affirmed_dates", "first_date", "last_date"
    assert project.table("patients", *columns, "evidence_note_id") == [
        ("1e5", "anxiety", "other", "0", "0", "", "", "n5"),
        ("NA", "anxiety", "denied", "0", "0", "", "", "n4"),
        ("NA", "insomnia", "affirmed", "3", "2", "2023-01-20", "2023-03-20", "n2"),
        ("NA", "sleep", "affirmed", "3", "2", "2023-01-20", "2023-03-20", "n2"),
    ]
    assert project.table("patients_wide", "patient_id", "notes", "insomnia", "anxiety") == [
        ("100000", "1", "not_mentioned", "not_mentioned"),
        ("1e5", "1", "not_mentioned", "other"),
        ("NA", "4", "affirmed", "denied"),
    ]


def test_what_is_unknown_is_never_absent(project):
    project.write(
        ["failed", "2023-01-20", "Insomnio."],
        ["failed", "2023-01-21", TOO_LONG],
        ["empty", "2023-01-20", ""],
        ["undated", "", "Insomnio."],
        ["", "2023-01-20", "Ansiedad."],
    )
    columns = "patient_id", "failed_notes", "undated_notes", "insomnia", "anxiety"
    project.extract(status=3)
    assert project.table("patients_wide", *columns) == [
        ("empty", "0", "0", "", ""),
        ("failed", "1", "0", "affirmed", ""),
        ("undated", "0", "1", "affirmed", "not_mentioned"),
    ]
    assert ("n5", "warning") in project.table("problems", "note_id", "outcome")
    project.extract("--until", "2023-01-20", "--overwrite", status=3)
    assert project.table("patients_wide", *columns)[1:] == [
        ("failed", "0", "0", "affirmed", "not_mentioned"),
        ("undated", "0", "1", "", ""),
    ]


@pytest.mark.parametrize(
    ("options", "insomnia", "anxiety"),
    [
        (["--min-dates", "2"], "affirmed", "other"),
        (["--min-dates", "2", "--exclude-copied"], "other", "other"),
        (["--exclude-historical"], "affirmed", "other"),
        (["--since", "2023-03-20"], "denied", "not_mentioned"),
    ],
)
def test_criteria(project, options, insomnia, anxiety):
    project.write(
        ["p", "2023-01-20", "Antecedente de ansiedad. Tiene insomnio."],
        ["p", "2023-02-20", "Tiene insomnio."],
        ["p", "2023-03-20", "Niega insomnio."],
    )
    project.extract(*options)
    assert project.table("patients_wide", "insomnia", "anxiety") == [(insomnia, anxiety)]


def test_a_copy_is_marked_by_date_and_within_a_patient(project):
    sentence = "Tiene insomnio desde la mudanza."
    project.write(
        ["p", "2023-03-20", f"Control. {sentence.upper()}"],
        ["p", "2023-01-20", f"{sentence} {sentence}"],
        ["p", "", sentence],
        ["q", "2023-04-20", sentence],
        ["", "2023-04-20", sentence],
    )
    project.extract()
    assert project.table("mentions", "copied", "copied_from") == [("1", "n2"), *[("0", "")] * 4, ("", "")]


def test_a_sentence_without_end_is_cut_around_each_mention(project):
    project.write(["p", "", ("palabra " * 500 + "insomnio ") * 3])
    project.extract()
    assert [
        len(sentence) <= 808 and "insomnio" in sentence for (sentence,) in project.table("mentions", "sentence")
    ] == [True] * 3


def test_without_patients_there_is_no_table_by_patient(project):
    project.write(["p", "", "Insomnio."])
    assert "--patient-column" in project.extract("--patient-column", "none", "--format", "xlsx")
    assert "mentions.xlsx" in project.files and not [name for name in project.files if name.startswith(("pat", "prev"))]
    assert "patient column" in project.extract("--patient-column", "none", "--min-dates", "2", status=1)


@Language.factory("test_engine")
class Engine:
    """Uses all that docs/development/README.md offers an engine."""

    mention_columns = {"test_score": float}
    note_columns = {"test_size": int}

    def __init__(self, nlp, name):
        Span.set_extension("test_score", default=-0.5, force=True)
        Doc.set_extension("test_size", getter=len, force=True)

    def __call__(self, doc):
        doc._.counts = {"requests": 2}
        doc._.failures = ("no answer",) if "mudo" in doc.text else ()
        doc._.note_labels = ("insomnia",) if "vela" in doc.text else ()
        if "secreto" in doc.text:
            raise KeyError(doc.text)
        return doc


def test_any_engine_is_served(project, tmp_path):
    config = (CONFIGS / "psychiatry.cfg").read_text(encoding="utf-8").replace('"merge",', '"merge", "test",', 1)
    (tmp_path / "test.cfg").write_text(f'{config}\n[components.test]\nfactory = "test_engine"\n', encoding="utf-8")
    project.write(["p", "", "vela y ansiedad"], ["p", "", "mudo, ansiedad"], ["p", "", "secreto"])
    output = project.extract("--pipeline", tmp_path / "test.cfg", status=3)
    assert project.table("notes", "sleep", "anxiety", "test_size") == [("1", "1", "3"), ("", "", ""), ("", "", "")]
    assert project.table("mentions", "note_id", "test_score") == [("n1", "-0.5")]
    assert ("sleep", "affirmed", "2") in project.table("patients", "concept", "status", "failed_notes")
    reasons = [reason for outcome, reason in project.table("problems", "outcome", "reason") if outcome == "failed"]
    assert reasons == ["no answer", "the pipeline raised KeyError"] and "secreto" not in output
    assert project.run["counts"] == {"requests": 4}
