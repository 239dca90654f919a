"""A tiny training of the encoder, on the real pretrained weights."""

import pytest
import spacy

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
