"""A note as a row of the table `texts`, and back."""

import json
from collections.abc import Sequence
from datetime import date
from hashlib import blake2b
from typing import Any

from es_psych_concepts.io.readers import Note, Part
from es_psych_concepts.io.readers.ids import plain_id

READ = "note_id, patient_id, date, place, failure, skipped, incomplete, warnings, parts, text"


def note_of(row: Sequence[Any]) -> Note:
    """From the columns in `READ`. The export's other columns are left out."""
    note_id, patient_id, day, place, failure, skipped, incomplete, warnings, parts, text = row
    note = Note(note_id, text, patient_id or "", date.fromisoformat(day) if day else None, place=place)
    note.failure, note.skipped, note.incomplete = failure or "", skipped or "", bool(incomplete)
    note.warnings = json.loads(warnings) if warnings else []
    note.parts = tuple(Part(*part) for part in json.loads(parts)) if parts else ()
    return note


def row_of(number: int, note: Note, digest: bytes, source: str) -> tuple[Any, ...]:
    given = (note.given_id, plain_id(note.given_id)) if note.given_id else (None, None)
    ids = number, note.id, *given, note.patient_id or None, note.date and note.date.isoformat()
    problems = note.failure or None, note.skipped or None, int(note.incomplete), as_json(note.warnings)
    return *ids, digest, source, note.place, *problems, as_json(note.parts), as_json(note.columns), note.text


def digest_of(note: Note) -> bytes:
    """The same for a note in any export, whatever its id and its other columns."""
    about = note.patient_id, str(note.date), [*map(tuple, note.parts)], note.failure
    return blake2b(f"{about}{note.text}".encode(errors="replace"), digest_size=16).digest()


def as_json(value: object) -> str | None:
    # A file's name or a cell may hold half a character, which SQLite refuses.
    return json.dumps(value, ensure_ascii=False).encode(errors="replace").decode() if value else None
