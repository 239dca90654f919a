import pytest

import es_psych_concepts
from es_psych_concepts.pipes.llm.requests import Completion
from es_psych_concepts.pipes.llm.server import ServerModel
from es_psych_concepts.workflows.llm.settings import LlmSettings

NOTE = "Mujer de 30 años. Madre con TOC. Ansiedad reactiva. Lupus. Dx: esquizofrenia."


@pytest.fixture(scope="module")
def nlp():
    nlp = es_psych_concepts.build("diagnosis")
    LlmSettings(model="scripted", cache="off").apply(nlp)
    return nlp


@pytest.fixture
def ask(nlp, monkeypatch):
    def with_answer(answer):
        def complete(model, requests):
            assert "DX @@ trastorno adaptativo con ansiedad ##" in requests[0].prompt and NOTE in requests[0].prompt
            yield 0, Completion(answer)

        monkeypatch.setattr(ServerModel, "complete", complete)
        return nlp(NOTE)

    return with_answer


@pytest.mark.parametrize(
    ("answer", "text", "group"),
    [
        ("DX @@ Ansiedad reactiva ##", "Ansiedad reactiva", "anxiety"),
        ("Claro:\nDX @@ANSIEDAD REACTIVA, esquizofrenia## Espero que sirva.", "Ansiedad reactiva", "anxiety"),
        ("DX @@ lupus ##", "Lupus", "other"),
    ],
)
def test_the_quote_replaces_the_choice_of_the_rules(ask, answer, text, group):
    doc = ask(answer)
    assert [(span.text, span.label_) for span in doc.spans["sc"]] == [(text, group)]
    assert (doc._.diagnosis, doc._.age, doc._.failures) == (group, 30, ())


@pytest.mark.parametrize("answer", ["DX @@ ##", "DX @@ ninguno ##"])
def test_an_empty_quote_is_no_diagnosis(ask, answer):
    doc = ask(answer)
    assert doc._.diagnosis is None and not doc._.failures and not any(doc.cats.values())


@pytest.mark.parametrize("answer", ["No puedo ayudar con eso.", "DX @@ trastorno bipolar ##", "DX @@ Ansiedad"])
def test_an_unreadable_or_invented_answer_fails_the_note(ask, answer):
    doc = ask(answer)
    assert doc._.failures and doc._.diagnosis is None and not doc.cats


@pytest.mark.real
def test_a_real_model_gives_a_quote_or_fails_the_note():
    """The model is too small to follow the prompt, so this shows only that no answer passes for "no diagnosis"."""
    nlp = es_psych_concepts.build("diagnosis")
    LlmSettings(model="hf:HuggingFaceTB/SmolLM2-135M-Instruct", cache="off", max_tokens=16).apply(nlp)
    doc = nlp("Varón de 50 años con insomnio. JC: trastorno adaptativo con ansiedad.")
    assert doc._.counts["requests"] == 1
    assert doc._.diagnosis == "adjustment" or doc._.failures == ("llm: the answer was not of the form DX @@ ... ##",)
