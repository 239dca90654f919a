from pathlib import Path

from es_psych_concepts import build
from es_psych_concepts.pipes.llm.requests import Completion
from es_psych_concepts.pipes.llm.tuned import ADAPTER, CUED, AdapterModel


def test_an_answer_of_the_first_releases_adapters_is_read_with_its_cues(monkeypatch):
    vocabulary = str(Path(__file__).parent / "vocabulary")
    nlp = build("llm", config={"vars.vocabulary": vocabulary})
    task = {"@llm_tasks": CUED, "vocabulary": vocabulary, "prompt": "short"}
    nlp.replace_pipe(
        "llm", "llm", config={"task": task, "model": {"@llm_models": ADAPTER, "name": "x", "cache": False}}
    )
    answer = (
        '{"mentions":[{"concept":"sadness","quote":"achantado","status":["affirmed"]},'
        '{"concept":"insomnia","quote":"desvelos","status":["negated"],"cues":{"negated":"sin"}}]}'
    )
    monkeypatch.setattr(AdapterModel, "check", lambda self: None)
    monkeypatch.setattr(AdapterModel, "identity", lambda self: "x")
    monkeypatch.setattr(AdapterModel, "room", lambda self, tokens: 1000)
    monkeypatch.setattr(AdapterModel, "count_tokens", lambda self, text: len(text))
    monkeypatch.setattr(AdapterModel, "complete", lambda self, requests: [(0, Completion(answer))])
    doc = nlp("Sin tos. Hoy achantado, sin desvelos.")
    assert [(span.text, span._.cues) for span in doc.spans["sc"]] == [
        ("achantado", []),
        ("desvelos", [{"flag": "negated", "rule": "llm", "start": 24, "end": 27}]),
    ]
