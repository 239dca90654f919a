"""Output and options that once went wrong on Windows, on a full disk, or without a word."""

import csv
import json
import os
import signal
import stat
import tempfile
from contextlib import contextmanager
from datetime import UTC, date, datetime
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.io.readers import Source, read_notes
from es_psych_concepts.io.spreadsheets.reading import read_spreadsheet
from es_psych_concepts.vocabulary import load_vocabulary

SMALL = Path(__file__).parent / "gold" / "small_vocabulary"
posix_only = pytest.mark.skipif(os.name == "nt", reason="it needs POSIX permissions or limits")


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = "".join(f"{n},Ñ0{n},Tiene insomnio y temblor de reposo.\n" for n in range(1, 4))
    Path("notes.csv").write_text(f"note_id,patient_id,text\n{rows}", encoding="utf-8")

    def run(line, status=0, vocabulary=SMALL):
        result = CliRunner().invoke(main, [*line.split(), "--vocabulary", str(vocabulary)], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


def test_a_first_run_names_a_file_that_excel_opens_right(run):
    assert f"In Excel, open {Path('out/patients_excel.xlsx')}" in run("extract notes.csv --out out")
    rows = list(openpyxl.load_workbook("out/patients_excel.xlsx").active.values)
    assert rows[0][:3] == ("patient_id", "concept", "status") and ("Ñ01", "insomnia", "affirmed") in {
        r[:3] for r in rows
    }
    assert f"open {Path('all/patients.xlsx')}" in run("extract notes.csv --out all --format xlsx")


def test_a_long_run_says_at_its_start_how_to_get_workbooks(run, monkeypatch):
    monkeypatch.setattr("es_psych_concepts.workflows.extract.writing.MAX_NOTES_FOR_EXCEL", 2)
    printed = run("extract notes.csv --out out")
    assert printed.index("--format xlsx") < printed.index("Writing") and not list(Path("out").glob("*.xlsx"))


@posix_only
def test_no_table_is_moved_out_of_a_private_folder(run, monkeypatch, tmp_path):
    """On Windows, it would keep that folder's ACL."""
    modes, replace = set(), Path.replace

    def watched(path, target):
        modes.update(stat.S_IMODE(folder.stat().st_mode) for folder in path.parents[:-1])
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", watched)
    Path("out").mkdir()
    run("extract notes.csv --out out")
    assert modes == {stat.S_IMODE(Path("out").stat().st_mode)}


def test_a_parquet_time_zone_needs_no_database_of_arrows(tmp_path, monkeypatch):
    monkeypatch.setattr("pyarrow.compute.local_timestamp", None)
    moments = pyarrow.array([datetime(2023, 3, 1, 2, tzinfo=UTC)], pyarrow.timestamp("ns", "America/Bogota"))
    pyarrow.parquet.write_table(pyarrow.table({"date": moments, "text": ["Insomnio."]}), tmp_path / "notes.parquet")
    assert [note.date for note in read_notes(Source(tmp_path / "notes.parquet"))] == [date(2023, 2, 28)]


@contextmanager
def full_disk():
    import resource

    handler, limits = signal.signal(signal.SIGXFSZ, signal.SIG_IGN), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@posix_only
@pytest.mark.parametrize(("kind", "name"), [("xlsx", "a.xlsx"), ("prodigy", "a.jsonl"), ("label-studio", "a.json")])
def test_a_review_on_a_full_disk_is_an_error_and_leaves_nothing(run, monkeypatch, tmp_path, kind, name):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with full_disk():
        printed = run(f"review export notes.csv --format {kind} --out {name}", status=1)
    assert f"File too large: '{name}'" in printed and [path.name for path in tmp_path.iterdir()] == ["notes.csv"]


def test_prodigy_gets_a_hash_for_each_note_with_the_same_text(run):
    run("review export notes.csv --format prodigy --out a.jsonl")
    tasks = list(map(json.loads, Path("a.jsonl").read_bytes().splitlines()))
    assert [len({task[key] for task in tasks}) for key in ("text", "input", "_input_hash", "_task_hash")] == [
        1,
        3,
        3,
        3,
    ]
    assert all(0 <= task["_task_hash"] < 2**31 for task in tasks)


def test_a_mention_that_the_reviewer_crossed_out_is_not_read_as_right(run):
    run("review export notes.csv --format xlsx --out a.xlsx")
    book = openpyxl.load_workbook("a.xlsx")
    words = next(cell for cell in book["review"][3] if cell.value == "insomnio")
    words.font = openpyxl.styles.Font(strike=True)
    book.save("a.xlsx")
    assert "row 3: a cell is crossed out" in run("review import a.xlsx --out gold.jsonl", status=1)


@pytest.mark.parametrize("phrases", ["", "[insomnia]\ninsomnio\n"])
def test_a_vocabularys_regular_expressions_run_in_the_default_pipeline(run, phrases):
    Path("words/patterns").mkdir(parents=True)
    Path("words/vocabulary.json").write_text('{"language": "es"}')
    Path("words/concepts.tsv").write_text("id\ntremor\ninsomnia\n")
    Path("words/patterns/all.txt").write_text(phrases)
    Path("words/regex.txt").write_text("[tremor]\ntemblor(?:es)? de reposo\n")
    run("extract notes.csv --out out", vocabulary="words")
    with Path("out/mentions.csv").open(encoding="utf-8") as file:
        assert [row["concept"] for row in csv.DictReader(file)].count("tremor") == 3


@pytest.mark.parametrize("columns", ["concept,phrase,", "cue,meaning,", ""])
def test_a_rules_id_alone_switches_it_off(tmp_path, columns):
    words, blanks = load_vocabulary("psychiatry"), "," * columns.count(",")
    phrase, cue = words.phrases[3], words.cues[3]
    (tmp_path / "off.csv").write_text(f"{columns}rule,enabled\n{blanks}{phrase.id},no\n{blanks}{cue.id},NO\n")
    changed = read_spreadsheet(tmp_path / "off.csv", words)
    assert set(words.phrases) - set(changed.phrases) == {phrase}
    assert {each.id for each in words.cues} - {each.id for each in changed.cues} == {cue.id}


def test_an_id_that_no_rule_has_is_refused(run):
    Path("off.csv").write_text("rule,enabled\ninsomnia.000000,no\n")
    assert "no rule has the id 'insomnia.000000'" in run("explain insomnio", status=1, vocabulary="off.csv")
