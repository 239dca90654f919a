import csv
import subprocess
from datetime import date

import openpyxl
import pytest

from es_psych_concepts.io import xlsx
from es_psych_concepts.io.writers import write_table

SCHEMA = {"id": str, "text": str, "n": int, "flag": bool, "date": date}
TEXTS = [
    "=1+1",
    "+A1",
    "- llora",
    "@SUM(1)",
    "\t=1",
    " =1",
    "<r><t>x</t></r>",
    "{=1}",
    'dice "ñ",\ny',
    "NA",
    "http://a",
]
FORMULAS = 6
ROWS = [[f"00{number}", text, -number, True, "2023-01-16"] for number, text in enumerate(TEXTS)]


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def test_csv_defuses_text_and_leaves_numbers(tmp_path):
    write_table(tmp_path / "t.csv", SCHEMA, [*ROWS, ["-5", "a\0b", None, False, None]])
    _, *rows, last = read_csv(tmp_path / "t.csv")
    assert [row[1] for row in rows] == ["'" + text for text in TEXTS[:FORMULAS]] + TEXTS[FORMULAS:]
    assert rows[1] == ["001", "'+A1", "-1", "1", "2023-01-16"]
    assert last == ["-5", "a b", "", "0", ""]


def test_xlsx_holds_text_unchanged_and_goes_on_in_further_sheets(tmp_path, monkeypatch):
    monkeypatch.setattr(xlsx, "MAX_ROWS", 7)
    write_table(tmp_path / "t.xlsx", SCHEMA, ROWS)
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert [(sheet.title, sheet["A1"].value, sheet.max_row) for sheet in book] == [("t", "id", 7), ("t 2", "id", 6)]
    rows = [row for sheet in book for row in sheet.iter_rows(min_row=2)]
    assert [[row[0].value, row[1].value] for row in rows] == [row[:2] for row in ROWS]
    assert {cell.data_type for row in rows for cell in row[:2]} == {"s"}
    assert [path.name for path in tmp_path.iterdir()] == ["t.xlsx"]


def test_parquet_is_typed_even_where_a_column_is_empty(tmp_path):
    from pyarrow import parquet

    write_table(tmp_path / "t.parquet", SCHEMA, [["007", "=1", None, True, "2023-01-16"]])
    table = parquet.read_table(tmp_path / "t.parquet")
    assert table.to_pylist() == [{"id": "007", "text": "=1", "n": None, "flag": 1, "date": date(2023, 1, 16)}]
    assert table.schema.field("n").type == "int64"


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_a_table_that_breaks_off_leaves_the_old_one(tmp_path, suffix):
    def rows():
        yield ROWS[0]
        raise OSError("disk full")

    (tmp_path / f"t.{suffix}").write_text("old")
    with pytest.raises(OSError, match="disk full"):
        write_table(tmp_path / f"t.{suffix}", SCHEMA, rows())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.real
def test_r_and_pandas_read_the_csv_as_the_docs_say(tmp_path):
    import pandas

    write_table(tmp_path / "t.csv", SCHEMA, [*ROWS, ["1e5", "a\0\x1ab", None, False, None]])
    script = """t <- read.csv("t.csv", colClasses = c(id = "character"), na.strings = "", encoding = "UTF-8")
        cat(nrow(t), t$id[c(1, 12)], t$text[10], utf8ToInt(t$text[9])[7], sum(t$n, na.rm = TRUE), is.na(t$date[12]))"""
    shown = subprocess.run(["Rscript", "-e", script], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert shown.stdout == f"12 000 1e5 NA {ord('ñ')} -55 TRUE"
    frame = pandas.read_csv(tmp_path / "t.csv", dtype={"id": str}, keep_default_na=False, na_values=[""])
    assert list(frame.id) == [row[0] for row in ROWS] + ["1e5"]
    assert list(frame.text[FORMULAS:-1]) == TEXTS[FORMULAS:] and frame.n.sum() == -55


@pytest.mark.real
def test_libreoffice_runs_no_cell(tmp_path):
    for name in ("a.xlsx", "b.csv"):
        write_table(tmp_path / name, SCHEMA, ROWS)
    office = ["soffice", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", "--headless"]
    as_csv = ["--convert-to", "csv:Text - txt - csv (StarCalc):44,34,76", "--outdir", "seen", "a.xlsx", "b.csv"]
    subprocess.run([*office, *as_csv], cwd=tmp_path, capture_output=True, check=True)
    expected = [[note_id, text, str(n), "1", day] for note_id, text, n, _, day in ROWS]
    assert read_csv(tmp_path / "seen" / "a.csv")[1:] == expected
    assert read_csv(tmp_path / "seen" / "b.csv")[1][1] == "'=1+1"
