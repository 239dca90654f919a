"""The record of what a trained pipeline learned from, which decides whether it may be shared."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.paths import CORPUS
from es_psych_concepts.gold import GoldNote, read_gold
from es_psych_concepts.io.readers.files import file_hash

from ..synthesis.notes import SYNTHETIC
from .data import digest

FORMAT_VERSION = 1
FILE = "provenance.json"


class Provenance(NamedTuple):
    # Whether any of its notes may have been a patient's.
    saw_real_notes: bool
    # One hash of all the notes that its weights learned from.
    training_notes: str


def are_real(notes: Iterable[GoldNote]) -> bool:
    """A note counts as real unless it is one of ours, or `synthesize` made it from model-written sentences."""
    shipped = {note.text for note in read_gold(CORPUS / "notes")}
    return any(note.meta.get(SYNTHETIC) is not True and note.text not in shipped for note in notes)


def write_provenance(provenance: Provenance, folder: Path) -> None:
    record = {"format": FORMAT_VERSION, **provenance._asdict(), "files": _files_hash(folder)}
    (folder / FILE).write_text(json.dumps(record, indent=1), encoding="utf-8")


def read_provenance(folder: Path) -> Provenance | None:
    """None without a record, or if the files have changed since: a pipeline saves every word that it has read."""
    try:
        record = json.loads((folder / FILE).read_bytes())
        if record["format"] > FORMAT_VERSION:
            raise UserError(f"{folder} was trained by a later release. Upgrade es_psych_concepts.")
        is_current = record["files"] == _files_hash(folder)
        return Provenance(record["saw_real_notes"], record["training_notes"]) if is_current else None
    except (FileNotFoundError, NotADirectoryError, json.JSONDecodeError, KeyError):
        return None


def _files_hash(folder: Path) -> str:
    return digest(file_hash(path) for path in folder.rglob("*") if path.is_file() and path != folder / FILE)
