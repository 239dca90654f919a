import csv
from pathlib import Path

import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.vocabulary import load_vocabulary

SMALL_VOCABULARY = Path(__file__).parents[1] / "gold" / "small_vocabulary"
# Each emoji is one code point but two UTF-16 units, and each line end is two characters.
AWKWARD = (
    "😀😀 Acude  sola.\r\n\r\nNiega   alucinaciones. 🙂 Refiere insomnio y anda con el ánimo  marchito <q>hoy</q>."
)
NOTES = {
    "007": AWKWARD,
    "008": "=SUM(1) Madre con anhedonia. Tiene ansiedad.",
    "009": "Trae los análisis.",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs `review` in a folder that holds notes.csv."""
    monkeypatch.chdir(tmp_path)
    with Path("notes.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("note_id", "patient_id", "text"), *((n, f"p{n}", t) for n, t in NOTES.items())])

    def run(line, status=0, vocabulary=SMALL_VOCABULARY):
        arguments = ["review", *line.split(), *(["--vocabulary", str(vocabulary)] if vocabulary else [])]
        result = CliRunner().invoke(main, arguments, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result.output

    return run


@pytest.fixture
def texts():
    return dict(NOTES)


@pytest.fixture(scope="session")
def vocabulary():
    return load_vocabulary(SMALL_VOCABULARY)


@pytest.fixture
def mentions():
    return lambda note: [(note.text[span.start : span.end], span.label, *span.flags) for span in note.spans]
