from types import SimpleNamespace

import joblib
import psutil
import pytest

import es_psych_concepts
from es_psych_concepts.workflows.extract import cores, workers


@pytest.mark.parametrize(
    ("seconds", "room_for", "container", "expected"),
    [(15, 100, "max", 1), (35, 100, "max", 3), (9999, 100, "max", 8), (9999, 5, "max", 3), (9999, 100, 1.5, 1)],
)
def test_the_work_the_cores_and_the_memory_each_set_a_limit(
    monkeypatch, tmp_path, seconds, room_for, container, expected
):
    size = psutil.Process().memory_info().rss
    (tmp_path / "memory.max").write_text(container if container == "max" else f"{int(container * size)}\n")
    monkeypatch.setattr(cores, "_CONTAINER", tmp_path)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(available=room_for * size))
    assert cores.workers_for(seconds) == expected


def test_a_language_model_stays_in_one_process(nlp):
    assert cores.can_share(nlp) and not cores.can_share(es_psych_concepts.build("llm"))


def test_a_long_run_calls_in_a_helper_unless_told_otherwise(project, monkeypatch):
    project.write(*([f"p{n % 7}", "2023-01-20", "Niega insomnio. Ansiedad."] for n in range(300)))
    project.extract()
    short = project.run
    monkeypatch.setattr(workers, "_TRIAL_SECONDS", 0)
    monkeypatch.setattr(workers, "workers_for", lambda seconds: 2)
    project.extract("--overwrite")
    long = project.run
    project.extract("--overwrite", "--workers", "1")
    assert [run["workers"] for run in (short, long, project.run)] == [1, 2, 1]
    assert short["files"] == long["files"]
