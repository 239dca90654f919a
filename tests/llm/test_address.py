"""The guard decides from the URL's text, so no test here may open a connection or look a name up."""

import pytest
import spacy

from es_psych_concepts import build
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.pipes.llm.address import api_url

pytestmark = pytest.mark.usefixtures("no_network")


@pytest.mark.parametrize(
    ("typed", "root"),
    [
        ("http://localhost:11434", "http://localhost:11434/v1"),
        (" LOCALHOST:11434/ ", "http://localhost:11434/v1"),
        ("http://127.0.0.1:8000/v1/", "http://127.0.0.1:8000/v1"),
        ("http://[::1]:8080/v1/chat/completions", "http://[::1]:8080/v1"),
        ("http://localhost:11434/api/chat", "http://localhost:11434/v1"),
    ],
)
def test_loopback_is_taken_as_people_type_it(typed, root):
    assert api_url(typed) == root


@pytest.mark.parametrize(
    "url",
    [
        "https://models.invalid/v1",
        "http://192.0.2.1:11434",
        "http://localhost.models.invalid",
        "http://127.0.0.1.models.invalid",
        "http://localhost@models.invalid",
        "http://models.invalid#@localhost",
        "http://models.invalid\\@localhost",
        "ftp://localhost",
        "http://localhost:99999",
        "",
    ],
)
def test_anything_else_is_refused(url):
    with pytest.raises(UserError):
        api_url(url)


def test_a_host_is_allowed_by_its_own_name_only():
    assert api_url("https://gpu.invalid:8000", ["GPU.invalid"]) == "https://gpu.invalid:8000/v1"
    with pytest.raises(UserError, match="--llm-allow-host other.gpu.invalid"):
        api_url("https://other.gpu.invalid", ["gpu.invalid"])


def test_a_model_that_ollama_runs_in_its_cloud_is_refused():
    with pytest.raises(UserError, match="notes would be sent"):
        api_url("localhost", model="large:120b-cloud")


def test_a_pipeline_with_another_host_does_not_load():
    model = {"components.llm.model.url": "http://models.invalid", "components.llm.model.name": "any"}
    with pytest.raises(UserError, match="not this machine"):
        build("llm", config=model)


def test_the_command_refuses_another_host(run, tmp_path):
    (tmp_path / "notes.csv").write_text("id,text\n1,Refiere insomnio desde hace un mes.\n", encoding="utf-8")
    options = ["--llm-url", "http://models.invalid", "--llm-model", "any"]
    result = run("extract", tmp_path / "notes.csv", "--out", tmp_path / "out", *options)
    assert result.exit_code == 1
    assert "--llm-allow-host models.invalid" in result.output


def test_the_installed_pipeline_holds_the_classifier_disabled():
    nlp = spacy.load("es_psych_concepts")
    assert "llm" in nlp.disabled
    assert nlp.get_pipe_meta("llm").factory == "llm"


def test_enabling_a_hugging_face_model_fetches_nothing():
    nlp = build("intellectual_disability")
    nlp.enable_pipe("llm")
    assert "llm" in nlp.pipe_names
