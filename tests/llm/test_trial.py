"""The check of a model before a run, and the progress bar of the run."""

import json
import threading
from dataclasses import replace

import pytest

from es_psych_concepts import build
from es_psych_concepts.io.readers import Source
from es_psych_concepts.vocabulary import load_vocabulary
from es_psych_concepts.workflows.extract import run as extraction
from es_psych_concepts.workflows.extract.settings import Settings
from es_psych_concepts.workflows.llm.settings import LlmSettings
from es_psych_concepts.workflows.llm.trial import _cases, try_model
from es_psych_concepts.workflows.spec import PipelineSpec

NOTE = "Vino de Zipaquirá con insomnio."


@pytest.fixture
def extract(run, server, vocabulary, tmp_path):
    (tmp_path / "notes.csv").write_text(f"id,patient_id,text\n1,P1,{NOTE}\n", encoding="utf-8")
    options = "--vocabulary", vocabulary, "--llm-url", server.url, "--llm-model", "fake", "--llm-task", "verify"

    def invoke(*more, command="extract", out="out"):
        if command == "cohort":
            return run("cohort", "add", tmp_path / "study.cohort", tmp_path / "notes.csv", *options, *more)
        return run(command, tmp_path / "notes.csv", "--out", tmp_path / out, *options, *more)

    return invoke


def recorded(tmp_path):
    return json.loads((tmp_path / "out/run.json").read_text(encoding="utf-8"))["llm_check"]


def knowing(vocabulary, say):
    """A model that is right about each sentence of the check."""
    cases = _cases(load_vocabulary(vocabulary))
    return lambda prompt: next((say(case) for case in cases if case.text in prompt), "yes")


@pytest.mark.parametrize(("answer", "why"), [("no", "guessing"), ("yes", "guessing"), (404, "check --llm-url")])
def test_a_model_that_guesses_gets_no_note(extract, server, tmp_path, answer, why):
    server.says(answer)
    for result in (extract(), extract(command="view", out="page.html"), extract(command="cohort")):
        assert (result.exit_code, why in result.output, "--llm-insist" in result.output) == (1, True, True)
    assert "Zipaquirá" not in "".join(server.prompts)
    assert not (tmp_path / "out/notes.csv").exists()


def test_the_user_may_insist_and_the_run_records_the_result(extract, tmp_path):
    assert extract("--llm-insist").exit_code == 0
    assert (recorded(tmp_path)["score"], recorded(tmp_path)["passed"]) == (0.5, False)


def test_a_cohort_keeps_the_result_for_its_tables(extract, run, tmp_path):
    assert extract("--llm-insist", command="cohort").exit_code == 0
    run("cohort", "tables", tmp_path / "study.cohort", "--out", tmp_path / "out")
    assert recorded(tmp_path)["score"] == 0.5


def test_a_model_that_knows_passes(extract, server, vocabulary, tmp_path):
    server.answer = knowing(vocabulary, lambda case: "no" if case.truth == "absent" else "yes")
    assert extract().exit_code == 0
    assert (recorded(tmp_path)["score"], recorded(tmp_path)["passed"]) == (1, True)


def test_evaluate_only_reports_the_check(run, server, vocabulary, tmp_path):
    (tmp_path / "gold.txt").write_text("Refiere [insomnio](insomnia).", encoding="utf-8")
    options = "--vocabulary", vocabulary, "--llm-url", server.url, "--llm-model", "fake", "--llm-task", "verify"
    result = run("evaluate", tmp_path / "gold.txt", "--out", tmp_path / "out", "--resamples", 0, *options)
    assert (result.exit_code, "guessing" in result.output) == (0, True)


def joint_answer(case):
    status = "negated" if case.truth == "denied" else "affirmed"
    mention = {"concept": case.concept, "quote": case.text[case.start : case.end], "status": [status]}
    return json.dumps({"mentions": [] if case.truth == "absent" else [mention]})


@pytest.mark.parametrize(
    ("pipeline", "task", "say"),
    [
        ("llm", "joint", joint_answer),
        ("llm", "zero-shot", lambda case: "yes" if case.truth == "affirmed" else "no"),
        ("llm", "extract", lambda case: "none" if case.truth == "absent" else case.text),
        ("als", "presence", lambda case: json.dumps([case.concept] if case.truth == "affirmed" else [])),
        ("intellectual_disability", "verify", lambda case: "yes" if case.truth == "affirmed" else "no"),
        ("diagnosis", None, lambda case: f"DX @@ {case.text * (case.truth == 'affirmed')} ##"),
    ],
)
def test_right_answers_score_full_marks_with_one_request_for_each_sentence(server, pipeline, task, say):
    nlp = build(pipeline)
    LlmSettings(url=server.url, model="fake", task=task, context_length=8192).apply(nlp)
    server.answer = knowing("psychiatry" if pipeline == "llm" else pipeline, say)
    trial = try_model(nlp)
    assert (trial.score, len(server.bodies)) == (1, trial.positives + trial.negatives)
    assert min(trial.positives, trial.negatives) >= 4


def test_a_vocabulary_that_we_have_no_sentences_for_is_checked_by_its_names(vocabulary):
    own = load_vocabulary(vocabulary)
    cases = _cases(replace(own, concepts={"hallucinations": own.concepts["hallucinations"]}))
    assert {case.text[case.start : case.end] for case in cases if case.truth == "affirmed"} == {"alucinaciones"}


def test_progress_moves_with_each_note_of_a_batch(server, vocabulary, tmp_path):
    (tmp_path / "notes.csv").write_text("id,text\n1,Nota una.\n2,Nota dos.\n3,Nota tres.\n", encoding="utf-8")
    shown, moved = [], threading.Semaphore(1)

    def progress(stage, done, total):
        shown.extend([done] if stage == "notes" else [])
        moved.release()

    # Each note is answered only once the one before it has been shown.
    server.answer = lambda prompt: '{"mentions":[]}' if "Nota " not in prompt or moved.acquire(timeout=5) else 404
    spec = PipelineSpec("llm", vocabulary, {"url": server.url, "model": "fake", "insist": True})
    manifest = extraction.extract(Source(tmp_path / "notes.csv"), tmp_path / "out", spec, Settings(), progress=progress)
    assert (manifest["failed"], shown[:3], shown[-1]) == (0, [1, 2, 3], 3)
