"""What is found out about a server before any note is sent, and what follows from it."""

import threading
import time

import pytest

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.pipes.llm.requests import TOO_LONG, Request
from es_psych_concepts.pipes.llm.server import ServerModel

NOTHING = '{"mentions":[]}'
LONG_NOTE = " ".join(f"Control número {number} sin novedad." for number in range(400))
REMOTE = {"remote_host": "https://models.invalid:443"}


def ollama_pages(context=2048):
    return {
        "/api/tags": {"models": [{"name": "fake:latest"}]},
        "/api/show": {"details": {}},
        "/api/ps": {"models": [{"name": "fake:latest", "context_length": context}]},
    }


@pytest.mark.parametrize(
    "tells", [{"/api/show": REMOTE}, {"/api/tags": {"models": [{"name": "fake:latest", **REMOTE}]}, "/api/show": 403}]
)
def test_a_model_that_ollama_passes_on_gets_no_note_unless_its_host_is_named(llm, server, tells):
    server.pages = ollama_pages() | tells
    with pytest.raises(UserError, match="--llm-allow-host models.invalid"):
        llm()("Refiere insomnio.")
    assert not server.bodies
    server.says(NOTHING)
    assert not llm(allow_host=("models.invalid",))("Refiere insomnio.")._.failures


@pytest.mark.parametrize("path", ["/api/tags", "/api/show"])
def test_no_note_is_sent_while_the_server_cannot_say_where_the_model_runs(llm, server, path):
    server.pages = ollama_pages() | {path: 503}
    nlp = llm()
    assert "HTTP 503" in nlp("Refiere insomnio.")._.failures[0]
    assert not server.bodies
    server.pages = ollama_pages()
    server.says(NOTHING)
    assert not nlp("Refiere insomnio.")._.failures


@pytest.mark.parametrize(
    "pages",
    [
        ollama_pages(),
        {"/props": {"default_generation_settings": {"n_ctx": 2048}}},
        {"/v1/models": {"data": [{"id": "other", "max_model_len": 9999}, {"id": "fake", "max_model_len": 2048}]}},
    ],
    ids=["Ollama", "llama.cpp", "vLLM"],
)
def test_a_note_is_split_for_the_servers_context_whatever_the_user_believes(llm, server, pages):
    server.pages = pages
    server.says(NOTHING)
    assert not llm(context_length=32_000)(LONG_NOTE)._.failures
    assert max(map(ServerModel().count_tokens, server.prompts)) + 1024 <= 2048
    assert "número 399" in "".join(server.prompts)


def test_a_prompt_that_ollama_would_cut_is_not_sent(server):
    server.pages = ollama_pages()
    assert ServerModel("fake", server.url).ask([LONG_NOTE])[0].failure == TOO_LONG
    assert server.prompts == ["Hello"]


@pytest.mark.parametrize(
    ("tokens_read", "failure"),
    [(lambda prompt: 2048, TOO_LONG), (lambda prompt: 1026, TOO_LONG), (lambda prompt: 1020 + len(prompt), None)],
    ids=["cut to the context", "cut to half", "whole, and half as long"],
)
def test_a_cut_is_noticed_where_our_count_of_tokens_was_too_low(server, tokens_read, failure):
    server.pages = ollama_pages()
    server.answer = lambda prompt: {"content": "no", "prompt_tokens": tokens_read(prompt)}
    assert ServerModel("fake", server.url).ask(["A note"])[0].failure == failure


def test_a_model_reasons_only_when_asked_and_then_has_room_to(llm, server):
    llm("verify")("Refiere insomnio.")
    llm("verify", reasoning="low")("Refiere insomnio.")
    sent = [(body["reasoning_effort"], body["chat_template_kwargs"], body["max_tokens"]) for body in server.bodies]
    assert sent == [("none", {"enable_thinking": False}, 16), ("low", {"enable_thinking": True}, 2048)]


def test_a_server_that_knows_nothing_of_reasoning_is_asked_without(server):
    server.says({"status": 400, "raw": b"reasoning_effort must be low, medium or high"}, "yes")
    answers = ServerModel("fake", server.url, concurrency=1).ask(["a", "b"])
    assert [answer.value for answer in answers] == ["yes", "yes"]
    assert ["reasoning_effort" in body for body in server.bodies] == [True, False, False]


def test_prompts_that_crowd_a_shared_context_are_sent_fewer_at_once(server):
    inside, all_four = set(), threading.Barrier(4, timeout=10)

    def answer(prompt):
        inside.add(prompt)
        if is_among_first := len(server.bodies) <= 4:
            all_four.wait()
        time.sleep(0.02)
        is_crowded = is_among_first or len(inside) > 1
        inside.remove(prompt)
        return {"status": 500, "raw": b"Context size has been exceeded."} if is_crowded else prompt

    server.answer = answer
    answers = ServerModel("fake", server.url, retries=0).ask(map(Request, "abcdef"))
    assert [answer.value for answer in answers] == list("abcdef")
