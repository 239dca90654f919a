import csv
import io
import json
from datetime import date, datetime

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers import NoteReader, Source, read_notes, read_table, to_doc

HEADER = ["note_id", "patient_id", "date", "text"]
ROWS = [
    ["007", "1e5", "2023-01-16", 'Ánimo triste; dice "no duermo",\r\ny llora.'],
    ["1e5", "0012", "2023-02-03", "  Niega alucinaciones."],
]
EXPECTED = [(note_id, patient, date.fromisoformat(day), text) for note_id, patient, day, text in ROWS]


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def as_xlsx(*sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append([cell.replace("\r", "_x000D_") if isinstance(cell, str) else cell for cell in row])
    book.save(content)
    return content.getvalue()


def fields(notes):
    assert [note.failure for note in notes if note.failure] == []
    return [(note.id, note.patient_id, note.date, note.text) for note in notes]


PLAIN = as_csv([HEADER, *ROWS])
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
SAVED = {
    "plain.csv": PLAIN,
    "bom.csv": PLAIN.encode("utf-8-sig"),
    "excel.csv": as_csv([HEADER, *ROWS], delimiter=";").encode("cp1252"),
    "unicode.txt": as_csv([HEADER, *ROWS], delimiter="\t").encode("utf-16"),
    "no_bom.tsv": as_csv([HEADER, *ROWS], delimiter="\t").encode("utf-16-le"),
    "pipes.csv": as_csv([HEADER, *ROWS], delimiter="|"),
    "title.csv": as_csv([["Notas"], ["Fecha:", "2024-01-01"], [], HEADER, ROWS[0], [""] * 4, [], ROWS[1]]),
    "hint.csv": "sep=;\n" + as_csv([HEADER, *ROWS], delimiter=";"),
    "spanish.csv": as_csv([["ID de la Nota ", "Nº Historia", "FECHA ATENCIÓN", "Evolución"], *ROWS]),
    "joined.csv": as_csv([HEADER, ROWS[0], HEADER, ROWS[1]]),
    "console.csv": as_csv([HEADER, ["-----"] * 4, *ROWS]),
    "escaped.csv": as_csv([HEADER, *ROWS], lineterminator="\n").replace("\r", "_x000D_"),
    "reversed.csv": as_csv([[*row[::-1], ""] for row in (HEADER, *ROWS)]),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "array.json": json.dumps(RECORDS, indent=1),
    "plain.xlsx": as_xlsx([HEADER, *ROWS]),
    "title.xlsx": as_xlsx([["Léame"]], [["Informe"], [], *([None, *row] for row in (HEADER, *ROWS))]),
    "continued.xlsx": as_xlsx([HEADER, ROWS[0]], [HEADER, ROWS[1]]),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_way_of_saving_gives_the_same_notes(read, name):
    assert fields(read(SAVED[name], name)) == EXPECTED


def test_parquet_with_typed_columns(tmp_path):
    import pyarrow.parquet

    stamps = pyarrow.array([datetime(2023, 1, 17, 2), None], pyarrow.timestamp("ns", "America/Bogota"))
    columns = {"id": [1, 2], "paciente": [12.0, None], "fecha": stamps, "texto": ["Llora.", "Ríe."]}
    pyarrow.parquet.write_table(pyarrow.table(columns), tmp_path / "notes.parquet")
    notes = read_notes(Source(tmp_path / "notes.parquet"))
    assert fields(list(notes)) == [("1", "12", date(2023, 1, 16), "Llora."), ("2", "", None, "Ríe.")]


def test_workbook_numbers_keep_the_zeros_that_they_show(read):
    book, content = (
        openpyxl.load_workbook(io.BytesIO(as_xlsx([HEADER, [7, 12.0, date(2023, 2, 1), "a"]]))),
        io.BytesIO(),
    )
    book.active["A2"].number_format = "0000"
    book.save(content)
    assert fields(read(content.getvalue(), "notes.xlsx")) == [("0007", "12", date(2023, 2, 1), "a")]


def test_different_tables_in_a_workbook_need_the_sheet(read):
    content = as_xlsx([["id", "text"], ["1", "a"]], [["note_id", "texto"], ["2", "b"]])
    with pytest.raises(UserError, match="--sheet"):
        read(content, "notes.xlsx")
    assert [note.text for note in read(content, "notes.xlsx", sheet="sheet1")] == ["b"]


@settings(max_examples=40, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text('añ ,;|\t"\r\n\\', max_size=12), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_text_survives_csv(tmp_path_factory, texts, separator):
    path = tmp_path_factory.mktemp("csv") / "notes.csv"
    rows = [["id", "text"], *([f"n{number}", f"{text}x"] for number, text in enumerate(texts))]
    path.write_bytes(as_csv(rows, delimiter=separator).encode())
    assert [[note.id, note.text] for note in NoteReader(Source(path))] == rows[1:]


def test_the_first_accent_may_come_late(read):
    content = "id,text\n" + "".join(f"{number},{'sin cambios ' * 50}\n" for number in range(500)) + "500,depresión\n"
    assert read(content.encode("cp1252"))[-1].text == read(content)[-1].text == "depresión"


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (b"2,p,2023-01-01,triste, llora", "5 cells"),
        (b"2,p,2023-01-01", "3 cells"),
        (b'2,p,2023-01-01,"sin cerrar', "quote"),
        (b"2,p,2023-01-01,#NAME?", "replaced the text"),
        (rb"2,p,2023-01-01,{\rtf1 depresi\'f3n y", "RTF is cut"),
        ("2,p,2023-01-01,depresiÃ³n".encode(), "garbled"),
        ("2,p,2023-01-01,DEPRESIÃ“N".encode(), "garbled"),
        (b"2,p,2023-01-01,con depresi?n", "lost"),
        (b'2,p,2023-01-01,"[""uno"", ""dos""]"', "JSON list"),
        (b"2,p,2023-01-01," + b"a" * 2_000_001, "2,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_row_costs_only_itself(read, row, reason):
    lines = [",".join(HEADER).encode(), "1,p,2023-01-01,sí".encode(), row, b'3,p,2023-01-01,"uno, dos"']
    first, bad, last = read(b"\n".join(lines))
    assert (first.text, last.text) == ("sí", "uno, dos")
    assert bad.place == "row 3" and reason in bad.failure
    assert (bad.id, bad.patient_id) == ("2", "p")


def test_bytes_outside_the_encoding_fail_their_row(read):
    good, bad = read(b"id,text\n1,s\xc3\xad\n2,s\xed\n", encoding="utf-8")
    assert good.text == "sí" and "--encoding" in bad.failure


def test_quotes_that_the_export_did_not_escape(read):
    notes = read('id\ttext\n1\t"Me quiero morir", dice\n2\tsigue igual\n', "notes.tsv")
    assert [note.text for note in notes] == ['"Me quiero morir", dice', "sigue igual"]


def test_one_column_keeps_its_commas(read):
    assert [note.text for note in read("texto\nLlora, grita\nDuerme\n")] == ["Llora, grita", "Duerme"]


def test_bad_json_lines(read):
    lines = [
        '{"id": 1, "text": "a\\ud83d"}',
        "{oops",
        "[1]",
        "[" * 100_000,
        '{"ID": 5, "Text": "b", "date": "2023-01-20"}',
    ]
    notes = read("\n".join(lines), "notes.jsonl")
    assert [bool(note.failure) for note in notes] == [False, True, True, True, False]
    assert fields([notes[0], notes[4]]) == [("1", "", None, "a\ufffd"), ("5", "", date(2023, 1, 20), "b")]


def test_what_is_odd_but_readable_gets_a_warning(read):
    rows = [["", "p", "2023-01-20", "a"], ["2", "", "ayer", "a"], ["3", "1,02E+09", "NULL", "a"]]
    warnings = [" ".join(note.warnings) for note in read(as_csv([HEADER, *rows]), patient_ids="merge")]
    assert "no id" in warnings[0]
    assert "no patient id" in warnings[1] and "date cannot be read" in warnings[1]
    assert "rounded" in warnings[2] and "no date" in warnings[2]


def test_duplicate_ids_are_settled_by_an_option(read):
    content = "id,text\n7,a\n8,b\n7,c\n"
    with pytest.raises(UserError, match="row 2 and row 4.*--duplicate-ids"):
        read(content)
    assert [note.id for note in read(content, duplicate_ids="number")] == ["7", "8", "7#2"]
    assert [note.is_readable for note in read(content, duplicate_ids="first")] == [True, True, False]
    assert [note.id for note in read(content, patient_column="id")] == ["1", "2", "3"]


@pytest.mark.parametrize(
    "header",
    [
        "encounter_id,patient_key,encounter_date,clinical_text",
        "id_atencion,cod_pac,f_atencion,descripcion_nota",
        "NOTE_CSN_ID,PAT_MRN_ID,CONTACT_DATE,NOTE_TEXT",
        "IDNOTA,IDPACIENTE,FECHAATENCION,TEXTONOTA",
        "Nº,N° HC,Día,Notas clínicas",
        "uid,id_usuario,created_at,texto_anonimizado",
        "Código,CC,Fecha,Relato",
    ],
)
def test_obvious_columns_need_no_option(read, header):
    assert fields(read(f"{header}\nn1,007,2023-01-16,Llora.\n")) == [("n1", "007", date(2023, 1, 16), "Llora.")]


def test_a_name_that_may_mean_something_else_goes_by_its_cells(read):
    notes = read("visit_id,CC,plan de salud,text\n7,low mood,Sura,a\n7,no sleep,Sura,b\n")
    assert fields(notes) == [("1", "", None, "a"), ("2", "", None, "b")]


def test_numbered_text_columns_are_all_read(read):
    assert read("texto1,texto2\nLlora.,Grita.\n")[0].text == "Llora.\n\nGrita."


def test_a_sure_text_column_is_not_held_up_by_another_long_one(tmp_path):
    (tmp_path / "notes.csv").write_text("direccion,text\n" + "calle " * 20 + ",Llora.\n", encoding="utf-8")
    reader = NoteReader(Source(tmp_path / "notes.csv"))
    assert [note.text for note in reader] == ["Llora."] and "'direccion'" in reader.notices[0]
    assert NoteReader(Source(tmp_path / "notes.csv", ("text",))).notices == []


def test_a_databases_null_is_no_text(read):
    empty, pooled, undated = read(
        "paciente,fecha,texto\nEva Gil,2023-01-16,NULL\nNULL,2023-01-16,a\nAna Ruiz,sin fecha,a\n"
    )
    assert empty.skipped and "no patient id" in pooled.warnings[0]
    assert fields([pooled, undated]) == [("2", "", date(2023, 1, 16), "a"), ("3", "Ana Ruiz", None, "a")]


def test_cells_past_a_workbooks_header_are_not_lost_in_silence(read):
    spilled, whole = read(as_xlsx([["id", "text"], [1, "Llora", " y grita"], [2, "Duerme"]]), "notes.xlsx")
    assert "past the header" in spilled.failure and whole.text == "Duerme"
    with pytest.raises(UserError, match="--text-column"):
        read(as_xlsx([["Notas"], ["clave", "dicho"], ["uno", "Llora"]]), "notes.xlsx")


def test_a_stray_zero_byte_does_not_make_it_utf16(read):
    assert read("id,text\n1,Llora\0 y grita!\n")[0].text == "Llora\0 y grita!"


def test_what_a_workbook_took_for_a_formula_or_a_number(read):
    rows = [["id", "paciente", "text"], [1, 1.23456789012345e18, "=igual, no duerme"], [2, 5, "=C2&A3"]]
    typed, formula = read(as_xlsx(rows), "notes.xlsx", patient_ids="merge")
    assert (typed.text, typed.patient_id) == ("=igual, no duerme", "") and "rounded" in typed.warnings[0]
    assert "spreadsheet" in formula.failure


def test_a_column_name_is_the_section(read, nlp):
    (note,) = read("nhc,Antecedentes familiares,Enfermedad actual,Plan\n1,Depresión,Insomnio,\n")
    doc = nlp(to_doc(nlp, note))
    assert [(span.text, span._.is_family) for span in doc.spans["sc"]] == [("Depresión", True), ("Insomnio", False)]


def test_content_tells_a_number_from_a_text(read):
    (note,) = read("nota,historia,relato\n4,88,Dice que no duerme desde marzo\n")
    assert (note.id, note.patient_id, note.text) == ("4", "88", "Dice que no duerme desde marzo")


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("1,2023-01-20,secreto del paciente\n", {}, "header"),
        ("a,un secreto del paciente\nb,otro secreto del paciente\n", {}, "--text-column"),
        ("id,text\n1,a\n", {"text_columns": ("nota",)}, "no column 'nota'.*'id', 'text'"),
        ("text,text\na,b\n", {}, "--text-column"),
        ("text,relato\na," + "secreto " * 20, {}, "--text-column"),
        ("plan,otra\ncontrol," + "secreto " * 20, {}, "--text-column"),
        ("fecha ingreso,fecha alta,text\n2023-01-20,2023-01-21,a\n", {}, "--date-column"),
        ("date,text\nsecreto,a\n", {}, "--date-column"),
        (b"\xd0\xcf\x11\xe0 old", {}, "has a password"),
        (b"PK\x03\x04 cut short", {}, "damaged"),
    ],
)
def test_doubts_about_the_whole_file_stop_at_once(read, content, options, message):
    with pytest.raises(UserError, match=message) as error:
        read(content, **options)
    assert "secreto" not in str(error.value)


def test_a_folder_of_text(tmp_path):
    files = {"a/1.txt": "niño".encode("cp1252"), "b/1.TXT": "x\r\ny".encode("utf-16"), "b/2.txt": b""}
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    reader = NoteReader(Source(tmp_path, patient_column="folder"))
    assert fields(list(reader)) == [("a/1", "a", None, "niño"), ("b/1", "b", None, "x\r\ny"), ("b/2", "b", None, "")]


XHTML = (
    '<html><body><div class="ddsection"><span class="ddsectiondisplay">Family History</span>'
    '<div class="ddfreetext">Mother had&#160;ALS.</div></div></body></html>'
)


def test_oracle_notes_in_files_and_in_cells(read):
    keyed = json.dumps({"id": "n1", "patient_id": "07", "date": "01/20/2023", "Family History": "Mother had ALS."})
    cell = as_csv([["id", "text"], ["1", XHTML]])
    notes = [*read(keyed, "note.json"), *read(XHTML, "note.xhtml"), *read(cell)]
    assert {(note.text, note.parts) for note in notes} == {("Mother had ALS.", (("family_history", 0, 15),))}
    assert fields(notes)[0][:3] == ("n1", "07", date(2023, 1, 20))
    assert read("<html><p>Other</p></html>", "other.html")[0].failure


def test_spanish_json_records_are_a_table(read):
    records = [{"paciente": "1", "fecha": "2023-01-20", "evolucion": "Llora."}] * 2
    assert fields(read(json.dumps(records), "notes.json"))[0] == ("1", "1", date(2023, 1, 20), "Llora.")


def test_html_in_a_cell_is_read_for_its_text(read):
    notes = read(as_csv([["text"], ["<p>Niega</p><p>depresi&oacute;n</p>"], ["dosis <5 mg<br>ma&ntilde;ana"]]))
    assert [note.text.split() for note in notes] == [["Niega", "depresión"], ["dosis", "<5", "mg", "mañana"]]


def test_small_tables_come_back_under_the_callers_names(tmp_path):
    (tmp_path / "t.csv").write_text("Lista\n\nNote ID;Otra\n01;x\n", encoding="utf-8")
    (row,) = read_table(tmp_path / "t.csv", ["note_id"], ["label"])
    assert (row, row.place) == ({"note_id": "01", "Otra": "x", "label": ""}, "row 4")
    with pytest.raises(UserError, match="no column 'label'"):
        read_table(tmp_path / "t.csv", ["note_id", "label"])
