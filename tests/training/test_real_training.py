"""A tiny training of each model that needs torch, on the real pretrained weights."""

import re
import shutil
import sys

import pytest
import spacy

from es_psych_concepts.workflows.llm.settings import model_of
from es_psych_concepts.workflows.spec import PipelineSpec
from es_psych_concepts.workflows.training.lora import loading_options

pytestmark = pytest.mark.real


def test_encoder_finds_a_paraphrase_and_joins_the_hybrid(run, gold, tmp_path):
    brief = "--steps", 20, "--epochs", 1, "--samples-per-epoch", 1000
    result = run("train", "all", gold, "--out", tmp_path, "--encoder", *brief)
    assert result.exit_code == 0 and "spancat + encoder" in result.output
    nlp = spacy.load(tmp_path / "encoder")
    encoder = nlp.get_pipe("encoder")
    encoder.from_bytes(encoder.to_bytes())
    doc, empty = nlp.pipe(["Viene con tos. Hoy triste. Niega desvelos.", ""])
    assert [(span.text, span.label_, span._.is_negated) for span in doc.spans["sc"]] == [
        ("triste", "sadness", False),
        ("desvelos", "insomnia", True),
    ]
    assert not empty.spans["sc"]
    assert spacy.load(tmp_path / "hybrid")("Refiere desvelos.").cats["insomnia"] == 1


def test_lora_learns_the_answers_and_loads_as_the_classifier(run, tmp_path):
    gold = tmp_path / "gold.txt"
    gold.write_text("\n".join(f"Día {day}. Niega [desvelos](insomnia negated)." for day in range(20)), "utf-8")
    result = run("train", "lora", gold, "--out", tmp_path / "lora", "--epochs", 2)
    losses = [float(loss) for loss in re.findall(r"loss (\S+)", result.output)]
    assert len(losses) == 2 and f"Kept epoch {1 + losses.index(min(losses))}" in result.output
    moved = shutil.move(tmp_path / "lora", tmp_path / "moved")
    nlp = PipelineSpec(str(moved), llm={"cache": "off"}).open()
    assert nlp.get_pipe_meta("llm").factory == "llm" and "moved" in model_of(nlp).name
    doc = nlp("Día 30. Niega desvelos.")
    assert [(span.text, span.label_, span._.cues) for span in doc.spans["sc"]] == [
        ("desvelos", "insomnia", [{"flag": "negated", "rule": "llm", "start": 8, "end": 13}])
    ]


def test_four_bits_are_asked_for_where_there_is_a_gpu(monkeypatch):
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    assert "quantization_config" not in loading_options()
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda: True)
    monkeypatch.setitem(sys.modules, "bitsandbytes", object())
    assert loading_options()["quantization_config"].load_in_4bit
