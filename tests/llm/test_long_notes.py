import json

import pytest

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.pipes.llm.server import ServerModel

FILLER = [f"Control número {number} sin novedad." for number in range(400)]


def quote_if_present(prompt, quote="no pega el ojo"):
    found = [{"concept": "insomnia", "quote": quote, "status": ["affirmed"]}] if quote in prompt else []
    return json.dumps({"mentions": found})


def test_every_sentence_is_sent_once_and_a_concept_in_the_last_part_counts(llm, server):
    server.answer = quote_if_present
    note = " ".join(FILLER) + " Hoy no pega el ojo."
    doc = llm(context_length=2048, concurrency=1)(note)
    assert len(server.notes) > 3
    assert "".join(server.notes) == note
    assert max(map(ServerModel().count_tokens, server.prompts)) + server.bodies[0]["max_tokens"] <= 2048
    assert [(span.text, span.end_char) for span in doc.spans["sc"]] == [("no pega el ojo", len(note) - 1)]


def test_without_punctuation_no_phrase_is_lost_at_a_cut(llm, server):
    server.answer = quote_if_present
    note = " ".join(f"palabra{number} no pega el ojo" for number in range(500))
    llm(context_length=2048)(note)
    assert len(server.notes) > 3
    assert all(any(f"palabra{number} no pega el ojo" in part for part in server.notes) for number in range(500))


def test_a_note_of_one_endless_word_is_split_too(llm, server):
    server.answer = quote_if_present
    assert not llm()("".join(chr(97 + number**2 % 9973 % 26) for number in range(30_000)))._.failures
    assert sum(map(len, server.notes)) >= 30_000


def test_one_failed_part_fails_the_note(llm, server):
    server.answer = lambda prompt: "?" if "número 200 " in prompt else quote_if_present(prompt)
    doc = llm(context_length=2048)(" ".join(FILLER))
    assert doc._.failures and not doc.cats


@pytest.mark.parametrize(
    "overflow",
    [
        {"finish_reason": "length", "content": '{"mentions": [{'},
        {"status": 400, "raw": b"exceeds the context size"},
        {"status": 400, "raw": b"The decoder prompt (length 5000) is longer than the maximum model length of 4096."},
    ],
)
def test_a_part_that_proves_too_long_is_halved(llm, server, overflow):
    server.says(overflow, quote_if_present("no pega el ojo"))
    doc = llm()(" ".join(FILLER[:20]) + " Hoy no pega el ojo.")
    assert (doc.cats["insomnia"], len(server.bodies)) == (1, 3)


def test_halving_has_an_end(llm, server):
    server.says({"finish_reason": "length", "content": '{"mentions": [{'})
    assert "cut off" in llm()(" ".join(FILLER[:100]))._.failures[0]
    assert len(server.bodies) == 7


def test_an_answer_that_goes_round_in_circles_fails_at_once(llm, server):
    server.says({"finish_reason": "length", "content": '{"labels": [' + '"insomnia", "hallucinations", ' * 20})
    assert "repeating itself" in llm("presence")(" ".join(FILLER[:100]))._.failures[0]
    assert len(server.bodies) == 1


def test_an_answer_is_bounded_by_its_note_unless_the_user_bounds_it(llm, server):
    server.answer = quote_if_present
    list(llm(concurrency=1).pipe(["Tiene insomnio.", " ".join(FILLER[:20])]))
    llm(max_tokens=900)("Tiene insomnio.")
    assert [body["max_tokens"] for body in server.bodies] == [128, 1024, 900]


def test_a_context_with_no_room_for_a_note_is_named(llm):
    with pytest.raises(UserError, match="--llm-context-length"):
        llm(context_length=512)("Refiere insomnio.")
