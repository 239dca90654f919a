"""Get a prediction for each gold note: from a pipeline, a JSONL file or the tables of `extract`."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import FLAGS, TASKS, Mention
from es_psych_concepts.core.progress import counted
from es_psych_concepts.gold import GoldNote, prediction_of
from es_psych_concepts.gold.docs import read_docbin
from es_psych_concepts.gold.files import require_unique_ids
from es_psych_concepts.gold.jsonl import WRONG_SHAPE, read_jsonl, to_row, write_records
from es_psych_concepts.gold.labels import with_concept_ids
from es_psych_concepts.io.readers import Note, Part, annotate
from es_psych_concepts.io.readers.table import open_table
from es_psych_concepts.io.writers import FORMATS, defused
from es_psych_concepts.vocabulary import Vocabulary


def docs_of(nlp: Language, gold: Sequence[GoldNote]) -> Iterator[Doc]:
    """The processed notes, each with the parts that it had in its source, so that they are read as in `extract`."""
    if too_long := [note.id for note in gold if len(note.text) > nlp.max_length]:
        raise UserError(f"Note {too_long[0]} is longer than the limit of {nlp.max_length:,} characters.")
    notes = [Note(note.id, note.text, parts=_parts(note)) for note in gold]
    return counted((doc for _, doc in annotate(nlp, notes)), len(notes))


def _parts(note: GoldNote) -> tuple[Part, ...]:
    whole = [(note.meta["section"], 0, len(note.text))] if note.meta.get("section") else []
    parts: Any = note.meta.get("parts", whole)
    try:
        return tuple(Part(str(title), int(start), int(end)) for title, start, end in parts)
    except WRONG_SHAPE:
        raise UserError(f'In note {note.id}, each of "parts" must be a title, a start and an end.') from None


def predict(nlp: Language, gold: Sequence[GoldNote]) -> list[GoldNote]:
    return [prediction_of(doc, note.id) for note, doc in zip(gold, docs_of(nlp, gold), strict=True)]


def write_predictions(predicted: Iterable[GoldNote], path: Path) -> None:
    """Gold rows with the text's length in its place, which betrays another note under the same id."""
    rows = (to_row(note) for note in predicted)
    write_records(({"characters": len(row.pop("text")), **row} for row in rows), path)


def read_predictions(path: Path, gold: Sequence[GoldNote], vocabulary: Vocabulary) -> list[GoldNote] | None:
    """In the order of `gold`, or None if none is for its notes. A note without a prediction has failed."""
    if path.is_dir():
        found = list(_extracted(path, gold, vocabulary))
    else:
        found = read_docbin(path) if path.suffix.lower() == ".spacy" else read_jsonl(path, need_text=False)
    require_unique_ids(found, path)
    by_id = {note.id: note for note in with_concept_ids(found, vocabulary)}
    if not any(note.id in by_id for note in gold):
        return None
    predicted = [by_id.get(note.id) or GoldNote(note.id, note.text, failed=True) for note in gold]
    for note, each in zip(gold, predicted, strict=True):
        is_same = each.text in ("", note.text) and each.meta.get("characters", len(note.text)) == len(note.text)
        if not (is_same or "passages" in each.meta) or any(span.end > len(note.text) for span in each.spans):
            raise _other_text(path, note)
    return predicted


def read_methods(
    files: Mapping[str, Sequence[Path]], test_sets: Mapping[str, Sequence[GoldNote]], vocabulary: Vocabulary
) -> dict[str, dict[str, list[GoldNote]]]:
    """Predictions by test set, then by method. A method has one file for all the test sets, or one for each."""
    predicted: dict[str, dict[str, list[GoldNote]]] = {name: {} for name in test_sets}
    for method, paths in files.items():
        if len(paths) not in (1, len(test_sets)):
            raise UserError(f"{len(paths)} predictions are called '{method}'. Give each a name, as in NAME=PATH.")
        for (name, gold), path in zip(test_sets.items(), cycle(paths)):
            if found := read_predictions(path, gold, vocabulary):
                predicted[name][method] = found
            elif len(paths) > 1 or len(test_sets) == 1:
                raise UserError(f"{path} has none of the note ids of '{name}'.")
        if not any(method in methods for methods in predicted.values()):
            raise UserError(f"{paths[0]} has none of the note ids of the gold files.")
    return predicted


def _other_text(path: Path, note: GoldNote) -> UserError:
    return UserError(f"{path}: the prediction for note {note.id} was made on another text.")


def _extracted(folder: Path, gold: Sequence[GoldNote], vocabulary: Vocabulary) -> Iterator[GoldNote]:
    by_id = {spelling: note for note in gold for spelling in (defused(note.id), note.id)}
    spans = defaultdict(list)
    try:
        for row in _rows(folder, "mentions", by_id):
            note, flags = by_id[row["note_id"]], tuple(flag for flag in FLAGS if row[flag] == "1")
            span = Mention(int(row["start"]), int(row["end"]), row["concept"], flags)
            if _letters(row["text"]) != _letters(note.text[span.start : span.end]):
                raise _other_text(folder, note)
            spans[note.id].append(span)
        for row in _rows(folder, "notes", by_id):
            note_id = by_id[row["note_id"]].id
            note = GoldNote(note_id, "", tuple(spans[note_id]))
            cells = {concept: row[concept] for concept in vocabulary.concepts}
            unquoted = sorted({c for c, cell in cells.items() if cell == "1"} - note.concepts(vocabulary, "mentioned"))
            labels = dict.fromkeys(TASKS, tuple(unquoted)) if unquoted else {}
            yield replace(note, labels=labels, failed=not any(cells.values()))
    except KeyError as column:
        raise UserError(f"The tables in {folder} have no column {column}. Did this --pipeline make them?") from None


def _letters(text: str) -> str:
    """What every format of table keeps of a text."""
    return "".join(filter(str.isalnum, text))


def _rows(folder: Path, name: str, ids: Container[str]) -> Iterator[dict[str, str]]:
    path = next((path for suffix in FORMATS if (path := folder / f"{name}.{suffix}").is_file()), None)
    if path is None:
        raise UserError(f"{folder} has no {name}.csv, so it is not the output of `extract`.")
    table = open_table(path, "note_id".__eq__)
    for row in table.rows():
        if row.fault:
            raise UserError(f"{path}, {row.place}: {row.fault}.")
        cells = dict(zip(table.columns, row.cells, strict=False))
        if cells["note_id"] in ids:
            yield cells
