import shutil
import subprocess
from pathlib import Path

import openpyxl
import pytest
import srsly

from es_psych_concepts.gold import read_gold


class Sheet:
    """The review sheet, as a reviewer fills it in."""

    def __init__(self):
        self.book = openpyxl.load_workbook("tasks.xlsx")
        self.sheet = self.book["review"]
        self.columns = {cell.value: cell.column for cell in self.sheet[2]}

    def put(self, note_id, at_words=None, **cells):
        """Write in the note's row with these words, or else in its last row that has none."""
        words = self.columns["words"] - 1
        rows = [n for n, row in enumerate(self.sheet.values, 1) if row[0] == note_id and row[words] == at_words]
        for name, value in cells.items():
            self.sheet.cell(rows[-1], self.columns[name]).value = value
        self.book.save("tasks.xlsx")


@pytest.fixture
def sheet(run):
    run("export notes.csv --format xlsx --out tasks.xlsx")
    return Sheet()


def imported(run, path="tasks.xlsx"):
    run(f"import {path} --out gold.jsonl")
    return read_gold(Path("gold.jsonl"))


def test_corrections_come_back(run, sheet, texts, mentions):
    sheet.put("007", "alucinaciones", negated=None, uncertain="Sí")
    sheet.put("007", "insomnio", wrong="x")
    sheet.put("007", words="Animo marchito", concept="ánimo deprimido", historical=1, reviewed="yes")
    sheet.put("008", reviewed="skip")
    sheet.put("009", reviewed=True)
    first, last = imported(run)
    assert (first.id, first.text) == ("007", texts["007"])
    assert mentions(first) == [
        ("alucinaciones", "hallucinations", "uncertain"),
        ("ánimo  marchito", "depressed_mood", "historical"),
    ]
    assert (last.id, last.spans) == ("009", ())


def test_an_untouched_workbook_is_no_gold(run, sheet):
    assert "3 unreviewed" in run("import tasks.xlsx --out gold.jsonl", status=1)


def test_no_cell_is_a_formula(sheet):
    cells = [cell for each in sheet.book for row in each.rows for cell in row]
    assert [cell.data_type for cell in cells if "=SUM" in str(cell.value)] == ["s", "s"]


def test_a_long_note_and_repeated_words(run):
    text = (
        "Pena _x0041_\x0b. "
        + "Sin novedades en el turno. " * 2000
        + "Apenas come, con insomnio, a\u0301nimo bajo y pena."
    )
    srsly.write_jsonl("long.jsonl", [{"id": "1", "text": text}])
    run("export long.jsonl --format xlsx --out tasks.xlsx")
    sheet = Sheet()
    sheet.put("1", "insomnio", words="con insomnio")
    sheet.put("1", words="ánimo bajo", concept="depressed_mood")
    sheet.put("1", words="pena", concept="depressed_mood", reviewed="x")
    [note] = imported(run)
    assert note.text == text
    assert [span.start for span in note.spans] == [
        text.index("con insomnio"),
        text.index("a\u0301nimo"),
        text.rindex("pena"),
    ]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ({"words": "secreto", "concept": "anxiety"}, "its words are not in note 009"),
        ({"words": "análisis"}, "needs both its words and its concept"),
        ({"words": "análisis", "concept": "anxiety", "negated": "quizá"}, "'negated' must be empty, x, yes or no"),
        ({"words": "análisis", "concept": "nostalgia"}, "no concept of"),
    ],
)
def test_mistakes_are_named(run, sheet, cells, message):
    sheet.put("009", reviewed="yes", **cells)
    assert message in run("import tasks.xlsx --out gold.jsonl", status=1)


def test_another_workbook_is_refused(run):
    openpyxl.Workbook().save("other.xlsx")
    assert "not a workbook from `review export`" in run("import other.xlsx --out gold.jsonl", status=1)


@pytest.mark.real
def test_a_workbook_saved_by_libreoffice_imports(run, sheet, texts, mentions, tmp_path):
    sheet.put("007", reviewed="yes")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [
        shutil.which("soffice"),
        profile,
        "--headless",
        "--convert-to",
        "xlsx",
        "--outdir",
        "saved",
        "tasks.xlsx",
    ]
    subprocess.run(command, check=True, timeout=300)
    [note] = imported(run, "saved/tasks.xlsx")
    assert note.text == texts["007"]
    assert mentions(note) == [("alucinaciones", "hallucinations", "negated"), ("insomnio", "insomnia")]
