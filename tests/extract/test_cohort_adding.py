"""Which notes a cohort takes from an export, and what it says of them."""

import pytest

from es_psych_concepts.io.readers import Source
from es_psych_concepts.workflows.cohort.adding import add_notes
from es_psych_concepts.workflows.cohort.file import open_cohort
from es_psych_concepts.workflows.extract.extractor import Extractor
from es_psych_concepts.workflows.spec import PipelineSpec

TEXTS = ["Tiene insomnio.", "Niega ansiedad.", "Madre con insomnio. Ansiedad.", "Inicio sertralina 50 mg.", "Bien."]
# Later rows have earlier dates too, so that the second export changes which sentence is the copy.
ROWS = [f"n{n},p{n % 4},2023-{n * 5 % 12 + 1:02}-20,{TEXTS[n % 5]},{'FM'[n % 2]}" for n in range(40)]
HEADER = "note_id,patient_id,date,text,sexo"
FIRST = "1,ana,2023-01-20,Tiene insomnio.", "2,luis,2023-01-21,Niega ansiedad."


def texts(study):
    return study.query("SELECT note_id, patient_id, text FROM texts ORDER BY note")


@pytest.mark.parametrize("reading", [(), ("--id-column", "none")])
def test_overlapping_exports_give_the_tables_of_one(study, reading):
    study.pipeline = study.pipeline if reading else "psychiatry"
    starts = study.notes.with_name("starts.csv")
    starts.write_text("patient_id,index_date\np0,2023-03-01\np1,2023-06-01\n")
    study.add(*ROWS[:25], header=HEADER, options=reading)
    said = study.add(*ROWS[15:], header=HEADER, options=reading)
    assert "New notes: 15; changed: 0; unchanged: 10." in said and "Notes run now: 15." in said
    study.export(*ROWS, header=HEADER)
    for options in (
        ("--omop", "--keep-column", "SEXO", "--period", "quarter"),
        ("--min-dates", "3", "--exclude-copied", "--since", "2023-02-01", "--index-dates", starts),
        (),
    ):
        assert study.tables(*options) == study.extracted(*reading, *options)


def test_a_changed_note_replaces_its_findings_and_the_change_is_told(study):
    study.add(*FIRST)
    said = study.add("1,ana,2023-01-20,Tiene ansiedad.", FIRST[1], "3,eva,2023-02-20,Ansiedad.")
    assert "New notes: 1; changed: 1; unchanged: 1." in said
    assert "Lost insomnia: ana\nLost sleep: ana\nGained anxiety: ana, eva\n" in said
    assert study.tables() == study.extracted()
    assert "No patient gained or lost" in study.add() and b"Tiene insomnio" not in study.file.read_bytes()
    study.tables("--changes")
    assert study.table("changes", "run", "patient_id", "concept", "change") == [
        ("2", "ana", "anxiety", "gained"),
        ("2", "ana", "insomnia", "lost"),
        ("2", "ana", "sleep", "lost"),
        ("2", "eva", "anxiety", "gained"),
    ]


def test_a_damaged_export_does_not_replace_a_whole_note_but_a_mended_one_does(study):
    study.add(FIRST[0], "2,luis,2023-01-21,(CLOB)", status=3)
    said = study.add("1,ana,2023-01-20,(CLOB)", FIRST[1])
    assert "keeps as it had it: 1." in said
    assert texts(study) == [("1", "ana", "Tiene insomnio."), ("2", "luis", "Niega ansiedad.")]


def test_an_id_of_another_patient_is_a_conflict_until_she_chooses(study):
    study.add(*FIRST)
    before = study.tables()
    said = study.add("3,eva,2023-02-19,Bien.", "1,eva,2023-02-20,Ansiedad.", status=1)
    assert "conflict" in said and "note 1 in row 3" in said and "Ansiedad" not in said
    assert study.tables() == before
    study.add(options=["--duplicate-ids", "first"])
    study.tables()
    assert study.table("problems", "note_id", "outcome") == [("1#2", "skipped")]
    assert ("eva", "") in study.table("patients_wide", "patient_id", "anxiety")
    for _ in range(2):
        study.add(options=["--duplicate-ids", "number"])
    study.tables()
    assert study.table("notes", "note_id", "anxiety") == [("1", "0"), ("2", "0"), ("3", "0"), ("1#2", "1")]


def test_numbered_repeats_never_replace_each_other(study):
    visit = ["7,ana,2023-01-20,Insomnio.", "7,ana,2023-01-21,Ansiedad.", "7,ana,2023-01-22,Bien."]
    study.add(*visit[:2], options=["--duplicate-ids", "number"])
    study.add(*visit[1:], options=["--duplicate-ids", "number"])
    assert texts(study) == [("7", "ana", "Insomnio."), ("7#2", "ana", "Ansiedad."), ("7#3", "ana", "Bien.")]


def test_notes_without_ids_are_known_by_their_content(study):
    header, same = "patient_id,date,text", "ana,2023-01-20,Sin cambios."
    study.add(same, same, "luis,2023-01-21,Insomnio.", header=header)
    said = study.add("eva,2023-02-20,Ansiedad.", same, same, same, header=header)
    assert "New notes: 2; changed: 0; unchanged: 2." in said
    assert [row[:2] for row in texts(study)] == [("1", "ana"), ("2", "ana"), ("3", "luis"), ("4", "eva"), ("5", "ana")]


def test_exports_with_and_without_ids_may_overlap(study):
    bare = [row.partition(",")[2] for row in FIRST]
    study.add(bare[0], header="patient_id,date,text")
    assert "New notes: 1; changed: 0; unchanged: 1." in study.add(f"a,{bare[0]}", f"b,{bare[1]}")
    assert "New notes: 0; changed: 0; unchanged: 2." in study.add(*bare, header="patient_id,date,text")
    assert "New notes: 1; changed: 1;" in study.add("a,ana,2023-01-20,Bien.", f"c,{bare[1]}")
    assert [row[::2] for row in texts(study)] == [("1", "Bien."), ("b", "Niega ansiedad."), ("c", "Niega ansiedad.")]


def test_a_file_of_the_same_name_is_the_same_note_only_in_the_same_folder(study, tmp_path):
    for folder, text in [
        ("enero", "Insomnio."),
        ("febrero", "Bien."),
        ("febrero", "Ansiedad."),
        ("marzo", "Insomnio."),
    ]:
        (tmp_path / folder).mkdir(exist_ok=True)
        (tmp_path / folder / "nota1.txt").write_text(text)
        study.cohort("add", tmp_path / folder, *study.finding)
    assert texts(study) == [("nota1", None, "Insomnio."), ("nota1#2", None, "Ansiedad.")]


def test_a_cohort_inside_the_folder_of_notes_is_not_read_as_one(study, tmp_path):
    study.file = tmp_path / "notas" / "study.sqlite"
    study.file.parent.mkdir()
    study.file.with_name("a.txt").write_text("Insomnio.")
    for _ in range(2):
        study.cohort("add", study.file.parent, *study.finding)
    assert texts(study) == [("a", None, "Insomnio.")]


def test_ids_that_lost_their_zeros_do_not_double_the_cohort(study):
    study.add("01,007,2023-01-20,Insomnio.", "02,007,2023-01-21,Bien.")
    rows = "1,7,2023-01-20,Insomnio.", "2,7,2023-01-21,Ansiedad.", "3,7,2023-02-20,Bien."
    assert "--patient-ids merge" in study.add(*rows, status=1)
    study.add(options=["--patient-ids", "merge"])
    assert texts(study) == [("01", "007", "Insomnio."), ("02", "007", "Ansiedad."), ("3", "007", "Bien.")]


def test_an_export_without_the_cohorts_date_column_is_refused(study):
    study.add(*FIRST)
    assert "--date-column" in study.add("1,ana,Tiene insomnio.", header="note_id,patient_id,text", status=1)


def test_other_columns_are_updated_without_running_the_note(study):
    study.add(f"{FIRST[0]},F,F32", header=f"{HEADER},cie10", options=["--keep-column", "sexo"])
    assert "Notes run now: 0." in study.add(f"{FIRST[0]},Mujer", header=HEADER)
    study.tables()
    assert study.table("details", "sexo") == [("Mujer",)] and "cie10" not in (study.out / "details.csv").read_text()
    study.tables("--keep-column", "cie10")
    assert study.table("details", "cie10") == [("F32",)]
    assert "sexo, cie10" in study.cohort("tables", "--out", study.out, "--keep-column", "edad", status=1)


def test_titled_columns_stay_sections_when_the_findings_are_made_anew(study):
    study.export("1,ana,Insomnio.,Ansiedad.", header="note_id,patient_id,antecedentes familiares,examen mental")
    reading = ["--text-column", "antecedentes familiares", "--text-column", "examen mental"]
    study.add(options=reading)
    assert study.tables() == study.extracted(*reading)
    assert study.table("mentions", "concept", "family") == [("insomnia", "1"), ("anxiety", "0")]


def test_a_new_vocabulary_makes_all_findings_anew_and_is_remembered(study):
    study.add(*FIRST, "3,eva,2023-01-22,Anda desvelada.")
    study.query("CREATE TABLE remarks AS SELECT 0 AS note")
    (study.words / "patterns" / "more.txt").write_text("[insomnia]\ndesvelada\n")
    study.export("4,eva,2023-02-20,Bien.")
    said = study.cohort("add", study.notes)
    assert "the vocabulary changed" in said and "Notes run now: 4." in said and "Gained insomnia: eva\n" in said
    study.export(*FIRST, "3,eva,2023-01-22,Anda desvelada.", "4,eva,2023-02-20,Bien.")
    assert study.tables() == study.extracted() and study.query("SELECT * FROM remarks") == [(0,)]
    moved = study.words.rename(study.out / study.words.name)
    assert "no longer there" in study.cohort("update", status=1)
    study.tables()
    assert "Notes run now: 0." in study.cohort("update", "--vocabulary", moved)


def test_a_new_release_reads_the_old_findings_and_then_makes_them_anew(study, monkeypatch):
    study.add(*FIRST)
    for module in ("extract.identity", "cohort.tables"):
        monkeypatch.setattr(f"es_psych_concepts.workflows.{module}.__version__", "9.0")
    study.tables("--omop")
    assert "cohort update" in study.run["notices"][0] and "9.0" not in study.table("note_nlp", "nlp_system")[0][0]
    said = study.cohort("update")
    assert "the installed versions changed" in said and "Notes run now: 2." in said


def test_findings_with_other_columns_are_made_anew_before_any_table(study):
    study.add(*FIRST)
    study.query("ALTER TABLE mentions DROP COLUMN section")
    study.query("UPDATE about SET value = json_remove(value, '$.mentions[7]') WHERE name = 'findings'")
    assert "cohort update" in study.cohort("tables", "--out", study.out, status=1)
    study.cohort("update")
    assert study.tables() == study.extracted()


def test_a_note_on_which_the_pipeline_failed_is_tried_again(study, monkeypatch):
    judge = Extractor._judge

    def fail_on_the_first(self, notes):
        results = judge(self, notes)
        results[0] = type(results[0]).of(notes[0], "the server was down")
        return results

    with monkeypatch.context() as patch:
        patch.setattr(Extractor, "_judge", fail_on_the_first)
        assert "the server was down" in study.add(*FIRST, status=3)
    study.tables(status=3)
    assert study.table("patients_wide", "insomnia") == [("",), ("not_mentioned",)]
    assert "Notes run now: 1." in study.cohort("update")
    assert study.tables() == study.extracted()


def test_python_gets_progress_and_the_notes_text(study):
    study.export(*FIRST)
    calls, pipeline = [], PipelineSpec(str(study.pipeline), str(study.words))
    report = add_notes(study.file, Source(study.notes), pipeline, progress=lambda *call: calls.append(call))
    assert calls == [("reading", 2, 2), ("notes", 2, 2), ("patients", 2, 2)] and report.patients == 2
    with open_cohort(study.file) as cohort:
        ((number, result),) = cohort.results("mentions", which="WHERE patient_id = ?", values=["luis"])
        (mention,) = result.mentions
        assert cohort.note(number).text[mention.start : mention.end] == "ansiedad"
