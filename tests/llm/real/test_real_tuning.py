"""A tiny fine-tuning of real weights: stopped, continued, moved, and served by Ollama."""

import re
import shutil
import sys

import pytest
import spacy
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.core import tuning
from es_psych_concepts.core.pretrained import quickest_dtype
from es_psych_concepts.workflows.llm.settings import model_of
from es_psych_concepts.workflows.spec import PipelineSpec
from es_psych_concepts.workflows.training import lessons
from es_psych_concepts.workflows.training.lora import loading_options
from es_psych_concepts.workflows.training.packing import Pair, answer_loss

pytestmark = pytest.mark.real

NOTE = "Vive sola. Niega desvelos."
FOUND = [("desvelos", "insomnia", [{"flag": "negated", "rule": "llm", "start": 11, "end": 16}])]


def found(nlp):
    doc = nlp(NOTE)
    return [(span.text, span.label_, span._.cues) for span in doc.spans["sc"]]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, vocabulary, smol):
    """The pipeline's folder, and what was printed by the run that finished what another had begun."""
    folder, save = tmp_path_factory.mktemp("tuning"), tuning.save_checkpoint
    notes = (
        f"=== {day} patient={day}\nVive sola. Niega [desvelos](insomnia negated).{' ' * day}Día" for day in range(7)
    )
    (folder / "gold.txt").write_text("\n".join(notes), "utf-8")
    options = "--out", folder / "lora", "--vocabulary", vocabulary, "--model", smol, "--epochs", 25
    command = list(map(str, ["train", "lora", folder / "gold.txt", *options]))

    def save_and_stop(path, progress, *state):
        if progress.steps == 3:
            save(path, progress, *state)
            raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lessons, "rule_examples", lambda *_: [])
        patch.setattr(tuning, "SECONDS_BETWEEN_CHECKPOINTS", 0)
        patch.setattr(tuning, "save_checkpoint", save_and_stop)
        assert CliRunner().invoke(main, command).exit_code != 0
        result = CliRunner().invoke(main, command, catch_exceptions=False)
    return shutil.move(folder / "lora", folder / "moved"), result.output


def test_a_stopped_training_goes_on_and_keeps_its_best_epoch(trained):
    pipeline, output = trained
    losses = dict(re.findall(r"Epoch (\d+) of \d+: loss (\S+)", output))
    assert "Going on from step 3 of" in output and "1" not in losses
    assert float(losses[re.search(r"Kept epoch (\d+)", output)[1]]) == min(map(float, losses.values()))
    assert sorted(path.name for path in pipeline.parent.iterdir()) == ["gold.txt", "moved"]


def test_the_tuned_model_runs_from_its_folder(trained):
    nlp = spacy.load(trained[0])
    assert "moved" in model_of(nlp).name
    assert found(nlp) == FOUND


def test_a_model_that_was_saved_switched_off_runs_in_a_command(trained, tmp_path):
    spacy.load(trained[0], disable=["llm"]).to_disk(tmp_path / "old")
    assert found(PipelineSpec(str(tmp_path / "old")).open()) == FOUND


def test_ollama_serves_the_exported_model(trained, run, configure, ollama, tmp_path):
    assert run("llm", "export", trained[0], "--out", tmp_path / "export").exit_code == 0
    ollama.create("tuned", tmp_path / "export/Modelfile")
    assert found(configure("tuned", model="tuned", url=ollama.url)) == FOUND


def test_packed_pairs_do_not_see_each_other(smol):
    from transformers import AutoModelForCausalLM

    network = AutoModelForCausalLM.from_pretrained(smol, dtype="float32", attn_implementation="eager")
    first, second = Pair([504, 2365, 314], [1165, 2]), Pair([1780, 359], [346, 2])
    packed, apart = (answer_loss(network, rows).item() for rows in ([[first, second]], [[first], [second]]))
    assert packed == pytest.approx(apart, rel=1e-4)


def test_a_gpu_gets_four_bits_and_no_emulated_bfloat16(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert "quantization_config" not in loading_options()
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda including_emulation=True: including_emulation)
    monkeypatch.setitem(sys.modules, "bitsandbytes", object())
    assert loading_options()["quantization_config"].load_in_4bit
    assert quickest_dtype() == "float16"
