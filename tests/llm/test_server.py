import copy
import logging
import socket
import threading
from types import SimpleNamespace

import pytest
import spacy

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.pipes.llm import connection
from es_psych_concepts.pipes.llm.requests import Request
from es_psych_concepts.pipes.llm.server import ServerModel

NOTE = "Refiere insomnio desde Zipaquirá."
FOUND = '{"mentions":[{"concept":"insomnia","quote":"insomnio desde Zipaquirá","status":["affirmed"]}]}'


def test_a_request_has_temperature_zero_and_the_schema(llm, server, monkeypatch):
    monkeypatch.setenv(connection.KEY_VARIABLE, "made-up")
    server.says(FOUND)
    doc = llm()(NOTE)
    (body,) = server.bodies
    mention = body["response_format"]["json_schema"]["schema"]["properties"]["mentions"]["items"]
    assert (body["model"], body["temperature"], body["authorization"]) == ("fake", 0, "Bearer made-up")
    assert mention["properties"]["concept"]["enum"] == list(doc.cats)
    assert doc._.counts == {"requests": 1, "prompt_tokens": 100, "completion_tokens": 10}


@pytest.mark.parametrize("status", [429, 500, 503])
def test_a_busy_server_is_asked_again(llm, server, status):
    server.says(status, status, FOUND)
    doc = llm()(NOTE)
    assert (doc.cats["insomnia"], doc._.counts["retries"]) == (1, 2)


def test_retry_after_is_heeded_up_to_a_limit(server, monkeypatch):
    pauses = []
    monkeypatch.setattr("tenacity.nap.time.sleep", pauses.append)
    server.says(*({"status": 429, "headers": {"Retry-After": seconds}} for seconds in ("7", "9999")), "fine")
    assert ServerModel("fake", server.url).ask(["Hello"])[0].value == "fine"
    assert pauses == [7, connection.MAX_PAUSE]


@pytest.mark.parametrize(
    ("answer", "requests"),
    [
        (500, 4),
        (429, 4),
        (404, 1),
        (b"<html>It works!</html>", 1),
        (b'{"choices": []}', 1),
        ("", 1),
        ("Lo siento, no puedo ayudar con eso.", 1),
        ("<think>The note says", 1),
        ('{"error": "unsafe"}', 1),
        ('{"mentions": [', 1),
        ('Lo siento, no puedo. {"mentions": []}', 1),
        ("I cannot read medical notes.\n[]", 1),
        ("To do - [ ] read the note", 1),
        ('{"mentions": [], "error": "overloaded"}', 1),
        ('{"warnings": []}', 1),
        (FOUND + ' Or else {"mentions": []}', 1),
        (FOUND.replace('"affirmed"', '"negated","mild"'), 1),
        (FOUND.replace('"status":["affirmed"]', '"present":false'), 1),
        ({"finish_reason": None, "content": FOUND[:-2]}, 1),
        ({"finish_reason": "abort", "content": FOUND[:-2]}, 1),
        ('{"mentions": ["insomnia"]}', 1),
        ('{"mentions": [{"concept": "banana", "quote": "insomnio"}]}', 1),
        pytest.param("[" * 50_000, 1, id="nested"),
        ({"refusal": "No.", "content": '{"mentions": []}'}, 1),
        ({"finish_reason": "length", "content": FOUND[:-2]}, 1),
        ({"status": 400, "raw": NOTE.encode()}, 1),
    ],
)
def test_no_usable_answer_is_a_failure_and_is_not_cached(llm, server, answer, requests):
    server.says(answer)
    nlp = llm()
    doc = nlp(NOTE)
    assert doc._.failures and not doc.cats
    assert "Zipaquirá" not in str(doc._.failures)
    assert len(server.bodies) == requests
    server.says(FOUND)
    assert nlp(NOTE).cats["insomnia"] == 1


def test_a_hang_fails_that_note_alone(llm, server):
    server.answer = lambda prompt: server.hang(prompt) if "colgada" in prompt else FOUND
    hung, fine = llm(timeout=1.5).pipe(["Nota colgada.", NOTE])
    assert "no answer in 1.5 seconds" in hung._.failures[0]
    assert fine.cats["insomnia"] == 1


def test_a_server_that_is_down_is_named():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        answers = ServerModel("fake", f"127.0.0.1:{closed.getsockname()[1]}").ask(map(str, range(12)))
    assert all("start the server" in answer.failure for answer in answers)


def test_a_server_that_keeps_failing_is_reported_once_and_not_retried_until_it_answers(server, caplog):
    server.says(*[500] * 36, "fine", 500, "fine")
    answers = ServerModel("fake", server.url, concurrency=1).ask(map(str, range(14)))
    assert [answer.counts["requests"] for answer in answers] == [4] * 8 + [1] * 5 + [2]
    assert caplog.text.count("keeps failing: the server answered HTTP 500") == 1


def test_a_server_that_hangs_is_left_alone_for_a_while(server, monkeypatch):
    now = [1.0]
    monkeypatch.setattr("es_psych_concepts.pipes.llm.outage.time", SimpleNamespace(monotonic=lambda: now[0]))
    server.answer = server.hang
    model = ServerModel("fake", server.url, timeout=0.2)
    answers = model.ask(map(str, range(100)))
    assert all("no answer in 0.2 seconds" in answer.failure for answer in answers)
    assert 5 <= sum(answer.counts.get("requests", 0) for answer in answers) <= 8
    now[0] += 2.1
    assert model.ask(["again"])[0].counts["requests"] == 1


def test_a_model_that_was_used_can_go_to_another_process(server):
    (model := ServerModel("fake", server.url, cache=False)).ask(["a"])
    assert copy.deepcopy(model).ask(["b"])[0].value == "no"


def test_requests_are_concurrent_and_answers_keep_their_order(server):
    together = threading.Barrier(3, timeout=10)
    server.answer = lambda prompt: f"{prompt}{together.wait() * ''}"
    assert [answer.value for answer in ServerModel("fake", server.url, concurrency=3).ask("abcdef")] == list("abcdef")


def test_a_server_without_schemas_is_asked_without_one(llm, server):
    server.says({"status": 400, "raw": b"response_format is not supported"}, FOUND)
    assert llm()(NOTE).cats["insomnia"] == 1
    assert "response_format" not in server.bodies[-1]


def test_an_error_that_echoes_the_schema_does_not_switch_it_off(llm, server):
    echo = {"status": 400, "raw": b"bad request: response_format"}
    server.says(echo, echo, FOUND)
    nlp = llm()
    assert nlp("Otra nota.")._.failures and nlp(NOTE).cats["insomnia"] == 1
    assert "response_format" in server.bodies[-1]


def test_a_redirect_is_not_followed(llm, server, other_server):
    server.says({"status": 307, "headers": {"Location": f"{other_server.url}/v1/chat/completions"}})
    assert "redirect" in llm()(NOTE)._.failures[0]
    assert not other_server.bodies


def test_proxy_variables_are_ignored(llm, server, other_server, monkeypatch):
    for name in ("http_proxy", "all_proxy", "no_proxy"):
        for spelling in (name, name.upper()):
            monkeypatch.setenv(spelling, "" if name == "no_proxy" else other_server.url)
    server.says(FOUND)
    assert llm()(NOTE).cats["insomnia"] == 1
    assert not other_server.bodies


def test_the_cache_is_keyed_by_model_settings_and_prompt(server):
    ServerModel("one", server.url).ask(["a b", "a b"])
    assert ServerModel("one", server.url).ask(["a b"])[0].counts == {"cached_answers": 1}
    assert len(server.bodies) == 1
    ServerModel("two", server.url).ask(["a b"])
    ServerModel("one", server.url).ask(["b a", Request("a b", temperature=0.8), Request("a b", max_tokens=9)])
    assert len(server.bodies) == 5


def test_a_stopped_run_keeps_the_answers_that_it_had(server):
    def stop(answer):
        raise KeyboardInterrupt

    model = ServerModel("fake", server.url, concurrency=1)
    with pytest.raises(KeyboardInterrupt):
        model.ask([Request("first"), Request("second", read=stop)])
    model.ask(["first", "second"])
    assert server.prompts == ["first", "second", "second"]


def test_neither_the_cache_nor_the_log_holds_words_of_a_note(llm, server, cache_folder, caplog):
    caplog.set_level(logging.DEBUG)
    server.says(FOUND)
    nlp = llm()
    first, again = nlp(NOTE), nlp(NOTE)
    assert [span.text for span in again.spans["sc"]] == [span.text for span in first.spans["sc"]] != []
    assert len(server.bodies) == 1
    assert b"Zipaquir" not in b"".join(path.read_bytes() for path in cache_folder.iterdir())
    assert "Zipaquir" not in caplog.text


def test_the_cache_can_be_off(llm, server, cache_folder):
    server.says(FOUND)
    assert llm(cache="Off")(NOTE).cats["insomnia"] == 1
    assert not cache_folder.exists()


def test_a_cache_that_cannot_be_made_is_named(server, cache_folder):
    cache_folder.touch()
    with pytest.raises(UserError, match="--llm-cache"):
        ServerModel("fake", server.url).ask(["a"])


def test_another_server_does_not_get_the_cached_answers_of_the_first(server, other_server):
    other_server.says("yes")
    assert [ServerModel("fake", each.url).ask(["a"])[0].value for each in (server, other_server)] == ["no", "yes"]


def test_a_damaged_cache_is_named(server, cache_folder):
    ServerModel("fake", server.url).ask(["a"])
    next(cache_folder.iterdir()).write_bytes(b"not a database" * 100)
    with pytest.raises(UserError, match="Delete it"):
        ServerModel("fake", server.url).ask(["a"])


@pytest.mark.filterwarnings("ignore:Task supports sharding")
def test_a_task_of_spacy_llm_runs_on_the_model(server):
    model = {"@llm_models": "es_psych_concepts.Server.v1", "url": server.url, "name": "fake", "retries": 0}
    nlp = spacy.blank("es")
    nlp.add_pipe("llm", config={"task": {"@llm_tasks": "spacy.TextCat.v3", "labels": "SLEEP,MOOD"}, "model": model})
    server.says("SLEEP", 500)
    assert nlp("No duerme.").cats == {"SLEEP": 1, "MOOD": 0}
    with pytest.raises(UserError, match="HTTP 500"):
        nlp("Está triste.")
