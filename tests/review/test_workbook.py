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

    def rearrange(self, change):
        """Replace the rows under the instructions, header first, with `change(rows)`."""
        for merged in list(self.sheet.merged_cells.ranges):
            self.sheet.unmerge_cells(str(merged))
        rows = change([dict(zip(self.columns, row, strict=True)) for row in list(self.sheet.values)[1:]])
        self.sheet.delete_rows(2, self.sheet.max_row)
        for row in rows:
            self.sheet.append([row.get(name) for name in self.columns])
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


def test_sorting_loses_nothing_even_if_it_moves_the_header(run, sheet, mentions):
    sheet.put("007", reviewed="yes")
    sheet.rearrange(lambda rows: sorted(rows, key=lambda row: row["concept"] or "~"))
    [note] = imported(run)
    assert mentions(note) == [("alucinaciones", "hallucinations", "negated"), ("insomnio", "insomnia")]


def test_the_row_of_titles_may_be_sorted_in_too(run, sheet):
    sheet.put("007", reviewed="sí")
    titles = dict(zip(sheet.columns, next(sheet.sheet.values), strict=True))
    sheet.rearrange(lambda rows: [*rows, titles])
    assert [note.id for note in imported(run)] == ["007"]


@pytest.mark.parametrize(
    ("option", "title", "concept", "definition"),
    [
        ("", "De otra persona", "insomnio · insomnia", "Dificultad para conciliar"),
        ("--language en", "Someone else's", "insomnia · insomnia", "Trouble falling"),
    ],
)
def test_the_reviewer_sees_her_language_the_patient_and_the_date(run, mentions, option, title, concept, definition):
    Path("one.csv").write_text("note_id,patient_id,date,text\n1,007,2024-03-15,Refiere insomnio.\n")
    run(f"export one.csv --format xlsx --out tasks.xlsx {option}", vocabulary=None)
    sheet = Sheet()
    titles, _, first = (dict(zip(sheet.columns, row, strict=True)) for row in list(sheet.sheet.values)[:3])
    assert (titles["family"], first["patient_id"], first["date"]) == (title, "007", "2024-03-15")
    assert dict(sheet.book["concepts"].values)[first["concept"]].startswith(definition) and first["concept"] == concept
    sheet.put("1", reviewed="sí")
    run("import tasks.xlsx --out gold.jsonl", vocabulary=None)
    assert mentions(read_gold(Path("gold.jsonl"))[0]) == [("insomnio", "insomnia")]


def test_rows_may_be_deleted_and_inserted(run, sheet, mentions):
    sheet.put("007", reviewed="yes")
    sheet.rearrange(lambda rows: [*rows[:2], {"words": "sola", "concept": "anxiety"}, *rows[3:]])
    [note] = imported(run)
    assert mentions(note) == [("sola", "anxiety"), ("alucinaciones", "hallucinations", "negated")]


def test_an_inserted_row_that_was_sorted_away_from_its_note_is_refused(run, sheet):
    sheet.put("009", reviewed="yes")
    sheet.rearrange(lambda rows: [*rows, {"words": "los", "concept": "anxiety"}])
    assert "Fill in its note_id" in run("import tasks.xlsx --out gold.jsonl", status=1)


@pytest.mark.parametrize("changes", [{}, {"concept": "Ansiedad", "start": None}])
def test_a_copied_or_typed_row_is_another_mention(run, changes):
    srsly.write_jsonl("one.jsonl", [{"id": "1", "text": "Tuvo ansiedad. Hoy, ansiedad no."}])
    run("export one.jsonl --format xlsx --out tasks.xlsx")
    Sheet().rearrange(lambda rows: [*rows[:2], rows[1] | changes | {"negated": "x", "reviewed": "yes"}])
    [note] = imported(run)
    assert [(span.start, span.flags) for span in note.spans] == [(5, ()), (20, ("negated",))]


def test_work_in_a_copy_of_the_sheet_is_not_passed_over(run, sheet):
    sheet.book.copy_worksheet(sheet.sheet)
    sheet.put("007", reviewed="yes")
    assert "both hold a review" in run("import tasks.xlsx --out gold.jsonl", status=1)


def test_corrections_without_a_yes_are_named(run, sheet):
    sheet.put("007", "insomnio", wrong="x")
    sheet.put("009", reviewed="yes")
    output = run("import tasks.xlsx --out gold.jsonl")
    assert "so left out: note 007." in output and "0 skipped, 2 unreviewed" in output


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
        ({"wrong": "x"}, "an x but no mention"),
        ({"words": "análisis", "concept": "anxiety", "wrong": "ok"}, "'wrong' must be empty, x, yes or no"),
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
