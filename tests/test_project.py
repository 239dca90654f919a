"""The project as users get it: a clone of the last commit, its workflow, and installs outside the checkout."""

import json
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.real
ROOT = Path(__file__).parents[1]
PYTHON_312 = Path.home() / ".cache/es_psych_concepts-ci/python3.12/bin/python"
OFFLINE_CHECK = """
import sys

def refuse_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise AssertionError(event)

sys.addaudithook(refuse_network)
import spacy

doc = spacy.load("es_psych_concepts")("Niega alucinaciones. No duerme.")
print([(span.label_, span._.is_negated) for span in doc.spans["sc"]])
"""


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    run("git", "clone", "--quiet", ROOT, folder, cwd=folder)
    run(sys.executable, "-m", "spacy", "project", "run", "all", cwd=folder)
    return folder


def test_the_workflow_scores_the_pipeline_and_ends_with_the_report(project):
    scores = json.loads((project / "results/accuracy.json").read_text(encoding="utf-8"))
    assert 0.7 < scores["spans_sc_f"] < 1 and 0.9 < scores["cats_micro_f"] < 1
    assert "suicidal_ideation" in (project / "results/example/patients.csv").read_text(encoding="utf-8")
    assert (project / "results/evaluation/report.html").is_file()


@pytest.mark.parametrize(("python", "source"), [(sys.executable, "git"), (PYTHON_312, "wheel")], ids=["3.11", "3.12"])
def test_an_install_outside_the_checkout_works_offline(project, tmp_path, python, source):
    (wheel,) = project.glob("packages/*.whl")
    run(python, "-m", "venv", "venv", cwd=tmp_path)
    programs = tmp_path / "venv/bin"
    package = wheel if source == "wheel" else f"git+{project.as_uri()}"
    run(programs / "pip", "install", "--quiet", "--no-compile", package, cwd=tmp_path)
    printed = run(programs / "python", "-c", OFFLINE_CHECK, cwd=tmp_path)
    assert printed.strip() == "[('hallucinations', True), ('insomnia', False)]"
    run(programs / "psych-concepts", "extract", project / "assets/examples/notes.csv", "--out", "out", cwd=tmp_path)
    assert json.loads((tmp_path / "out/run.json").read_text(encoding="utf-8"))["processed"] == 24

    as_parquet = [programs / "psych-concepts", "extract", project / "assets/examples/notes.csv", "--format", "parquet"]
    refused = subprocess.run([*as_parquet, "--out", "parquet"], cwd=tmp_path, capture_output=True, text=True)
    run(*shlex.split(refused.stderr.partition("To install it, run: ")[2]), cwd=tmp_path)
    run(*as_parquet, "--out", "parquet", cwd=tmp_path)
    assert (tmp_path / "parquet/mentions.parquet").is_file()
