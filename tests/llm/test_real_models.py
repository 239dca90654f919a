"""The tasks against real models. These are too small to be right, so most checks are of the plumbing."""

import csv
import os
import shutil
import socket
import subprocess
from pathlib import Path

import httpx
import pytest
from tenacity import retry, stop_after_delay, wait_fixed

from es_psych_concepts import build
from es_psych_concepts.pipes.llm.huggingface import HuggingFaceModel
from es_psych_concepts.pipes.llm.requests import CUT_OFF, TOO_LONG, Request
from es_psych_concepts.pipes.llm.server import ServerModel
from es_psych_concepts.workflows.llm.settings import LlmSettings

pytestmark = pytest.mark.real

OLLAMA_HOME = Path.home() / ".cache/es_psych_concepts-ci/ollama"
SMOL, FLAN = "HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"
CONTEXT = 2048
NOTE = "Refiere insomnio. Niega alucinaciones."
TASKS = ["zero-shot", "few-shot", "presence", "joint", "free-text", "verify", "extract", "extract-classify"]


@pytest.fixture(scope="module")
def ollama(tmp_path_factory):
    from huggingface_hub import snapshot_download

    home = tmp_path_factory.mktemp("ollama")
    # A copy, because Ollama follows no link out of a model's folder.
    shutil.copytree(snapshot_download(SMOL, allow_patterns=["*.json", "model.safetensors"]), home / "smol")
    (home / "Modelfile").write_text(f"FROM ./smol\nPARAMETER num_ctx {CONTEXT}\nPARAMETER num_thread 1\n")
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{free.getsockname()[1]}"
    program = OLLAMA_HOME / "env/bin/ollama"
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "OLLAMA_HOST": url, "OLLAMA_NO_CLOUD": "1"}
    with (
        (home / "log").open("w") as log,
        subprocess.Popen([program, "serve"], env=env, stdout=log, stderr=log) as process,
    ):
        try:
            retry(stop=stop_after_delay(60), wait=wait_fixed(0.2))(httpx.get)(url, trust_env=False)
            subprocess.run([program, "create", "smol"], env=env, cwd=home, check=True, capture_output=True)
            yield url
        finally:
            process.terminate()


@pytest.fixture(params=["ollama", "flan"])
def model(request):
    if request.param == "flan":
        return {"model": f"hf:{FLAN}"}
    return {"model": "smol", "url": request.getfixturevalue("ollama"), "context_length": CONTEXT}


@pytest.mark.parametrize("task", TASKS)
def test_each_task_gives_verdicts_or_says_why_not(configure, model, task, tmp_path):
    (tmp_path / "prompt.txt").write_text("{{ text }}\nList the symptoms.", encoding="utf-8")
    prompt = str(tmp_path / "prompt.txt") if task == "free-text" else None
    doc = configure(task, **model, prompt=prompt, max_tokens=None if "shot" in task else 60)(NOTE)
    assert doc._.counts["prompt_tokens"] > 10 * doc._.counts["requests"] > 0
    assert doc._.counts["completion_tokens"] > 0
    assert all(failure.startswith("llm: the answer") for failure in doc._.failures)
    assert len(doc.cats) == (0 if doc._.failures else 4)


def test_ollama_keeps_to_the_schema(configure, ollama):
    doc = configure("presence", model="smol", url=ollama)(NOTE)
    assert len(doc.cats) == 4
    assert not {"repaired_answers", "unknown_names"} & doc._.counts.keys()


def test_a_prompt_that_ollama_cuts_is_a_failure(ollama):
    (answer,) = ServerModel("smol", ollama).ask([Request("one two " * CONTEXT, max_tokens=2, may_be_cut=True)])
    assert answer.failure == TOO_LONG


def test_a_model_that_ollama_lacks_is_named(ollama):
    assert "--llm-model" in ServerModel("missing", ollama).ask(["Hello"])[0].failure


def test_compare_measures_both_back_ends_with_energy(run, ollama, vocabulary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("gold.txt").write_text("Refiere [insomnio](insomnia).", encoding="utf-8")
    models = ["--llm-url", ollama, "--llm-model", "smol", "--llm-model", f"hf:{FLAN}"]
    run("llm", "compare", "gold.txt", *models, "--llm-task", "verify", "--vocabulary", vocabulary, "--out", "out")
    rows = list(csv.DictReader(Path("out/comparison.csv").read_text(encoding="utf-8").splitlines()))
    assert [float(row["requests_per_100"]) for row in rows] == [100, 100]
    assert all(float(row["watt_hours_per_100"]) > 0 for row in rows)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["gold.txt", "out"]


def test_flan_reads_every_part_of_a_long_note():
    LlmSettings(model=f"hf:{FLAN}", task="zero-shot", only=True).apply(nlp := build("intellectual_disability"))
    doc = nlp(" ".join(f"Visit {n} was brief." for n in range(200)) + " The patient has an intellectual disability.")
    assert doc._.counts["requests"] > 1
    assert doc._.counts["prompt_tokens"] <= 512 * doc._.counts["requests"]
    assert doc.cats == {"intellectual_disability": 1}


def test_a_batch_answers_as_its_prompts_do_alone():
    questions = ["What is the capital of France?", "Answer in one word. What colour is grass in the spring?"]
    requests = [Request(question, max_tokens=12, may_be_cut=True) for question in questions]
    together, alone = (HuggingFaceModel(SMOL, concurrency=size, cache=False).ask(requests) for size in (2, 1))
    assert together == alone
    assert "Paris" in together[0].value


def test_sampling_follows_its_seed_and_a_cut_answer_fails():
    model = HuggingFaceModel(SMOL, cache=False)
    stories = [Request("Tell a story.", temperature=0.8, seed=seed, max_tokens=8, may_be_cut=True) for seed in (1, 2)]
    first, second = model.ask(stories)
    assert model.ask(stories[:1])[0].value == first.value != second.value
    assert model.ask([Request("Tell a story.", max_tokens=2)])[0].failure == CUT_OFF


def test_a_lora_adapter_loads_from_its_folder(tmp_path):
    import peft
    import torch
    import transformers

    torch.manual_seed(0)
    config = peft.LoraConfig(task_type="CAUSAL_LM", init_lora_weights=False, lora_alpha=512)
    peft.get_peft_model(transformers.AutoModelForCausalLM.from_pretrained(SMOL), config).save_pretrained(
        tmp_path / "lora"
    )
    request = Request("What is the capital of France?", max_tokens=8, may_be_cut=True)
    plain, tuned = (HuggingFaceModel(name).ask([request])[0] for name in (SMOL, str(tmp_path / "lora")))
    assert tuned.counts["prompt_tokens"] == plain.counts["prompt_tokens"]
    assert tuned.value != plain.value
