"""Rows that are not what they seem, and honest ones that only look odd."""

import pytest

from es_psych_concepts.core.errors import UserError


def outcomes(notes):
    return [(note.patient_id, "failed" if note.failure else note.text) for note in notes]


@pytest.mark.parametrize(
    ("header", "first", "line", "last"),
    [
        ("paciente,texto", "1001", "2019, intento de suicidio", "1002"),
        ("paciente,texto", "P1", "F32,episodio depresivo", "P2"),
        ("id,paciente,texto", "1,P1", "F32.1,F41.1,en estudio", "2,P2"),
        ("id,paciente,texto", "1,10045", "0,8,dentro de rango", "2,10046"),
        ("id,paciente,texto", "1,10045", "3001234567,3109876543,hermana", "2,10046"),
        ("id,paciente,texto", "1,A1", "TA,FC,FR\n120,80,18", "2,A2"),
        ("fecha,paciente,texto", "2023-01-05,P1", "12/03/2019,ingreso,por insomnio", "2023-01-06,P2"),
    ],
)
def test_a_notes_line_with_a_cell_for_each_column_is_no_row(read, header, first, line, last):
    notes = read(f"{header}\n{first},Acude\n{line}\n{last},Insomnio\n")
    assert outcomes(notes) == [(first.split(",")[-1], "failed"), (last.split(",")[-1], "Insomnio")]


@pytest.mark.parametrize("ids", [["7", "12", "3"], ["Ana Ruiz", "Luis Paz", "Eva Sol"]])
def test_stray_quotes_are_seen_with_only_a_short_id_or_a_name(read, ids):
    notes = read('paciente;texto\n{};"Dice\n{};Insomnio\n{};bien"\n'.format(*ids))
    assert outcomes(notes)[:2] == [(ids[0], "failed"), (ids[1], "Insomnio")]


def test_a_numbered_list_in_quotes_is_one_note(read):
    text = "Plan\n1;sertralina\n2;litio"
    assert outcomes(read(f'paciente;texto\n7;"{text}"\n8;Bien\n')) == [("7", text), ("8", "Bien")]


@pytest.mark.parametrize("name", ["notes.csv", "notes.txt"])
def test_a_table_with_no_header_is_refused_and_not_shown(read, name):
    with pytest.raises(UserError, match="no header") as error:
        read("".join(f"{n},P{n},2023-01-0{n},Nota: insomnio\n" for n in (1, 2, 3)), name)
    assert "insomnio" not in str(error.value)


@pytest.mark.parametrize("separator", ["~", "     "])
def test_a_table_that_cannot_be_split_is_not_one_note(read, separator):
    with pytest.raises(UserError, match="fixed columns, or with an unusual separator"):
        read("ID,PACIENTE,TEXTO\n1,P1,Insomnio\n2,P2,Bien\n".replace(",", separator), "notes.txt")


def test_a_row_with_only_text_may_be_the_rest_of_the_note_above(read):
    above, rest, other = read("id,paciente,texto\n1,P1,Niega\n,,ideación suicida\n2,P2,Bien\n")
    assert above.incomplete and rest.failure and not (other.incomplete or other.failure)


def test_pieces_that_no_id_joins_stop_the_run_and_both_remedies_work(read):
    content = "id,paciente,orden,texto\n1,P1,1,Niega\n2,P1,2,ideación suicida\n"
    with pytest.raises(UserError, match="--piece-column 'orden'.*--id-column"):
        read(content)
    assert outcomes(read(content, piece_column="orden", id_column="none")) == [("P1", "Niega ideación suicida")]
    assert len(read(content, piece_column="none")) == len(read(content.replace("ideación", "Ideación"))) == 2


def test_an_export_that_dropped_its_accented_letters_fails(read):
    notes = read("paciente,texto\nP1,Ideacin suicida.\nP2,Sin depresin.\nP3,Bien.\n")
    assert outcomes(notes) == [("P1", "failed"), ("P2", "failed"), ("P3", "Bien.")]


def test_a_number_in_place_of_the_text_is_no_note_without_symptoms(read):
    (note,) = read("paciente,texto\nP1,16432\n")
    assert note.skipped and note.incomplete


def test_a_date_decades_ahead_is_none(read):
    assert [note.date for note in read("fecha,texto\n2079-06-06,Bien\n")] == [None]


@pytest.mark.parametrize(
    "ids",
    [
        ["n001", "n002", "x", "extra"],
        ["12.345.678-K", "9.876.543-2", "GOMC800101HDFRRL09", "CC 1020"],
        ["caso-ana", "caso-luis", "urn:hc:7", "2023/14/urg"],
        ["QZWKAB", "MXNPLE", "TTRQOA", "Paciente 4"],
    ],
)
@pytest.mark.parametrize("text", ["ok", "TDAH", "Pt denies SI; café au lait"])
def test_odd_ids_and_short_or_english_notes_are_read(read, ids, text):
    notes = read("id,paciente,texto\n" + "".join(f"{each},p{n},{text}\n" for n, each in enumerate(ids)))
    assert [(note.id, note.text, note.failure) for note in notes] == [(each, text, "") for each in ids]
