import errno
import os
import signal
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from es_psych_concepts.workflows.extract import extractor, store, writing
from es_psych_concepts.workflows.extract.folder import UNFINISHED, ResultsFolder
from es_psych_concepts.workflows.extract.store import Store
from es_psych_concepts.workflows.extract.tables import Tables

TEXTS = ["Tiene insomnio.", "Niega ansiedad.", "Madre con insomnio. Ansiedad.", "Sin novedad.", ""]


def fill(project, count):
    project.write(*([f"p{n % 7}", f"2023-01-{n % 28 + 1:02}", TEXTS[n % 5]] for n in range(count)))


def unbroken_hashes(project):
    out, project.out = project.out, project.out.with_name("unbroken")
    project.extract()
    hashes, project.out = project.run["files"], out
    return hashes


@pytest.fixture
def stopped(project, monkeypatch):
    """A run that Ctrl-C stopped after its first batch."""
    fill(project, 50)
    add = Store.add

    def add_and_stop(self, rows):
        add(self, rows)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Store, "add", add_and_stop)
        assert "same command" in project.extract(status=130)
    assert project.files == [UNFINISHED]
    return project


def start(project, *options, **settings):
    arguments = [sys.executable, "-m", "es_psych_concepts", *project.arguments(*options)]
    return psutil.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **settings)


def wait_for_saved_work(project, process):
    saved = project.out / UNFINISHED / "checkpoint.sqlite"
    while not (saved.exists() and saved.stat().st_size > 80_000):
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.01)


def test_a_killed_run_resumes_to_the_same_tables(project):
    fill(project, 2000)
    with start(project) as process:
        wait_for_saved_work(project, process)
        process.kill()
    assert project.files == [UNFINISHED]
    project.extract()
    assert 0 < project.run["resumed_rows"] < project.run["rows_read"] == 2000
    assert project.run["files"] == unbroken_hashes(project) and UNFINISHED not in project.files


@pytest.mark.real
@pytest.mark.parametrize("stop", ["kill", "ctrl-c", "kill a worker"])
def test_workers_stop_together_and_resume_to_the_same_tables(project, stop):
    fill(project, 4000)
    # A shell's background job ignores Ctrl-C, and so would what it starts.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with start(project, "--workers", "2", start_new_session=True, preexec_fn=listen) as process:
        wait_for_saved_work(project, process)
        children = process.children()
        if stop == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
        else:
            (process if stop == "kill" else max(children, key=lambda child: child.memory_info().rss)).kill()
        errors = process.stderr.read()  # it ends only when every worker has
    assert "Traceback" not in errors and (stop == "kill" or "same command" in errors)
    project.extract("--workers", "3")
    assert project.run["resumed_rows"] > 0 and project.run["files"] == unbroken_hashes(project)


@pytest.mark.real
def test_a_run_that_has_no_room_resumes(project):
    import resource

    fill(project, 3000)
    with start(project, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))) as process:
        errors = process.stderr.read()
    assert process.returncode == 1 and "disk full" in errors and "Traceback" not in errors
    project.extract()
    assert project.run["resumed_rows"] > 0 and project.run["files"] == unbroken_hashes(project)


def test_a_full_disk_while_writing_shows_no_table(stopped, monkeypatch):
    def write_table(path, *arguments):
        path.write_text("half")
        if path.stem == "patients":
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(writing, "write_table", write_table)
        assert "No space left" in stopped.extract(status=1)
    assert [path.name for path in stopped.out.rglob("*.*")] == [UNFINISHED, "checkpoint.sqlite"]
    stopped.extract()
    assert stopped.run["resumed_rows"] == 50 and stopped.run["files"] == unbroken_hashes(stopped)


@pytest.mark.parametrize("changed", ["input", "vocabulary"])
def test_a_change_is_noticed(stopped, changed):
    path = stopped.notes if changed == "input" else stopped.words / "patterns" / "all.txt"
    path.write_bytes(path.read_bytes().replace(b"insomnio", b"insomnia", 1))
    assert f"the {changed} changed" in stopped.extract(status=1)
    stopped.extract("--overwrite")
    assert stopped.run["resumed_rows"] == 0 and stopped.run["files"] == unbroken_hashes(stopped)


def test_two_runs_cannot_share_a_folder(stopped):
    with ResultsFolder(stopped.out).checkpoint(Tables({}, {}, {})):
        assert "Another run" in stopped.extract(status=1)
    stopped.extract()
    assert stopped.run["resumed_rows"] == 8


def test_a_second_run_replaces_only_its_own_tables_and_only_when_told(project):
    fill(project, 5)
    project.extract()
    (project.out / "analysis.R").write_text("mine")
    assert "has finished" in project.extract() and project.run["resumed_rows"] == 5
    assert "--overwrite" in project.extract("--format", "xlsx", status=1)
    (project.out / "notes.csv").write_text("with my remarks")
    assert "notes.csv was edited" in project.extract(status=1)
    project.extract("--format", "xlsx", "--overwrite")
    assert [name for name in project.files if not name.endswith(".xlsx")] == ["analysis.R", "run.json"]


@pytest.mark.parametrize("name", ["notes.csv", "run.json"])
def test_a_file_of_the_users_is_never_overwritten(project, name):
    fill(project, 5)
    project.out.mkdir()
    (project.out / name).write_text("{}")
    assert "no run wrote" in project.extract("--overwrite", status=1)
    assert project.files == [name] and (project.out / name).read_text() == "{}"


def test_workers_that_share_the_writing_give_the_same_tables(project, monkeypatch):
    fill(project, 300)
    expected = unbroken_hashes(project)
    monkeypatch.setattr(store, "_PIECE_NOTES", 7)
    project.extract("--workers", "2")
    assert project.run["files"] == expected


def test_reopening_the_pipeline_to_free_memory_changes_nothing(project, monkeypatch):
    fill(project, 20)
    expected = unbroken_hashes(project)
    monkeypatch.setattr(extractor, "MAX_NEW_WORDS", 0)
    project.extract()
    assert project.run["files"] == expected
