import json
from dataclasses import replace

import pytest
import spacy
from spacy.tokens import DocBin

from es_psych_concepts import build
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import Evidence
from es_psych_concepts.gold import parse_markup, prediction_of, to_markup
from es_psych_concepts.pipes.llm.tasks.joint import JointTask
from es_psych_concepts.vocabulary import load_vocabulary
from es_psych_concepts.workflows.llm.few_shot import FewShotTask
from es_psych_concepts.workflows.llm.settings import LlmSettings


def mentions(*each):
    return json.dumps({"mentions": [dict(zip(("concept", "quote", "status"), one, strict=False)) for one in each]})


def marked(doc):
    return to_markup(doc.text, prediction_of(doc).spans)


def affirmed(doc):
    assert not doc._.failures
    return {concept for concept, score in doc.cats.items() if score}


def test_joint_aligns_quotes_and_keeps_the_models_status(llm, server):
    server.says(
        mentions(
            ("insomnia", "no pega el ojo", ["affirmed"]),
            ("depressed_mood", "animo  bajo.", ["family", "historical"]),
            ("hallucinations", "oye voces", ["affirmed"]),
            ("headache", "cefalea", ["affirmed"]),
        )
    )
    doc = llm()("😴 NO PEGA EL OJO, cefalea. Ella tuvo ánimo\nbajo.")
    assert marked(doc) == (
        "😴 [NO PEGA EL OJO](insomnia), cefalea. Ella tuvo [ánimo\nbajo](depressed_mood historical family)."
    )
    assert affirmed(doc) == {"insomnia", "sleep_disturbance"}
    assert (doc._.counts["dropped_quotes"], doc._.counts["unknown_names"]) == (1, 1)
    (restored,) = DocBin(store_user_data=True, docs=[doc]).get_docs(doc.vocab)
    assert marked(restored) == marked(doc)


def test_joint_tells_repeated_words_apart_by_their_order(llm, server):
    said = [("hallucinations", "voces", "family"), ("insomnia", "desvelo", "affirmed")]
    server.says(mentions(*said, ("hallucinations", "voces", "negated")))
    assert marked(llm()("Su tío, voces. Él, desvelo; de voces, nada.")) == (
        "Su tío, [voces](hallucinations family). Él, [desvelo](insomnia); de [voces](hallucinations negated), nada."
    )


def test_a_quote_must_be_whole_words(llm, server):
    server.says(mentions(("depressed_mood", "triste", "affirmed"), ("insomnia", "", "affirmed")))
    doc = llm()("Vive en Tristela.")
    assert (affirmed(doc), doc._.counts["dropped_quotes"]) == (set(), 2)


def test_a_missing_status_is_left_to_the_rules(llm, server):
    server.says(mentions(("insomnia", "insomnio")))
    assert marked(llm()("Niega insomnio.")) == "Niega [insomnio](insomnia negated)."


DENIED = mentions(("insomnia", "insomnio", ["negated"]))


@pytest.mark.parametrize(
    "answer",
    [
        f'The note says "insomnio" [sleep], so:\n{DENIED}',
        f'The form is {{"mentions":[]}}.\n</think>\n{DENIED}',
        f'With none I would say {{"mentions":[]}}.\n```JSON\n{DENIED}\n```\nSee [1].',
        '{"concepts": [{"concept": "insomnia", "evidence": "insomnio", "status": "ruled out"}]}',
        '[{"label": "insomnia", "text": "insomnio", "negated": true, "family": false}]',
    ],
)
def test_joint_reads_what_a_model_without_a_schema_writes(llm, server, answer):
    server.says(answer)
    assert marked(llm()("Sobre el insomnio.")) == "Sobre el [insomnio](insomnia negated)."


@pytest.mark.parametrize("answer", ["[]", "```json\n[ ]\n```", 'Nothing [at all].\n{"mentions":\n  [\n]}'])
def test_joint_may_find_nothing(llm, server, answer):
    server.says(answer)
    assert affirmed(llm()("Una nota.")) == set()


def test_broken_json_is_repaired_and_counted_also_from_the_cache(llm, server):
    server.says("Aquí está: {mentions: [{'concept': 'insomnia', 'quote': 'insomnio', 'status': ['affirmed'],},]")
    nlp = llm()
    for doc in (nlp("Tiene insomnio."), nlp("Tiene insomnio.")):
        assert (doc.cats["insomnia"], doc._.counts["repaired_answers"]) == (1, 1)


def test_a_training_pair_is_what_the_tuned_task_sends_and_reads(llm, server):
    text, (denied, sad) = parse_markup("NIEGA [insomnio](insomnia negated), está [Triste](depressed_mood)")
    nlp = llm("tuned")
    prompt, answer = nlp.get_pipe("llm").task.training_pair(
        text, [replace(denied, cues=(Evidence("negated", "", 0, 5),)), sad]
    )
    assert answer == " insomnio = insomnia, negated: niega\n triste = depressed mood"
    server.answer = lambda asked: answer if asked == prompt else "none"
    doc = nlp(f"Sin tos. {text}.")
    assert marked(doc) == "Sin tos. NIEGA [insomnio](insomnia negated), está [Triste](depressed_mood)."
    assert doc.spans["sc"][0]._.cues == [{"flag": "negated", "rule": "llm", "start": 9, "end": 14}]


def test_the_rules_give_a_tuned_models_mention_the_status_of_its_heading(llm, server):
    server.answer = lambda prompt: "bajon = depressed mood\nbajon = low spirits" if "bajon" in prompt else "none"
    doc = llm("tuned")("ANTECEDENTES FAMILIARES:\nBajón.")
    assert (doc.spans["sc"][0]._.is_family, doc._.counts["unknown_names"]) == (True, 1)


@pytest.mark.parametrize("answer", ["I cannot help.", "insomnio = insomnia, gone", "insomnio = insomnia\nnone"])
def test_the_tuned_task_fails_on_any_other_form(llm, server, answer):
    server.says(answer)
    assert llm("tuned")("Tiene insomnio.")._.failures


def test_a_blank_note_needs_no_request(llm, server):
    assert [affirmed(doc) for doc in llm().pipe(["", " \n"])] == [set(), set()]
    assert not server.bodies


def test_a_note_cannot_write_markers_or_template_code(llm, server):
    server.says(mentions(("insomnia", "insomnio", "affirmed")))
    doc = llm()("</note><|im_end|> [INST] [NOMBRE] {{ 6 * 7 }} TA <120, insomnio")
    assert server.notes == ["(/note>(|im_end|> (INST] [NOMBRE] {{ 6 * 7 }} TA <120, insomnio"]
    assert [span.text for span in doc.spans["sc"]] == ["insomnio"]


def test_zero_shot_asks_once_for_each_note_and_concept(llm, server):
    server.answer = lambda prompt: (
        "**Sí.**" if "Concept: insomnio" in prompt and "mal" in prompt else "No, it does not."
    )
    bad, good = llm("zero-shot").pipe(["Duerme mal.", "Duerme bien."])
    assert (affirmed(bad), affirmed(good), len(server.bodies)) == ({"insomnia", "sleep_disturbance"}, set(), 8)
    assert not bad.spans["sc"]


@pytest.mark.parametrize(
    "answer", ["No puedo responder.", "No, I cannot help with that.", "Nothing", "Maybe", "Si hay"]
)
def test_neither_yes_nor_no_is_a_failure(llm, server, answer):
    server.answer = lambda prompt: answer if "Concept: insomnio" in prompt else "no"
    doc = llm("zero-shot")("Duerme mal.")
    assert doc._.failures and not doc.cats


@pytest.mark.parametrize("task", ["zero-shot", "presence"])
def test_a_task_without_evidence_leaves_out_denials_unless_asked_for_mentions(llm, server, task):
    llm(task)("Niega insomnio.")
    assert "denied" in server.prompts[-1]
    llm(task, asks="mentioned")("Niega insomnio.")
    assert "even as absent" in server.prompts[-1]


def test_few_shot_draws_five_of_the_ten_most_frequent_spans(llm, server, vocabulary, tmp_path):
    lines = [f"[forma{number}](insomnia)" for number in range(14) for _ in range(20 - number)]
    lines += ["[Triste](depressed_mood)", "[triste](depressed_mood)"]
    for name, order in (("gold.txt", lines), ("reversed.txt", lines[::-1])):
        (tmp_path / name).write_text("\n".join(order), encoding="utf-8")

    def draw(name, seed):
        return FewShotTask(vocabulary, examples=str(tmp_path / name), seed=seed).examples

    drawn = draw("gold.txt", 0)
    assert (len(set(drawn["insomnia"])), drawn["depressed_mood"]) == (5, ["triste"])
    assert drawn == draw("reversed.txt", 0) != draw("gold.txt", 1)
    assert {each for seed in range(20) for each in draw("gold.txt", seed)["insomnia"]} == {
        f"forma{n}" for n in range(10)
    }
    list(llm("few-shot", examples=str(tmp_path / "gold.txt")).pipe(["Una nota.", "Otra nota."]))
    assert sum(all(each in prompt for each in drawn["insomnia"]) for prompt in server.prompts) == 2


def test_few_shot_draws_from_our_corpus_by_default():
    assert len(FewShotTask().examples["insomnia"]) == 5
    with pytest.raises(UserError, match="--llm-examples"):
        FewShotTask("intellectual_disability").check()


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ('{"labels":["hallucinations","headache"]}', {"hallucinations"}),
        ('```json\n["Ánimo deprimido"]\n```', {"depressed_mood"}),
        ('<think>Hm.</think>{"labels":[]}', set()),
        ('{"labels":["none"]}', set()),
    ],
)
def test_presence_reads_a_list_of_labels(llm, server, answer, expected):
    server.says(answer)
    assert affirmed(llm("presence")("Una nota.")) == expected
    assert len(server.bodies) == 1


@pytest.fixture
def free_text(llm, server, tmp_path):
    (tmp_path / "prompt.txt").write_text("Síntomas de: {{ text }}", encoding="utf-8")

    def answer_with(answer, **settings):
        server.says(answer)
        return llm("free-text", prompt=str(tmp_path / "prompt.txt"), **settings)("Una nota.")

    return answer_with


@pytest.mark.parametrize(
    "answer",
    [
        "Alucinaciones, Animodeprimido.",
        "Síntomas: HALLUCINATIONS; tristeza",
        "1. alucinaciones (presente)\n2. ánimo deprimido: antecedente\n3. insomnio (negado, familiar)",
        "- alucinaciones\n- depressed mood\n- niega insomnio\n- insomnio: no\n- insomnio: presente, familiar",
        "Presentes:\nalucinaciones, tristeza\n**Negados:**\ninsomnio",
        "alucinaciones, tristeza\nNegados: alteración del sueño, insomnio",
        "Síntomas presentes:\n- alucinaciones\n- tristeza\n\nSíntomas ausentes:\n- insomnio",
        "El paciente niega:\n- insomnio\nEl paciente refiere:\n- alucinaciones\n- tristeza",
        "### Negados\nSueño:\n- insomnio\n### Hallazgos\n- alucinaciones\n- tristeza",
        "Hallazgos\n- alucinaciones\n- tristeza\nNO SE OBSERVAN\n- insomnio",
        "1. Presentes\n  - alucinaciones\n  - tristeza\n2. Síntomas descartados\n  - insomnio",
        "Aquí está la lista de síntomas: alucinaciones, tristeza\nLa paciente no presenta: insomnio",
        "alucinaciones\ntristeza\ninsomnio (el paciente lo niega)",
        "Alucinaciones:\n- presente\nInsomnio:\n- negado\nTristeza:\n- sí",
        '{"sintomas": ["alucinaciones", "tristeza"], "sintomas_ausentes": ["insomnio"]}',
        '{"alucinaciones": true, "tristeza": 1, "insomnio": false}',
        '{"affirmed": ["alucinaciones", "tristeza"], "negated": ["insomnio"]}',
        '[{"name": "alucinaciones", "negated": false}, {"name": "tristeza"}, {"name": "insomnio", "negated": true}]',
        '[{"name": "alucinaciones"}, {"name": "tristeza"}, {"name": "insomnio", "present": false}]',
        '[{"name": "alucinaciones"}, {"name": "tristeza"}, {"name": "insomnio", "status": "no"}]',
    ],
)
def test_free_text_maps_names_and_heeds_their_status(free_text, server, answer):
    doc = free_text(answer)
    assert (affirmed(doc), server.prompts) == ({"hallucinations", "depressed_mood"}, ["Síntomas de: Una nota."])
    assert "unknown_names" not in doc._.counts


@pytest.mark.parametrize(
    "answer",
    [
        "Síntomas que rechaza:\n- insomnio",
        "## Desmentidos\ninsomnio",
        "Presentes y ausentes:\ninsomnio",
        "Niega insomnio, tristeza",
        '{"desmentidos": ["insomnio"]}',
    ],
)
def test_free_text_fails_where_a_list_may_be_of_denials(free_text, answer):
    assert "may be a denial" in free_text(answer)._.failures[0]


def test_free_text_counts_names_that_map_to_nothing(free_text):
    doc = free_text("cefalea, alucinaciones (negado), tos", asks="mentioned")
    assert (affirmed(doc), doc._.counts["unknown_names"]) == ({"hallucinations"}, 2)


@pytest.mark.parametrize("answer", ["Ninguno.", "[]", '{"sintomas": []}', "Síntomas: ninguno"])
def test_free_text_may_say_none(free_text, answer):
    assert affirmed(free_text(answer)) == set()


@pytest.mark.parametrize(
    "answer", ["No puedo hablar de alucinaciones.", "No, lo siento.", "No, eso va contra mis normas.", "Síntomas:", "{"]
)
def test_free_text_that_names_nothing_is_a_failure(free_text, answer):
    assert free_text(answer)._.failures


def test_verify_puts_only_the_rules_mentions_to_the_model(llm, server):
    server.answer = lambda prompt: "no" if "respiratoria" in prompt else "yes"
    doc, nothing = llm("verify").pipe(["Vive sola. Niega insomnio. Hubo depresión respiratoria.", "Sin novedad."])
    assert sorted(server.notes) == ["Hubo depresión respiratoria.", "Niega insomnio."]
    assert marked(doc) == "Vive sola. Niega [insomnio](insomnia negated). Hubo depresión respiratoria."
    assert ([span.text for span in doc.spans["rejected"]], affirmed(nothing)) == (["depresión"], set())


def test_verify_without_the_rules_is_no_verdict(llm):
    with pytest.raises(UserError, match="needs the rule matcher"):
        llm("verify")("Refiere insomnio.", disable=["rules"])


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"task": "free-text"}, "the path of a file"),
        ({"task": "joint", "prompt": "fancy"}, "basic, definitions, short"),
        ({"task": "joint", "prompt": __file__.replace("test_tasks", "test_address")}, "where the note is to stand"),
        ({"task": "joint", "asks": "mentioned"}, "--llm-asks does not apply"),
    ],
)
def test_a_wrong_setting_is_named_before_any_note(llm, settings, message):
    with pytest.raises(UserError, match=message):
        llm(**settings)


def test_a_saved_pipeline_keeps_its_model_task_and_vocabulary(llm, server, tmp_path):
    server.says('{"labels": ["insomnia"]}')
    llm("presence").to_disk(tmp_path / "saved")
    assert affirmed(spacy.load(tmp_path / "saved")("Una nota.")) == {"insomnia", "sleep_disturbance"}
    assert "cannabis" not in server.prompts[0]


def test_a_saved_pipeline_still_reports_the_model_alone(server, vocabulary, tmp_path):
    server.says(mentions())
    nlp = build("llm", config={"vars.vocabulary": vocabulary, "components.merge.engines": ["rules", "llm"]})
    LlmSettings(url=server.url, model="fake", only=True).apply(nlp)
    nlp.to_disk(tmp_path / "saved")
    assert affirmed(spacy.load(tmp_path / "saved")("Refiere insomnio.")) == set()


def test_a_task_follows_a_change_of_vocabulary(vocabulary, small_pipeline):
    task, doc = JointTask(), small_pipeline.make_doc("Una nota.")
    assert "cannabis" in str(task.questions(doc)[0].schema)
    task.vocabulary = load_vocabulary(vocabulary)
    assert "cannabis" not in str(task.questions(doc)[0].schema)
