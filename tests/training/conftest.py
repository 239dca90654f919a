from itertools import product
from pathlib import Path

import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main

VOCABULARY = Path(__file__).parent / "vocabulary"
# The vocabulary has no phrase for "desvelos" or "achantado".
FINDINGS = [
    "[desvelos](insomnia)",
    "[insomnio](insomnia)",
    "[achantado](sadness)",
    "[tristeza](sadness)",
    "tos",
    "asma",
]
FRAMES = ["Refiere {}.", "Viene con {}.", "Hoy {}.", "Sigue con {}.", "Cuenta {} desde mayo.", "Acude por {} y gripa."]
ENDINGS = ["", " Vive en Pasto.", " Trae exámenes."]


@pytest.fixture(scope="session")
def run():
    """A command on the small vocabulary."""

    def invoke(*args, vocabulary=VOCABULARY):
        words = ["--vocabulary", vocabulary] if vocabulary else []
        return CliRunner().invoke(main, list(map(str, [*args, *words])), catch_exceptions=False)

    return invoke


@pytest.fixture(scope="session")
def sentences(tmp_path_factory):
    path = tmp_path_factory.mktemp("sentences") / "sentences.txt"
    lines = [frame.format(finding) + ending for finding, frame, ending in product(FINDINGS, FRAMES, ENDINGS)]
    path.write_text("\n".join(["// model-written", *lines]), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def gold(run, sentences):
    assert run("synthesize", sentences, "--out", sentences.parent).exit_code == 0
    return sentences.parent / "notes.jsonl"


@pytest.fixture(scope="session")
def trained(run, gold, tmp_path_factory):
    """The folder of `train all`."""
    out = tmp_path_factory.mktemp("trained")
    result = run("train", "all", gold, "--out", out, "--steps", 60)
    assert result.exit_code == 0, result.output
    return out
