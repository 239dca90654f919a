"""The gold notes of a training, parted into those to learn from and those to choose with."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.gold import GoldNote, read_gold
from es_psych_concepts.pipelines import MAX_NOTE_LENGTH
from es_psych_concepts.vocabulary import Vocabulary

DEV_SHARE = 0.15


@dataclass(frozen=True)
class Data:
    train: list[GoldNote]
    dev: list[GoldNote]


def read_training_notes(path: Path, vocabulary: Vocabulary) -> list[GoldNote]:
    """A model takes unlabelled words for no mention, so only notes that were labelled in full will do."""
    notes = read_gold(path, vocabulary)
    for note in notes:
        if not note.has_spans or note.judged is not None:
            raise UserError(f"{path}: training needs every mention marked, and note {note.id} was judged only in part.")
        if len(note.text) > MAX_NOTE_LENGTH:
            raise UserError(f"{path}: note {note.id} is longer than the limit of {MAX_NOTE_LENGTH:,} characters.")
    if not any(
        character.isalnum() for note in notes for span in note.spans for character in note.text[span.start : span.end]
    ):
        raise UserError(f"{path} has no labelled mention.")
    return notes


def load_data(gold: Sequence[Path], dev: Sequence[Path], vocabulary: Vocabulary) -> Data:
    """Without `dev` files, some patients of each gold file are held out: the same ones in every run."""
    files = [read_training_notes(path, vocabulary) for path in gold]
    notes = [note for each in files for note in each]
    if dev:
        held_out = [note for path in dev for note in read_training_notes(path, vocabulary)]
    else:
        patients = {patient for each in files for patient in _held_out(each)}
        held_out = [note for note in notes if _patient(note) in patients]
    patients, texts = set(map(_patient, held_out)), {note.text for note in held_out}
    train = [note for note in notes if _patient(note) not in patients and note.text not in texts]
    if not any(note.spans for note in train):
        raise UserError("No labelled note is left to train on once the development patients are set aside.")
    return Data(_numbered(train), _numbered(held_out))


def _patient(note: GoldNote) -> str:
    return note.patient_id or note.text


def _held_out(notes: list[GoldNote]) -> list[str]:
    patients = sorted(set(map(_patient, notes)), key=lambda patient: digest([patient]))
    return patients[: math.ceil(DEV_SHARE * len(patients))]


def _numbered(notes: list[GoldNote]) -> list[GoldNote]:
    """Notes of different files may share an id."""
    return [replace(note, id=str(number)) for number, note in enumerate(notes, 1)]


def digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(sorted(texts)).encode(errors="replace")).hexdigest()
