import csv
import json

import pytest

FOUND = '{"mentions":[{"concept":"insomnia","quote":"pasa la noche en vela","status":["affirmed"]}]}'
GOLD = "Ella [pasa la noche en vela](insomnia).\nEstá [triste](depressed_mood) desde ayer.\n"


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def options(server, vocabulary, tmp_path):
    return ["--vocabulary", vocabulary, "--llm-url", server.url, "--llm-model", "fake", "--out", tmp_path / "out"]


@pytest.fixture
def insisting(options):
    """The fake model knows nothing of the sentences that it is checked on."""
    return [*options, "--llm-insist"]


@pytest.fixture
def notes(tmp_path):
    text = "id,text\n1,Niega alucinaciones y pasa la noche en vela.\n2,Está triste desde hace días.\n"
    (tmp_path / "notes.csv").write_text(text, encoding="utf-8")
    return tmp_path / "notes.csv"


@pytest.fixture
def gold(tmp_path):
    (tmp_path / "gold.txt").write_text(GOLD, encoding="utf-8")
    return tmp_path / "gold.txt"


def test_extract_leaves_a_failed_note_empty(run, server, notes, insisting, tmp_path):
    server.answer = lambda prompt: FOUND if "triste desde" not in prompt else 500
    assert run("extract", notes, "--pipeline", "llm", *insisting).exit_code != 0
    assert [row["insomnia"] for row in rows_of(tmp_path / "out/notes.csv")] == ["1", ""]
    assert [row["concept"] for row in rows_of(tmp_path / "out/mentions.csv")] == ["insomnia"]
    manifest = json.loads((tmp_path / "out/run.json").read_text(encoding="utf-8"))
    assert (manifest["failed"], manifest["counts"]["retries"]) == (1, 3)


@pytest.mark.parametrize(("only", "concepts"), [([], ["hallucinations", "insomnia"]), (["--llm-only"], ["insomnia"])])
def test_naming_a_model_adds_it_to_the_default_pipeline(run, server, notes, insisting, tmp_path, only, concepts):
    server.says(FOUND)
    assert run("extract", notes, *insisting, *only).exit_code == 0
    assert [row["concept"] for row in rows_of(tmp_path / "out/mentions.csv") if row["note_id"] == "1"] == concepts


def test_a_task_without_evidence_asks_what_the_table_is_to_mean(run, server, notes, insisting):
    result = run("extract", notes, "--pipeline", "llm", "--llm-task", "zero-shot", "--task", "mentioned", *insisting)
    assert result.exit_code == 0
    assert server.prompts and all("even as absent" in prompt for prompt in server.prompts)


def test_the_llm_pipeline_needs_a_model(run, notes, tmp_path, no_network):
    result = run("extract", notes, "--pipeline", "llm", "--out", tmp_path / "out")
    assert (result.exit_code, "--llm-model" in result.output) == (1, True)


@pytest.mark.parametrize(("flag", "recall"), [([], 1), (["--failed-as-negative"], 2 / 3)])
def test_evaluate_can_count_failures_as_negatives(run, server, gold, options, tmp_path, flag, recall):
    server.answer = lambda prompt: FOUND if "vela" in prompt else "No puedo ayudar."
    assert run("evaluate", gold, "--pipeline", "llm", "--resamples", 0, *options, *flag).exit_code != 0
    metrics = json.loads((tmp_path / "out/metrics.json").read_text(encoding="utf-8"))
    assert metrics["affirmed"]["recall"] == pytest.approx(recall)


def test_compare_measures_each_model_and_task_without_the_cache(
    run, server, gold, options, tmp_path, monkeypatch, cache_folder
):
    monkeypatch.setattr("es_psych_concepts.cli.llm.find_spec", lambda name: None)
    server.answer = lambda prompt: FOUND if "mentions" in prompt else "no"
    tasks = ["--llm-task", "joint", "--llm-task", "zero-shot", "--llm-asks", "mentioned"]
    result = run("llm", "compare", gold, *options, "--llm-model", "other", *tasks, "--price-per-hour", 2)
    assert not cache_folder.exists()
    assert (result.exit_code, "Energy is not measured" in result.output) == (0, True)
    joint, zero_shot, *others = rows_of(tmp_path / "out/comparison.csv")
    assert [(row["model"], row["task"]) for row in others] == [("other", "joint"), ("other", "zero-shot")]
    assert [float(row["requests_per_100"]) for row in (joint, zero_shot)] == [100, 400]
    assert (float(joint["prompt_tokens_per_100"]), float(joint["affirmed_f1"])) == (10_000, 0.8)
    assert (joint["dropped_quotes"], joint["watt_hours_per_100"]) == ("1", "")
    assert float(joint["cost_per_million"]) == pytest.approx(float(joint["seconds_per_100"]) * 10_000 / 3600 * 2)
    page = (tmp_path / "out/comparison.html").read_text(encoding="utf-8")
    assert "other, zero-shot" in page and "Cost per million" in page


def test_compare_says_why_every_note_failed(run, server, gold, options, monkeypatch):
    monkeypatch.setattr("es_psych_concepts.cli.llm.find_spec", lambda name: None)
    server.says(404)
    result = run("llm", "compare", gold, *options)
    assert (result.exit_code, "check --llm-url and --llm-model" in result.output) == (3, True)


def test_compare_measures_whole_pipelines_beside_the_models(run, server, gold, options, tmp_path, monkeypatch):
    monkeypatch.setattr("es_psych_concepts.cli.llm.find_spec", lambda name: None)
    server.says(FOUND)
    assert run("llm", "compare", gold, *options, "--against", "psychiatry").exit_code == 0
    model, rules = rows_of(tmp_path / "out/comparison.csv")
    assert (float(model["check"]), model["cpu_seconds_per_100"]) == (0.5, "")
    assert (rules["model"], rules["check"], float(rules["requests_per_100"])) == ("psychiatry", "", 0)
    assert float(rules["cpu_seconds_per_100"]) > 0
