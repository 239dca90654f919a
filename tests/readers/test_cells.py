"""What a text cell may hold: markup, pieces of a note, and broken words."""

import json

import pytest

from es_psych_concepts.core.errors import UserError


@pytest.fixture
def note_with(read):
    return lambda text: read(json.dumps({"id": 1, "text": text}), "notes.jsonl")[0]


@pytest.mark.parametrize(
    "text",
    [
        "¿Duerme?no. ¿poca energía? ¡ánimo! dormir—a veces, ansiedad→insomnio, triste😢llora, sueño↓apetito",
        "Suicidal intent? The patient’s mood—low. Q&A, R&D; 5 µg, β-bloqueante, TNFα, H₂O, 1ª vez, NºHC",
        "Depresiòn y vòmitos. Vall d’Hebron, col·legi, São Paulo, Môsä, Françoise, Müller, Žižek",
        "IMC <18 y >15, dosis <a la previa>, <sic>, <S> triste",
        r"Guardado en C:\notas\tarde.txt. Fuma si\no. TA 120\80",
        "Dx=F32.1, 50%DE, cama #3, a_b",
        "Estable",
        "Niñ@s tranquil@s, **ánimo** bajo, 2*día, ana@hospital.org, d´Hebron",
        "DEPRESIN leve. Takes prazosin; a cousin has bipolar disorder.",
        "Escribe <script>alert(1)</script> y <img src=x> en el chat",
        "Esquizofrenia/TrastornoBipolar",
        "F32.1",
    ],
)
def test_ordinary_text_stays_as_it_is(note_with, text):
    note = note_with(text)
    assert (note.text, note.failure) == (text, "")


@pytest.mark.parametrize(
    "text",
    ["sue–o", "d’as", "p\xa0nico", "?nimo", "depresi n y", "depresi_n", "DEPRESIîN", "mani=EDa autol=EDtica"]
    + ["depresi%C3%B3n", r"depresi\'f3n", r"depresi\303\263n", "intent\ufffd matarse", "autol�tico", "sue¤o"]
    + ["ideaci*n", "ideaci´on", r"ideaci\00F3n", "p醤ico"],
)
def test_a_broken_word_fails_its_note(note_with, text):
    assert "--encoding" in note_with(f"Niña con {text}").failure


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("<b>Niega</b> ansiedad\nDosis <a 5 mg. Insomnio", "Niega ansiedad\nDosis <a 5 mg. Insomnio"),
        ("<a1>Niega</a1><b1>Insomnio</b1>", "\n   Niega\n    \n   Insomnio\n    "),
        ("<div>Niega ansiedad\nInsomnio</div>", "Niega ansiedad\nInsomnio"),
        ("<p>Niega\n  ansiedad</p>\n<p><s>Tiene</s> insomnio</p>", "Niega ansiedad\ninsomnio"),
        ("<input type=checkbox checked>Insomnio<br><input type=checkbox>Ansiedad", "[x] Insomnio\n[ ] Ansiedad"),
        (r"{\rtf1 Niega ansiedad\par}{\rtf1 Insomnio} Firmado", "Niega ansiedad\nInsomnio\nFirmado"),
        (r"{\rtf1{\fonttbl{\f0 Arial;}}\strike Sin \strike0 insomnio}", "insomnio"),
        (r"Niega\X0A\Llora#(lf)Ideaci&oacuten¶Alta", "Niega\nLlora\nIdeación\nAlta"),
        (r"Niega ansiedad\nInsomnio\.br\Llora", "Niega ansiedad\nInsomnio\nLlora"),
    ],
)
def test_markup_gives_its_text(note_with, cell, text):
    assert note_with(cell).text == text


@pytest.mark.parametrize(
    "cell",
    [
        "[BLOB - 1.2 KiB]",
        "System.Byte[]",
        "<binary data>",
        "[B@1b6d3586",
        r"\x496e736f",
        "496E736F6D6E696F2E",
        "informe.pdf",
    ]
    + ["<p><img src=a.png></p>", "%PDF-1.4", "(BLOB) 1.2 KB", "<oracledb.LOB>", "https://hospital.example/n/1"],
    ids=lambda cell: cell[:20],
)
def test_what_only_stands_for_a_text_fails(note_with, cell):
    assert note_with(cell).failure


def test_pieces_in_any_order_are_joined_and_a_missing_one_fails(read):
    rows = [
        "1,P1,2,nes auditivas",
        "2,P2,1,Niega",
        "1,P1,1,Niega alucinacio",
        "2,P2,3,insomnio",
        "1,P1,3,Llora",
        "3,P3,1,Bien",
    ]
    whole, holed, single = sorted(read("id,paciente,linea,texto\n" + "\n".join(rows)), key=lambda note: note.id)
    assert (whole.text, single.text) == ("Niega alucinaciones auditivas\nLlora", "Bien")
    assert "missing" in holed.failure and holed.patient_id == "P2"


def test_a_column_that_may_number_pieces_or_notes_needs_the_option(read):
    content = "episodio,secuencia,texto\n7,1,Niega\n7,2,insomnio\n"
    with pytest.raises(UserError, match="--piece-column.*secuencia"):
        read(content)
    assert [note.text for note in read(content, piece_column="secuencia")] == ["Niega insomnio"]
    assert len(read(content, piece_column="none")) == 2


def test_a_broken_json_line_still_counts_against_its_patient(read):
    lines = '{"id": 1, "paciente": "P1", "text": "a"}\n{"id": 2, "paciente": "P2", "text": "Tiene'
    assert [(note.patient_id, bool(note.failure)) for note in read(lines, "notes.jsonl")] == [
        ("P1", False),
        ("P2", True),
    ]


def test_rows_that_a_spreadsheet_put_in_one_cell_fail(read):
    record = {"id": 1, "paciente": "P1", "fecha": "2023-01-16", "texto": "Bien.\n2,P2,2023-01-17,Ideación suicida."}
    assert "other rows" in read(json.dumps(record), "notes.jsonl")[0].failure


def test_words_among_ids_are_never_shown(read):
    rows = [{"id": n, "paciente": name, "texto": "a"} for n, name in enumerate(["P1", "P2", "P3", "vive con Ana"])]
    *_, suspect = read(json.dumps(rows), "notes.json")
    assert suspect.failure and not suspect.patient_id and not suspect.columns


def test_zero_and_na_are_patients_only_among_their_like(read):
    def patients(*ids):
        return [note.patient_id for note in read("paciente,texto\n" + "".join(f"{each},a\n" for each in ids))]

    assert patients(0, 1, 2) == ["0", "1", "2"] and patients(0, 48213) == ["", "48213"]
    assert patients("NA", "JP") == ["NA", "JP"] and patients("NA", "P1") == ["", "P1"]
