"""The file stays whole and private, whatever happens to a run."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from es_psych_concepts.workflows.cohort import file, tables
from es_psych_concepts.workflows.extract.store import Store
from es_psych_concepts.workflows.extract.writing import Writer

TEXTS = ["Tiene insomnio.", "Niega ansiedad.", "Madre con insomnio. Ansiedad.", "Sin novedad."]
# It dies with no chance to tidy up, at the given stage of its work.
KILLED = """
import os, signal, sys
from pathlib import Path
from es_psych_concepts.io.readers import Source
from es_psych_concepts.workflows.cohort.adding import add_notes

def die(stage, done, total):
    if stage == sys.argv[3]:
        os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))

add_notes(Path(sys.argv[1]), Source(Path(sys.argv[2])), progress=die)
"""


def rows(count):
    return [f"n{n},p{n % 7},2023-01-{n % 28 + 1:02},{TEXTS[n % 4]}" for n in range(count)]


@pytest.mark.parametrize(
    "stage", [pytest.param(each, marks=pytest.mark.real) for each in ("reading", "patients")] + ["notes"]
)
def test_a_killed_add_goes_on_to_the_same_tables(study, stage):
    study.add(*rows(2))
    before = study.tables()
    study.export(*rows(600))
    assert subprocess.run([sys.executable, "-c", KILLED, study.file, study.notes, stage]).returncode not in (0, 1)
    if stage == "reading":
        assert study.tables() == before
    else:
        assert "was stopped" in study.cohort("tables", "--out", study.out, "--overwrite", status=1)
    assert study.query("PRAGMA integrity_check") == [("ok",)]
    said = study.add()
    assert f"Notes run now: {({'reading': 598, 'notes': 590, 'patients': 0})[stage]}." in said
    assert "Gained insomnia: p1, p2, p3, p4, p5 and 1 more" in said
    assert study.tables() == study.extracted()


def test_a_stopped_change_of_vocabulary_mixes_nothing(study, monkeypatch):
    study.add(*rows(40))
    (study.words / "patterns" / "all.txt").write_text("[insomnia]\ninsomnio\n[anxiety]\nangustia\n")

    def add_and_stop(self, found, add=Store.add):
        add(self, found)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Store, "add", add_and_stop)
        study.cohort("update", status=130)
    assert "was stopped" in study.cohort("tables", "--out", study.out, status=1)
    assert "Lost anxiety: p0" in study.cohort("update")
    assert study.tables() == study.extracted()


@pytest.mark.real
@pytest.mark.parametrize("room", [50_000, 800_000])
def test_a_full_disk_leaves_the_file_whole(study, room):
    import resource

    study.add(*rows(2))
    study.export(*rows(2000))
    limit = study.file.stat().st_size + room
    done = subprocess.run(
        [sys.executable, "-m", "es_psych_concepts", "cohort", "add", study.file, study.notes],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "full?" in done.stderr and "Traceback" not in done.stderr
    assert study.query("PRAGMA integrity_check") == [("ok",)]
    assert ("New notes: 1,998" in study.add()) == (room == 50_000)
    assert study.tables() == study.extracted()


@pytest.mark.real
@pytest.mark.parametrize("helpers_fail", [False, True])
def test_further_processes_write_the_same_tables(study, monkeypatch, helpers_fail):
    study.add(*rows(50))
    alone, here, write = study.tables("--min-dates", "2"), [], Writer.write
    monkeypatch.setattr(tables, "_ROWS_TO_SHARE", 1)
    monkeypatch.setattr(tables, "cpu_count", lambda: 2)
    monkeypatch.setattr(Writer, "write", lambda *args: here.append(args[2].name) or write(*args))
    if helpers_fail:
        monkeypatch.setattr(tables, "_write_one", divmod)
    assert study.tables("--min-dates", "2") == alone and ("mentions.csv" in here) == helpers_fail


def test_a_second_writer_is_refused(study, monkeypatch):
    monkeypatch.setattr(file, "WAIT_SECONDS", 0.05)
    study.add(*rows(2))
    with file.open_cohort(study.file, alone=True):
        assert "Another command" in study.add(*rows(3), status=1)
        assert "Another command" in study.cohort("remove", "p0", status=1)
    assert study.query("SELECT count(*) FROM texts") == [(2,)]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such modes")
def test_only_its_owner_can_read_it(study):
    study.add(*rows(2))
    assert study.file.stat().st_mode & 0o777 == 0o600
    assert [path.name for path in study.file.parent.glob("study*")] == ["study.sqlite"]


def test_a_newer_format_is_refused_and_left_alone(study):
    study.add(*rows(2))
    study.query("PRAGMA user_version = 99")
    before = study.file.read_bytes()
    for command in (["add", study.notes], ["tables", "--out", study.out], ["remove", "p0"]):
        assert "newer release" in study.cohort(*command, status=1)
    assert study.file.read_bytes() == before


@pytest.mark.parametrize("kind", ["export", "database"])
def test_another_kind_of_file_is_left_alone(study, kind):
    study.export(*rows(9))
    if kind == "export":
        study.file.write_bytes(study.notes.read_bytes())
    else:
        study.query("CREATE TABLE notes (text)")
    before = study.file.read_bytes()
    assert "not a cohort file" in study.add(status=1) and study.file.read_bytes() == before


def test_no_file_is_left_by_a_mistake(study):
    assert "no cohort file" in study.cohort("tables", "--out", study.out, status=1)
    assert "duplicate" in study.add("1,ana,2023-01-20,Bien.", "1,eva,2023-01-20,Mal.", status=1)
    assert not study.file.exists() and not study.out.exists()


def test_tables_replace_others_only_when_asked(study):
    study.add(*rows(2))
    study.tables()
    study.cohort("tables", "--out", study.out)
    study.add(*rows(3))
    assert "--overwrite" in study.cohort("tables", "--out", study.out, status=1)


def test_a_removed_patient_leaves_nothing_and_does_not_come_back(study):
    header = "note_id,patient_id,date,text,nombre"
    theirs = [
        f"zq{n},00981,2023-01-20,Ansiedad por el zorzal {n}.{' El zorzal canta.' * n * 9},Zoila" for n in range(60)
    ]
    others = [f"{row},Otro" for row in rows(60)]
    study.add(*others[:9], header=header)
    study.add(*(row for pair in zip(theirs, others, strict=True) for row in pair), header=header)
    study.query("CREATE TABLE remarks AS SELECT note, text FROM texts")
    assert "no patient '981'" in study.cohort("remove", "p0", "981", status=1)
    assert "Notes removed: 60." in study.cohort("remove", "00981")
    assert [word for word in (b"zorzal", b"Zoila", b"00981", b"zq1") if word in study.file.read_bytes()] == []
    assert study.query("SELECT count(*) FROM remarks") == [(60,)]
    assert "removed patients, which were left out: 1." in study.add(theirs[0].replace("00981", "981"), header=header)
    study.export(*others, header=header)
    assert study.tables() == study.extracted()
    study.cohort("remove", "00981", "--allow-again")
    assert "New notes: 1;" in study.add(theirs[0], header=header)
    assert study.query("SELECT note FROM texts WHERE note_id = 'zq0'") == [(120,)]


def test_a_removed_note_no_longer_counts_for_its_patient(study):
    study.add(*rows(30))
    study.cohort("remove", "--note", "n0")
    study.export(*rows(30)[1:])
    assert study.tables() == study.extracted()


@pytest.mark.parametrize(
    "query",
    [
        "SELECT * FROM notes JOIN mentions USING (note) JOIN texts USING (note) WHERE notes.patient_id = 'p1'",
        "SELECT patient_id FROM patient_concepts WHERE concept = 'insomnia' AND status = 'affirmed'",
    ],
)
def test_a_patient_and_a_concept_are_found_by_an_index(study, query):
    study.add(*rows(2))
    with closing(sqlite3.connect(study.file)) as db:
        assert all(step[-1].startswith("SEARCH") for step in db.execute(f"EXPLAIN QUERY PLAN {query}"))
