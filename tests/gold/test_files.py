import json
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import Mention
from es_psych_concepts.gold import GoldNote, gold_of, parse_markup, read_gold, to_doc, write_gold
from es_psych_concepts.vocabulary import load_vocabulary

VOCABULARY = load_vocabulary(Path(__file__).parent / "small_vocabulary")
TEXT = "😀 Niega\r\n\r\ninsomnio.\u2028  Conansiedad 3."
NOTES = [
    GoldNote(
        "007",
        TEXT,
        (Mention(11, 19, "insomnia", ("negated",)), Mention(26, 34, "anxiety", value=3.0)),
        patient_id="p1",
        meta={"date": "2024-01-02"},
        weight=2.5,
    ),
    GoldNote("none", "Sin cambios."),
    GoldNote("note-level", "No duerme.", labels={"affirmed": ("insomnia",)}, has_spans=False, judged=("insomnia",)),
    GoldNote("note-level-negative", "Bien.", labels={"affirmed": ()}, has_spans=False),
]
ROW = {"id": 1, "text": "Insomnio.", "spans": [{"start": 0, "end": 8, "label": "insomnia", "flags": []}]}


def read(tmp_path, content, encoding="utf-8"):
    path = tmp_path / "gold.jsonl"
    path.write_bytes((content if isinstance(content, str) else json.dumps(content)).encode(encoding))
    return read_gold(path, VOCABULARY)


@pytest.mark.parametrize("name", ["gold.jsonl", "gold.spacy"])
def test_notes_come_back_as_written(tmp_path, name):
    write_gold(NOTES, tmp_path / name, VOCABULARY)
    assert read_gold(tmp_path / name) == NOTES


def test_docbin_has_what_spacy_scores_against(tmp_path):
    write_gold(NOTES, tmp_path / "gold.spacy", VOCABULARY)
    spans, empty, partial, _ = DocBin().from_disk(tmp_path / "gold.spacy").get_docs(spacy.blank("es").vocab)
    assert [(span.label_, span._.is_negated) for span in spans.spans["sc"]] == [("insomnia", True), ("anxiety", False)]
    assert spans.cats == dict.fromkeys(VOCABULARY.concepts, 0.0) | {"anxiety": 1.0}
    assert list(empty.spans["sc"]) == []
    assert partial.cats == {"insomnia": 1.0}
    assert "sc" not in partial.spans


def test_edits_to_a_reference_doc_are_read():
    doc = to_doc(NOTES[0], spacy.blank("es"), VOCABULARY)
    doc.spans["sc"][0]._.is_negated = False
    doc.spans["sc"] = [doc.spans["sc"][0]]
    assert gold_of(doc).spans == (Mention(11, 19, "insomnia"),)


def test_a_docbin_that_lost_its_flags_does_not_affirm_a_denial(tmp_path):
    note = GoldNote("1", *parse_markup("Niega [insomnio](insomnia negated)."))
    DocBin(docs=[to_doc(note, spacy.blank("es"), VOCABULARY)]).to_disk(tmp_path / "plain.spacy")
    [found] = read_gold(tmp_path / "plain.spacy")
    assert found.concepts(VOCABULARY, "affirmed") == set()
    assert found.concepts(VOCABULARY, "mentioned") == {"insomnia", "sleep_disturbance"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_saved_on_windows(tmp_path, encoding):
    row = ROW | {"text": "Insomnio desde hace un año."}
    [note] = read(tmp_path, f"\r\n{json.dumps(row, ensure_ascii=False)}\r\n\r\n", encoding)
    assert (note.id, note.text) == ("1", row["text"])


def test_labels_may_be_names_in_any_case(tmp_path):
    [note] = read(tmp_path, [{"id": "a", "text": "x", "labels": ["Animo Deprimido", "INSOMNIA"]}])
    assert note.concepts(VOCABULARY, "affirmed") == {"depressed_mood", "insomnia", "sleep_disturbance"}
    assert not note.has_spans


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no labelled notes"),
        ('{"id": 1, "text": "secreto', "line 1: not JSON"),
        ("[" * 100_000, "nested too deeply"),
        ([ROW, ROW], "2 notes have the id 1"),
        ({"id": 1, "text": "secreto"}, 'neither "spans" nor "labels"'),
        ({"id": 1, "spans": []}, "needs id, text"),
        (ROW | {"text": "\ud83d secreto"}, "needs id, text"),
        (ROW | {"text": "secreto"}, "outside the text"),
        (ROW | {"spans": [{"start": 1, "end": 9, "label": "insomnia", "text": "Insomnio"}]}, "code points"),
        (ROW | {"weight": 0}, "above zero"),
        (ROW | {"weight": 1e308}, "at most"),
        (ROW | {"id": "\ud83d"}, "needs id, text"),
        (ROW | {"answer": "ignore"}, "review import"),
        ({"id": 1, "data": {"text": "secreto"}}, "review import"),
        ({"id": 1, "text": "secreto", "failed": True}, 'neither "spans" nor "labels"'),
        (ROW | {"spans": [{"start": 0, "end": 8, "label": "insomnia", "is_negated": True}]}, 'Write "flags"'),
        (ROW | {"format": 2}, "later release"),
        (ROW | {"labels": "insomnia"}, "lists of names"),
        (ROW | {"spans": [{"start": 0, "end": 8, "label": "insomnia", "flags": ["no"]}]}, "none of negated"),
        (ROW | {"spans": [{"start": 0, "end": 8, "label": "riluzole"}]}, "--pipeline"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_files_get_a_message_without_note_text(tmp_path, content, message):
    with pytest.raises(UserError, match=message) as error:
        read(tmp_path, content)
    assert "secreto" not in str(error.value)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_marked_up_notes(tmp_path, line_end):
    lines = ["=== a patient=p1", "Niega [insomnio](insomnia negated).", "=== b"]
    (tmp_path / "notes.txt").write_bytes(line_end.join(lines).encode())
    first = GoldNote("a", "Niega insomnio.", (Mention(6, 14, "insomnia", ("negated",)),), "p1")
    assert read_gold(tmp_path) == [first, GoldNote("b", "")]


@pytest.mark.parametrize(
    ("content", "message"),
    [("Tiene insomnio.", "no mention is marked"), ("[Insomnio](insomnia)\n=== b\nBien.", "above its first line")],
)
def test_text_files_whose_labels_are_missing_are_refused(tmp_path, content, message):
    (tmp_path / "notes.txt").write_text(content)
    with pytest.raises(UserError, match=message):
        read_gold(tmp_path)


def test_ids_as_pandas_writes_them(tmp_path):
    notes = read(tmp_path, [ROW | {"patient_id": 7.0, "weight": None}, ROW | {"id": 2, "patient_id": float("nan")}])
    assert [note.patient_id for note in notes] == ["7", None]


def test_a_broken_docbin_gets_a_message(tmp_path):
    (tmp_path / "gold.spacy").write_text("no DocBin")
    with pytest.raises(UserError, match="not a spaCy DocBin"):
        read_gold(tmp_path / "gold.spacy")
