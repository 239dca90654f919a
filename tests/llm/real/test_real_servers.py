"""What we assume about Ollama and llama.cpp."""

import httpx
import pytest

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.pipes.llm.requests import TOO_LONG, Request
from es_psych_concepts.pipes.llm.server import ServerModel

pytestmark = pytest.mark.real

NOTE = "Refiere insomnio. Niega alucinaciones."


def start_of(prompt, max_tokens=2):
    return Request(prompt, max_tokens=max_tokens, may_be_cut=True)


@pytest.fixture(params=["ollama", "llama.cpp"])
def url(request, ollama):
    return ollama.url if request.param == "ollama" else request.getfixturevalue("llama_cpp")


def test_the_server_keeps_to_the_schema_and_takes_every_part_of_a_request(configure, url):
    doc = configure("presence", model="smol", url=url, max_tokens=100)(NOTE)
    assert (len(doc.cats), doc._.counts["requests"]) == (4, 1)
    assert not {"repaired_answers", "unknown_names"} & doc._.counts.keys()


def test_the_context_is_known_before_a_note_is_sent(ollama, llama_cpp):
    models = [ServerModel("smol", url, context_length=32_000) for url in (ollama.url, llama_cpp)]
    for model in models:
        model.prepare()
    assert [model.room(0) for model in models] == [2048 - 64, 512 - 64]


def test_a_prompt_that_does_not_fit_is_a_failure(url):
    assert ServerModel("smol", url).ask([start_of("one two " * 2048)])[0].failure == TOO_LONG


def test_a_cut_by_ollama_is_noticed_where_our_count_was_too_low(ollama, monkeypatch):
    monkeypatch.setattr(ServerModel, "count_tokens", lambda model, text: 1)
    (answer,) = ServerModel("smol", ollama.url).ask([start_of("one two " * 2048)])
    assert (answer.failure, answer.counts["requests"]) == (TOO_LONG, 1)


def test_a_model_that_ollama_lacks_is_named(ollama):
    with pytest.raises(UserError, match="--llm-model"):
        ServerModel("missing", ollama.url).ask(["Hello"])


def test_a_model_that_ollama_passes_on_is_refused_whatever_its_name(ollama, server):
    remote = {"model": "ours", "from": "big", "remote_host": server.url, "stream": False}
    httpx.post(f"{ollama.url}/api/create", json=remote, trust_env=False).raise_for_status()
    with pytest.raises(UserError, match="--llm-allow-host"):
        ServerModel("ours", ollama.url).ask([NOTE])
    assert not server.bodies


def test_prompts_that_crowd_the_slots_of_llama_cpp_are_all_answered(llama_cpp):
    prompts = [start_of(f"Go on counting: {word} " + "one two " * 150, 8) for word in ("red", "green", "blue", "white")]
    answers = ServerModel("smol", llama_cpp, retries=0).ask(prompts)
    assert [answer.failure for answer in answers] == [None] * 4
    assert sum(answer.counts.get("retries", 0) for answer in answers) > 0
