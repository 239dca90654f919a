"""Exports that were once read wrong without a word, through the whole command."""

import csv
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.gold import read_gold
from es_psych_concepts.io.readers import NoteReader, Source, annotate

FAULTS = Path(__file__).parent / "faults"
PATTERNS = "[insomnia]\ninsomnio\n[suicidal_ideation]\nideación suicida\n[attempt]\nintento de suicidio\n"


def notes_of(name, **options):
    return list(NoteReader(Source(FAULTS / name, **options)))


class Run:
    """`extract` with a vocabulary small enough to compile at once."""

    def __init__(self, folder, *arguments):
        words, self.out = folder / "words", folder / "out"
        (words / "patterns").mkdir(parents=True)
        (words / "vocabulary.json").write_text('{"language": "es"}')
        (words / "concepts.tsv").write_text("id\ninsomnia\nsuicidal_ideation\nattempt\n")
        (words / "patterns" / "all.txt").write_text(PATTERNS, encoding="utf-8")
        arguments = ["extract", *arguments, "--out", self.out, "--vocabulary", words]
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        self.status, self.printed = result.exit_code, result.output

    def by_patient(self, concept):
        with (self.out / "patients_wide.csv").open(encoding="utf-8-sig", newline="") as file:
            return {row["patient_id"]: row[concept] for row in csv.DictReader(file)}

    @property
    def shared(self):
        files = [path for path in self.out.iterdir() if path.suffix in (".csv", ".json") and path.stem != "mentions"]
        return self.printed + "".join(path.read_text(encoding="utf-8") for path in files)


@pytest.mark.parametrize("name", ["unq_nodate.csv", "unq_digits.csv"])
def test_a_line_of_a_note_never_becomes_a_row(tmp_path, name):
    run = Run(tmp_path, FAULTS / name)
    assert run.status == 3 and run.by_patient("insomnia") == {"P1": "", "P2": "affirmed"}
    assert not any(word in run.shared for word in ("López", "Pérez", "VIH"))


def test_lines_without_a_separator_are_read_with_their_note():
    texts = [note.text for note in notes_of("unq_tab.txt") if note.is_readable]
    assert texts == ["Paciente tranquilo.\nSin ideación suicida.\nTiene insomnio."] * 3


def test_stray_quotes_do_not_give_one_patient_anothers_note(tmp_path):
    statuses = Run(tmp_path, FAULTS / "stray.csv").by_patient("suicidal_ideation")
    assert statuses == {"P1": "", "P2": "affirmed", "P3": "not_mentioned", "P4": "not_mentioned"}


@pytest.mark.parametrize("name", ["macroman.csv", "oraq.csv", "uesc.csv"])
@pytest.mark.parametrize("encoding", [None, "latin-1"])
def test_broken_accents_fail(name, encoding):
    assert {"--encoding" in note.failure for note in notes_of(name, encoding=encoding)} == {True}


def test_the_encoding_that_the_message_names_reads_a_macs_csv():
    notes = notes_of("macroman.csv", encoding="mac_roman")
    assert [note.text for note in notes if note.is_readable][1] == "Crisis de pánico. Bajo ánimo."


def test_valid_utf8_is_read_as_such(tmp_path):
    text = "Insomnio.\nIdeación suicida."
    assert [note.text for note in notes_of("utf8.jsonl")] == [text]
    (tmp_path / "in.jsonl").write_bytes((FAULTS / "utf8.jsonl").read_bytes().replace(b'"}', b'","spans":[]}'))
    CliRunner().invoke(main, ["gold", "convert", str(tmp_path / "in.jsonl"), "--out", str(tmp_path / "out.jsonl")])
    assert json.loads((tmp_path / "out.jsonl").read_bytes())["text"] == text


@pytest.mark.parametrize("name", ["lines.csv", "lines2.csv", "chunks.csv"])
def test_pieces_are_joined(name):
    (note,) = notes_of(name)
    assert "iega ideación suicida" in note.text and ("insomnio." in note.text or name == "chunks.csv")


def test_escapes_and_html_give_the_plain_texts_mentions(nlp):
    notes = [notes_of("pgcopy.tsv")[0], *notes_of("html.csv")]
    found = [[(span.label_, span._.is_negated) for span in doc.spans["sc"]] for _, doc in annotate(nlp, notes)]
    ideation, denied, insomnia = ("suicidal_ideation", False), ("suicidal_ideation", True), ("insomnia", False)
    both = [("hallucinations", True), ideation]
    assert found[:5] == [[ideation, insomnia], both, both, [ideation], [ideation]]
    assert found[5:] == [[denied], [insomnia], [denied], [insomnia, ideation], [ideation]]
    assert notes_of("pgcopy.tsv")[1].patient_id == ""


def test_a_placeholder_is_never_a_note_without_symptoms():
    outcomes = ["failed" if note.failure else "skipped" if note.skipped else "read" for note in notes_of("clob.csv")]
    assert outcomes == [*["failed"] * 5, "skipped", "skipped", "failed", "skipped"]


def test_a_row_of_data_is_not_the_header():
    with pytest.raises(UserError, match="--text-column.*'Detalle'") as error:
        notes_of("hdr2.csv")
    assert "López" not in str(error.value)
    assert len(notes_of("hdr2.csv", text_columns=("Detalle",))) == 4


def test_one_patient_in_several_spellings_stops_the_run():
    with pytest.raises(UserError, match="leading zeros.*row 2 and row 3.*--patient-ids"):
        notes_of("float.csv")
    merged = [note.patient_id for note in notes_of("float.csv", patient_ids="merge")]
    assert merged == ["123"] * 3 + ["ab1"] * 3 + ["1.234.567"] * 2
    assert len({note.patient_id for note in notes_of("float.csv", patient_ids="separate")}) == 7


def test_rounded_ids_stop_the_run_and_never_merge_patients():
    with pytest.raises(UserError, match="rounded.*--patient-ids"):
        notes_of("sci.csv")
    assert {note.patient_id for note in notes_of("sci.csv", patient_ids="merge")} == {""}


def test_null_is_no_patient():
    assert {(note.patient_id, note.is_readable) for note in notes_of("nullids.csv")} == {("", True)}


def test_placeholders_and_birthdays_are_not_the_notes_date():
    days = [str(note.date) for note in notes_of("placeholder.csv")]
    assert days == [
        "None",
        "2023-03-02",
        "None",
        "None",
        "2023-03-16",
    ]
    assert notes_of("fnacim.csv")[0].date is None


def test_a_skipped_repeat_never_leaves_not_mentioned(tmp_path):
    run = Run(tmp_path, FAULTS / "dupfirst.csv", "--duplicate-ids", "first")
    assert run.by_patient("suicidal_ideation") == {"P1": "", "P2": "affirmed"}


def test_numbered_repeats_get_ids_of_their_own():
    assert [note.id for note in notes_of("dup_hash.csv", duplicate_ids="number")] == ["7", "7#3", "7#2"]


def test_files_that_cannot_be_read_count_as_failed(tmp_path):
    for name in ("P1/a.txt", "P1/b.docx", "P2/c.pdf", "P3/informe.Ana Ruiz", "P4/d.txt"):
        (tmp_path / "notes" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "notes" / name).write_text("Tranquilo.")
    run = Run(tmp_path, tmp_path / "notes", "--patient-column", "folder")
    assert run.status == 3 and run.by_patient("insomnia") == {"P1": "", "P2": "", "P3": "", "P4": "not_mentioned"}
    assert "P2/c.pdf" in run.shared and "Ruiz" not in (run.out / "run.json").read_text(encoding="utf-8")


def test_the_same_words_about_a_relative_are_no_original(tmp_path):
    assert Run(tmp_path, FAULTS / "copied.csv", "--exclude-copied").by_patient("attempt") == {"P1": "affirmed"}


def test_several_inputs_are_one(tmp_path):
    (tmp_path / "b.csv").write_text("texto;paciente;fecha;id\nInsomnio;P2;2023-02-01;2\n")
    run = Run(tmp_path, FAULTS / "sp1252.csv", tmp_path / "b.csv")
    assert run.status == 0 and run.by_patient("insomnia") == {"P1": "not_mentioned", "P2": "affirmed"}


@pytest.mark.parametrize(("name", "column"), [("vocab_tipo.csv", "tipo"), ("vocab_enable.csv", "enable")])
def test_an_unknown_column_of_a_vocabulary_is_refused(name, column):
    result = CliRunner().invoke(main, ["vocabulary", "check", str(FAULTS / name)])
    assert result.exit_code == 1 and f"the column '{column}' is unknown" in result.output


def test_an_unknown_key_of_a_gold_file_is_refused(tmp_path):
    with pytest.raises(UserError, match='the key "negated"'):
        read_gold(FAULTS / "gold_negated.jsonl")
    (tmp_path / "gold.jsonl").write_text('{"id": 1, "text": "a", "spans": [], "hospital": "b", "wieght": 3}')
    with pytest.raises(UserError, match='the key "wieght"'):
        read_gold(tmp_path / "gold.jsonl")


@pytest.mark.parametrize("limit", [4000, 32_767])
def test_a_text_that_the_export_cut_is_read_and_never_leaves_not_mentioned(tmp_path, limit):
    cut = ("Insomnio. " + "Sigue igual. " * 3000)[:limit]
    (tmp_path / "notes.csv").write_text(f"paciente,texto\nP1,{cut}\nP2,{cut}\nP3,Insomnio.\n")
    run = Run(tmp_path, tmp_path / "notes.csv")
    assert run.status == 0 and set(run.by_patient("insomnia").values()) == {"affirmed"}
    assert run.by_patient("attempt") == {"P1": "", "P2": "", "P3": "not_mentioned"} and "probably cut" in run.printed
