"""The tasks against real models. These are too small to be right, so most checks are of the plumbing."""

import csv
import re
from pathlib import Path

import pytest

from es_psych_concepts import build
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.pretrained import pretrained
from es_psych_concepts.pipes.llm.huggingface import HuggingFaceModel
from es_psych_concepts.pipes.llm.requests import CUT_OFF, Request
from es_psych_concepts.workflows.llm.settings import LlmSettings

pytestmark = pytest.mark.real

SMOL, FLAN = "HuggingFaceTB/SmolLM2-135M-Instruct", "google/flan-t5-small"
NOTE = "Refiere insomnio. Niega alucinaciones."
TASKS = ["zero-shot", "few-shot", "presence", "joint", "free-text", "verify", "extract", "extract-classify"]


@pytest.fixture(params=["ollama", "flan"])
def model(request):
    if request.param == "flan":
        return {"model": f"hf:{FLAN}"}
    return {"model": "smol", "url": request.getfixturevalue("ollama").url}


@pytest.mark.parametrize("task", TASKS)
def test_each_task_gives_verdicts_or_says_why_not(configure, model, task, tmp_path):
    (tmp_path / "prompt.txt").write_text("{{ text }}\nList the symptoms.", encoding="utf-8")
    prompt = str(tmp_path / "prompt.txt") if task == "free-text" else None
    doc = configure(task, **model, prompt=prompt, max_tokens=None if "shot" in task else 60)(NOTE)
    assert doc._.counts["prompt_tokens"] > 10 * doc._.counts["requests"] > 0
    assert doc._.counts["completion_tokens"] > 0
    assert all(failure.startswith("llm: the answer") for failure in doc._.failures)
    assert len(doc.cats) == (0 if doc._.failures else 4)


def test_compare_measures_both_back_ends_with_energy(run, ollama, vocabulary, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("gold.txt").write_text("Refiere [insomnio](insomnia).", encoding="utf-8")
    models = ["--llm-url", ollama.url, "--llm-model", "smol", "--llm-model", f"hf:{FLAN}"]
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


def test_the_cache_knows_a_hub_model_by_its_revision():
    assert re.search(r"'[0-9a-f]{40}'", repr(HuggingFaceModel(SMOL).identity()))


def test_a_model_without_safetensors_is_refused_and_sent_to_no_conversion_service(monkeypatch):
    from transformers import modeling_utils

    find = modeling_utils.cached_file

    def without_safetensors(name, file, **options):
        return None if "safetensors" in file else find(name, file, **options)

    monkeypatch.delenv("DISABLE_SAFETENSORS_CONVERSION", raising=False)
    monkeypatch.setattr(modeling_utils, "cached_file", without_safetensors)
    monkeypatch.setattr(modeling_utils, "auto_conversion", lambda *_, **__: pytest.fail("A conversion was asked for."))
    with pytest.raises(UserError, match="safetensors"):
        pretrained("AutoModelForCausalLM", SMOL, use_safetensors=True)


def test_the_tokenizer_is_downloaded_although_the_config_is_there_already(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    pretrained("AutoConfig", FLAN, cache_dir=tmp_path)
    assert pretrained("AutoTokenizer", FLAN, cache_dir=tmp_path).tokenize("brief") == ["▁brief"]
