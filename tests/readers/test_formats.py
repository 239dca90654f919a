"""Archives, other workbooks, documents, and several tables as one."""

import gzip
import io
import subprocess
import zipfile
from datetime import date

import numpy
import openpyxl
import pytest
from matplotlib.figure import Figure
from openpyxl.utils.datetime import CALENDAR_MAC_1904

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers import NoteReader, Source, files

HEADER = "note_id,patient_id,date,text\n"
FIRST, SECOND = '1,P1,2023-01-16,"Ánimo triste.\nNo duerme."\n', "2,P2,2023-02-03,Niega alucinaciones.\n"
NOTES = [
    ("1", "P1", date(2023, 1, 16), "Ánimo triste.\nNo duerme."),
    ("2", "P2", date(2023, 2, 3), "Niega alucinaciones."),
]
PAGE = """<html><meta charset=windows-1252><table><tr><td colspan=4>Notas de enero<tr><th>note_id<th>patient_id<th>date
<th>text<tr><td>1<td>P1<td>2023-01-16<td>&Aacute;nimo triste.<br style="mso-data-placement:same-cell">No duerme.</table>
<table><tr><td>2</td><td>P2</td><td>2023-02-03</td><td>Niega\n  alucinaciones.</td></tr></table></html>"""


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, member in members.items():
            archive.writestr(name, member)
    return content.getvalue()


def workbook(day=date(2023, 1, 16), epoch=None):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.epoch = epoch or book.epoch
    for row in (HEADER.strip().split(","), (1, "P1", day, NOTES[0][3]), NOTES[1]):
        book.active.append(row)
    book.save(content)
    return content.getvalue()


def strict(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        usual, other = b"schemas.openxmlformats.org/spreadsheetml/2006/main", b"purl.oclc.org/ooxml/spreadsheetml/main"
        return zipped({name: archive.read(name).replace(usual, other) for name in archive.namelist()})


def fields(notes):
    return [(note.id, note.patient_id, note.date, note.failure or note.text) for note in notes]


def in_folder(folder, members, **options):
    for name, content in members.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return list(NoteReader(Source(folder, **options)))


MONTHS = {
    "enero.csv": HEADER + FIRST,
    "febrero.txt": "texto\tfecha\tnhc\tid\nNiega alucinaciones.\t3-feb-2023\tP2\t2\n",
}
SAVED = {
    "notes.csv.gz": gzip.compress((HEADER + FIRST + SECOND).encode("utf-16")),
    "one.zip": zipped({"notes.csv": HEADER + FIRST + SECOND, "__MACOSX/._notes.csv": "x"}),
    "months.zip": zipped(MONTHS),
    "book.zip": zipped({"notes.xlsx": workbook()}),
    "page.xls": PAGE,
    "page.html": PAGE,
    "text.xls": (HEADER + FIRST + SECOND).replace(",", "\t"),
    "strict.xlsx": strict(workbook()),
    "1904.xlsx": workbook(43480, CALENDAR_MAC_1904),
    "strict1904.xlsx": strict(workbook(43480, CALENDAR_MAC_1904)),
}


@pytest.mark.parametrize("name", SAVED)
def test_every_container_gives_the_same_notes(read, name):
    assert fields(read(SAVED[name], name)) == NOTES


def test_a_folder_of_tables_is_one_table(tmp_path):
    notes = in_folder(tmp_path, MONTHS)
    assert fields(notes) == NOTES and notes[1].place == "febrero.txt, row 2"
    with pytest.raises(UserError, match="enero.csv has a column for the patient.*marzo.csv"):
        in_folder(tmp_path, {"marzo.csv": "id,fecha,texto\n3,2023-03-01,Duerme.\n"})
    with pytest.raises(UserError, match="duplicate.*enero.csv, row 2 and marzo.csv, row 2"):
        in_folder(tmp_path, {"marzo.csv": HEADER + FIRST})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("notes.dta", b"<stata_dta><header>", "Stata"),
        ("old.dta", b"\x72\x02\x01\x00\x04\x00", "Stata"),
        ("notes.sav", b"$FL2@(#)", "SPSS"),
        ("notes.rds", gzip.compress(b"X\n\0\0\0\x03"), "R data"),
        ("notes.xls", '<?xml version="1.0"?><Workbook xmlns="urn:schemas">', "Excel 2003"),
        ("notes.xls", PAGE[:200], "cut short"),
        ("notes.7z", b"7z\xbc\xaf\x27\x1c", "an archive"),
        ("cut.csv.gz", SAVED["notes.csv.gz"][:-12], "cut short"),
        ("cut.zip", SAVED["one.zip"][:-30], "cut short"),
        ("nested.zip", zipped({"one.zip": SAVED["one.zip"]}), "inside another"),
        ("notes.fods", '<?xml version="1.0"?><office:document>', "flat OpenDocument"),
        ("photos.zip", zipped({"a.jpg": "", "b.jpg": ""}), "no tables"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_what_cannot_be_read_is_refused_as_what_it_is(read, name, content, message):
    with pytest.raises(UserError, match=message):
        read(content, name)


def test_the_limit_on_unpacked_size(read, monkeypatch):
    monkeypatch.setattr(files, "ANY_RATIO_UP_TO", 1 << 20)
    content = b"text\n" + b"a" * (20 << 20)
    for name, packed in {"a.csv.gz": gzip.compress(content), "a.zip": zipped({"a.csv": content})}.items():
        with pytest.raises(UserError, match="200 times its size"):
            read(packed, name)


def docx(body):
    word = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
    document = f'<w:document xmlns:w="{word}"><w:body>{body}</w:body></w:document>'
    return zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": document})


def pdf(text="", picture=False):
    figure, content = Figure(), io.BytesIO()
    figure.text(0.1, 0.5, text)
    if picture:
        figure.figimage(numpy.eye(800), resize=True)
    figure.savefig(content, format="pdf")
    return content.getvalue()


def test_a_folder_of_documents(tmp_path):
    changes = (
        "<w:p><w:ins><w:r><w:t>Niega </w:t></w:r></w:ins><w:del><w:r><w:delText>Tiene </w:delText></w:r></w:del>"
        "<w:r><w:t>ideación</w:t></w:r><w:r><w:rPr><w:strike/></w:rPr><w:t> delirante</w:t></w:r></w:p>"
    )
    members = {
        "P1/a.docx": docx(changes),
        "P1/b.pdf": pdf("Niega ideación"),
        "P1/b.rtf": r"{\rtf1\ansi Niega ideaci\'f3n{\strike  delirante}}",
        "P2/more.zip": zipped({"c.txt": "Niega ideación"}),
        "P3/scan.pdf": pdf(picture=True),
        "P3/stamped.pdf": pdf("Copia", picture=True),
        "P4/labs.csv": "prueba,valor\nlitio,0.6\n",
    }
    notes = in_folder(tmp_path, members, patient_column="folder")
    assert [(note.id, note.text) for note in notes[:4]] == [
        (name, "Niega ideación") for name in ("P1/a", "P1/b.pdf", "P1/b.rtf", "P2/more/c")
    ]
    assert [(note.place, "scan" in note.failure) for note in notes[4:] if note.failure and note.patient_id] == [
        ("P3/scan.pdf", True),
        ("P3/stamped.pdf", True),
        ("P4/labs.csv", False),
    ]


@pytest.mark.real
def test_what_libreoffice_saves(read, tmp_path):
    (tmp_path / "book.xlsx").write_bytes(workbook(43480, CALENDAR_MAC_1904))
    for kind in ("xls", "ods", "html"):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", kind, "book.xlsx"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
        found = fields(read((tmp_path / f"book.{kind}").read_bytes(), "notes.ods" if kind == "ods" else "notes.xls"))
        # A web page does not say from when its days count.
        assert found == NOTES or (kind == "html" and found[1] == NOTES[1] and found[0][3] == NOTES[0][3]), kind


def test_a_folders_name_is_not_taken_for_the_patient_of_its_subfolders(read, tmp_path):
    packed = zipped({"notas/P1/a.txt": "Llora.", "notas/P2/a.txt": "Ríe."})
    assert [note.patient_id for note in read(packed, "export.zip", patient_column="folder")] == ["P1", "P2"]
    in_folder(tmp_path / "2024", {"P1/a.txt": "Duerme."})
    source = Source(tmp_path / "export.zip", patient_column="folder", more_paths=(tmp_path / "2024",))
    assert [(note.id, note.patient_id) for note in NoteReader(source)][1:] == [
        ("export.zip/P2/a", "P2"),
        ("2024/P1/a", "P1"),
    ]


def test_no_file_of_an_archive_is_lost_for_the_way_its_path_is_written(read):
    packed = zipped({"P1\\a.txt": "Llora.", "../P2/a.txt": "Ríe.", "./P3/a.txt": "Duerme."})
    assert [note.patient_id for note in read(packed, "export.zip", patient_column="folder")] == ["P1", "P2", "P3"]


@pytest.mark.parametrize("name", ["notes.csv", "notes.jsonl"])
def test_the_limit_on_a_lines_length(read, monkeypatch, name):
    monkeypatch.setattr("es_psych_concepts.io.readers.text_files.MAX_LINE_LENGTH", 1000)
    with pytest.raises(UserError, match="a line of 1,000 characters"):
        read("a" * 2000, name)
