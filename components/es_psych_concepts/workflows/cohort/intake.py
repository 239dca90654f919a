"""Take an export's notes into a cohort: which are there already, which have changed, and which are new."""

import json
from collections import Counter
from functools import cached_property
from itertools import count
from typing import NamedTuple

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers import Note, NoteReader
from es_psych_concepts.io.readers.ids import plain_id
from es_psych_concepts.io.readers.model import NO_COLUMN

from ..extract.progress import Progress
from .file import Cohort
from .removing import Withdrawn
from .texts import as_json, digest_of, row_of

# What became of a row. KEPT: the cohort has its note whole, and the export has it empty, cut or unreadable.
NEW, CHANGED, SAME, KEPT, WITHDRAWN = "new", "changed", "same", "kept", "withdrawn"
_CONFLICTS_SHOWN = 5
_FEW_COPIES = 20
_ROWS_PER_REPORT = 500


class _Stored(NamedTuple):
    note: int
    note_id: str
    patient_id: str | None
    is_skipped: bool
    is_whole: bool
    columns: str | None


_STORED = "note, note_id, patient_id, skipped NOT NULL, coalesce(failure, skipped) IS NULL AND NOT incomplete, columns"


class Intake:
    """Commits nothing, so that an export goes in whole or not at all."""

    def __init__(self, cohort: Cohort, reader: NoteReader) -> None:
        self.cohort, self.reader, self.source = cohort, reader, reader.source
        self.name = ", ".join(path.name for path in self.source.paths).encode(errors="replace").decode()
        self._next = self._first = cohort.about("next_note", 0)
        # Each stored note stands for one row of this export at most.
        self._is_taken = bytearray(self._first)
        # Where several notes are alike in everything, the last that was taken.
        self._last_alike: dict[tuple[bytes, str | None], int] = {}
        # The last number given, for the few ids that very many notes share.
        self._last_copy: dict[str, int] = {}
        self._conflicts: list[str] = []
        self._withdrawn = Withdrawn(cohort, by_spelling=self.source.patient_ids == "separate")
        patients = cohort.stream("SELECT patient_id FROM patients UNION SELECT patient_id FROM waiting")
        self._spellings = {plain_id(patient): patient for (patient,) in patients}

    def run(self, progress: Progress) -> Counter[str]:
        """The number of rows by what became of them."""
        self._remember_columns()
        outcomes: Counter[str] = Counter()
        for done, note in enumerate(self.reader, 1):
            outcomes[self._take(note)] += 1
            if done == len(self.reader) or not done % _ROWS_PER_REPORT:
                progress("reading", done, len(self.reader))
        if self._conflicts:
            raise UserError(
                f"Nothing was added, because of a conflict: some note ids ({len(self._conflicts):,} in all) belong to "
                f"another patient in {self.cohort.path}, first {'; '.join(self._conflicts[:_CONFLICTS_SHOWN])}. If "
                "each export numbers its notes anew, give --duplicate-ids number to keep them all. If the cohort has "
                "a note under the wrong patient, take it out with 'cohort remove --note ID'. To leave these rows "
                "out, give --duplicate-ids first."
            )
        self.cohort.unsettle("SELECT DISTINCT patient_id FROM texts WHERE note >= ?", self._first)
        self.cohort.remember(next_note=self._next)
        return outcomes

    def _remember_columns(self) -> None:
        roles = self.cohort.about("roles", [])
        for role in ("id", "patient", "date"):
            if self.reader.columns[role]:
                roles += [role] * (role not in roles)
            elif role in roles and role != "id" and (getattr(self.source, f"{role}_column") or "").lower() != NO_COLUMN:
                raise UserError(
                    f"The cohort's notes have a {role}, and no column of {self.name} is known to hold it. Name it "
                    f"with --{role}-column, or give --{role}-column none."
                )
        columns = dict.fromkeys([*self.cohort.about("columns", []), *self.reader.other_columns])
        self.cohort.remember(roles=roles, columns=list(columns))

    def _take(self, note: Note) -> str:
        if note.patient_id in self._withdrawn:
            return WITHDRAWN
        note.patient_id = self._as_spelled_before(note)
        note.columns = {name: note.columns[name] for name in self._other_columns if name in note.columns}
        digest = digest_of(note)
        if stored := self._alike(digest, plain_id(note.given_id) if note.given_id else None):
            was_passed_over = stored.is_skipped and note.is_readable and self.source.duplicate_ids == "number"
            return self._replace(stored, note, digest) if was_passed_over else self._keep(stored, note, SAME)
        if not (stored := self._namesake(note)):
            stored = self._alike_but_for_its_id(note, digest)
            return self._keep(stored, note, SAME) if stored else self._add(note, digest)
        if not (note.is_readable or note.patient_id):
            return self._keep(stored, note, KEPT)
        if stored.patient_id in (None, note.patient_id):
            would_lose_text = stored.is_whole and (note.incomplete or not note.is_readable)
            return self._keep(stored, note, KEPT) if would_lose_text else self._replace(stored, note, digest)
        if self.source.duplicate_ids == "first":
            note.skipped, note.incomplete = "another patient's note has its id", True
            return self._add(note, digest)
        self._conflicts.append(f"note {note.given_id} in {note.place}")
        return KEPT

    @cached_property
    def _other_columns(self) -> list[str]:
        return self.reader.other_columns

    def _as_spelled_before(self, note: Note) -> str:
        patient, choice = note.patient_id, self.source.patient_ids
        if not patient or choice == "separate" or self._spellings.get(plain_id(patient), patient) == patient:
            return patient
        if self.cohort.one("SELECT count(*) FROM patients WHERE patient_id = ?", patient):
            return patient
        if not choice:
            raise UserError(
                f"Nothing was added. The patient's id in {note.place} differs from one in the cohort only in leading "
                "zeros, decimals, separators or letter case, as 123 and 0123 do. Give --patient-ids merge if such ids "
                "are the same patient, or --patient-ids separate if they are not."
            )
        return self._spellings[plain_id(patient)]

    def _find(self, condition: str, *values: object) -> _Stored | None:
        """The first such note from before this export that no row of it has taken."""
        if not self._first:
            return None
        query = f"SELECT {_STORED} FROM texts WHERE {condition} AND note < ? ORDER BY note"
        rows = self.cohort.db.execute(query, (*values, self._first))
        return next((_Stored(*row) for row in rows if not self._is_taken[row[0]]), None)

    def _alike(self, digest: bytes, plain: str | None) -> _Stored | None:
        alike, key = "digest = ? AND plain_id IS ?", (digest, plain)
        stored = self._find(f"{alike} AND note > ?", *key, self._last_alike.get(key, -1))
        if stored and self.cohort.one(f"SELECT min(note) FROM texts WHERE {alike}", *key) < stored.note:
            self._last_alike[key] = stored.note
        return stored

    def _alike_but_for_its_id(self, note: Note, digest: bytes) -> _Stored | None:
        """For when one export has the notes' ids and another has not. A note that had none is known by it from now."""
        if not (note.patient_id and note.date):
            return None
        stored = self._find(f"digest = ? AND plain_id {'IS NULL' if note.given_id else 'IS NOT NULL'}", digest)
        if stored and note.given_id:
            query = "UPDATE texts SET given_id = ?, plain_id = ? WHERE note = ?"
            self.cohort.db.execute(query, (note.given_id, plain_id(note.given_id), stored.note))
        return stored

    def _namesake(self, note: Note) -> _Stored | None:
        """The note of which this row may be a later version."""
        if note.id != note.given_id or self.source.duplicate_ids == "number":
            return None
        named, ids, patient = "plain_id = ? AND given_id = ?", (plain_id(note.id), note.id), note.patient_id or None
        if note.is_named_by_file:  # next month's folder has a nota1.txt of its own
            return self._find(f"{named} AND patient_id IS ? AND source = ?", *ids, patient, self._where)
        return (
            self._find(f"{named} AND patient_id IS ?", *ids, patient)
            or self._find("plain_id = ? AND patient_id = ?", ids[0], patient)
            or self._find(named, *ids)
        )

    @cached_property
    def _where(self) -> str:
        return ", ".join(str(path.resolve()) for path in self.source.paths).encode(errors="replace").decode()

    def _keep(self, stored: _Stored, note: Note, outcome: str) -> str:
        self._is_taken[stored.note] = True
        if note.columns and (columns := as_json(json.loads(stored.columns or "{}") | note.columns)) != stored.columns:
            self.cohort.db.execute("UPDATE texts SET columns = ? WHERE note = ?", (columns, stored.note))
        return outcome

    def _replace(self, stored: _Stored, note: Note, digest: bytes) -> str:
        self._is_taken[stored.note] = True
        self.cohort.unsettle("SELECT ?", note.patient_id)
        self.cohort.forget("?", stored.note)
        self.cohort.db.execute("DELETE FROM texts WHERE note = ?", (stored.note,))
        note.id, note.columns = stored.note_id, json.loads(stored.columns or "{}") | note.columns
        self._save(stored.note, note, digest)
        return CHANGED

    def _add(self, note: Note, digest: bytes) -> str:
        if not note.given_id:  # it is numbered among the cohort's notes, and not among its export's
            note.id = f"row-{self._next + 1}" if self.reader.columns["id"] else str(self._next + 1)
        if self._has_id(note.id):
            name = note.given_id or note.id
            copy = next(each for each in count(self._last_copy.get(name, 2)) if not self._has_id(f"{name}#{each}"))
            note.id = f"{name}#{copy}"
            if copy > _FEW_COPIES:
                self._last_copy[name] = copy
        self._save(self._next, note, digest)
        self._next += 1
        return NEW

    def _has_id(self, note_id: str) -> bool:
        return bool(self.cohort.one("SELECT count(*) FROM texts WHERE note_id = ?", note_id))

    def _save(self, number: int, note: Note, digest: bytes) -> None:
        if self._first and self.reader.is_table and not self.source.more_paths:
            note.place = f"{self.name}, {note.place}"
        self.cohort.insert("texts", [row_of(number, note, digest, self._where)])
