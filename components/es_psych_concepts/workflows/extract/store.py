"""Results in SQLite: each batch is saved whole or not at all, and sorting needs no memory.

The store holds sentences of the notes, as mentions.csv does. docs/development/results.md lists its tables.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, tee
from pathlib import Path
from typing import Any

from es_psych_concepts.io.writers import Schema
from es_psych_concepts.vocabulary import Vocabulary

from .patients import PATIENT, PATIENT_TOTALS, Criteria, Patient, Summary, mark_copies
from .results import OUTCOMES, PROCESSED, Result
from .tables import KEYS, Rows, Tables

FORMAT_VERSION = 1
# What is read at once. Larger pieces outlive the quick garbage collections, and set off the slow ones.
_PIECE_NOTES, _PIECE_CHARACTERS = 64, 250_000
_OTHER_TABLES: dict[str, tuple[Schema, tuple[str, ...]]] = {
    "identity": ({"name": str, "value": str}, ("name",)),
    "patients": ({**PATIENT_TOTALS, "complete": int}, ("patient_id",)),
    "patient_concepts": (PATIENT, ("patient_id", "concept")),
}


class Store:
    """Locked for as long as it is open, which keeps a second run out. Opening it changes nothing."""

    def __init__(self, path: Path, tables: Tables) -> None:
        self._tables = tables
        self._db = sqlite3.connect(path, timeout=1)
        self._streams: list[sqlite3.Cursor] = []
        try:
            self._db.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE; END")
        except sqlite3.Error:
            self.close()
            raise

    def close(self) -> None:
        while self._streams:  # one that an error left half read would keep the file open
            self._streams.pop().close()
        self._db.close()

    def _stream(self, query: str) -> sqlite3.Cursor:
        self._streams.append(self._db.execute(query))
        return self._streams[-1]

    def _one(self, query: str, *values: object) -> Any:
        return self._db.execute(query, values).fetchone()[0]

    def _insert(self, table: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            self._db.executemany(f"INSERT INTO {table} VALUES ({_marks(rows[0])})", rows)

    def __len__(self) -> int:
        return self._one("SELECT count(*) FROM notes")

    def __contains__(self, note: int) -> bool:
        return bool(self._one("SELECT count(*) FROM notes WHERE note = ?", note))

    def _table_names(self) -> list[str]:
        return [name for (name,) in self._db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]

    @property
    def is_of_another_release(self) -> bool:
        return bool(self._table_names()) and self._one("PRAGMA user_version") != FORMAT_VERSION

    @property
    def identity(self) -> dict[str, Any] | None:
        """What the saved results were made from, if there are any that this release can read."""
        if self._one("PRAGMA user_version") != FORMAT_VERSION:
            return None
        rows = self._db.execute("SELECT name, value FROM identity WHERE EXISTS (SELECT 1 FROM notes)")
        return {name: json.loads(value) for name, value in rows} or None

    def start(self, identity: dict[str, Any]) -> None:
        """Keep the results that have this identity and are final."""
        with self._db as db:
            db.execute("BEGIN")
            if self.identity == identity:
                for table in reversed(self._tables.columns):
                    db.execute(f"DELETE FROM {table} WHERE note IN (SELECT note FROM notes WHERE retry)")
                db.execute("DROP INDEX IF EXISTS notes_by_patient")
                return
            for table in self._table_names():
                db.execute(f"DROP TABLE {_quoted(table)}")
            by_note = {table: (columns, KEYS[table]) for table, columns in self._tables.columns.items()}
            for table, (columns, key) in (by_note | _OTHER_TABLES).items():
                db.execute(_definition(table, columns, key, untyped=self._tables.own_columns.get(table, {})))
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            self._insert("identity", [(name, json.dumps(value)) for name, value in identity.items()])

    def add(self, rows: Rows) -> None:
        with self._db:
            for table, added in rows.items():
                self._insert(table, added)

    def pieces(self, *tables: str, which: str = "ORDER BY note") -> Iterator[Rows]:
        """The rows of `notes` and of these tables, for a few notes at a time. `which` ends the query for the notes."""
        notes: list[tuple[Any, ...]] = []
        characters, length = 0, list(self._tables.columns["notes"]).index("characters")
        for row in self._stream(f"SELECT * FROM notes {which}"):
            notes.append(row)
            characters += row[length]
            if len(notes) == _PIECE_NOTES or characters >= _PIECE_CHARACTERS:
                yield self._piece(notes, tables)
                notes, characters = [], 0
        if notes:
            yield self._piece(notes, tables)

    def _piece(self, notes: list[tuple[Any, ...]], tables: Iterable[str]) -> Rows:
        rows, numbers = {"notes": notes}, [row[0] for row in notes]
        for table in tables:
            query = f"SELECT * FROM {table} WHERE note IN ({_marks(numbers)}) ORDER BY {', '.join(KEYS[table])}"
            rows[table] = self._db.execute(query, numbers).fetchall()
        return rows

    def _results(self, *tables: str, which: str) -> Iterator[tuple[int, Result]]:
        return (each for rows in self.pieces(*tables, which=which) for each in self._tables.results(rows).items())

    def with_problems(self) -> Iterator[Result]:
        which = "WHERE note IN (SELECT note FROM problems) ORDER BY note"
        return (result for _, result in self._results("problems", which=which))

    def summarise_patients(self, vocabulary: Vocabulary, criteria: Criteria) -> None:
        """Fill in what takes all of a patient's notes: the summaries, and the sentences that were copied."""
        with self._db as db:
            for table in ("copies", "patients", "patient_concepts"):
                db.execute(f"DELETE FROM {table}")
            db.execute("CREATE INDEX IF NOT EXISTS notes_by_patient ON notes (patient_id, date, note)")
            results = self._results("mentions", "labels", which="WHERE patient_id > '' ORDER BY patient_id, date, note")
            for patient_id, group in groupby(results, lambda each: each[1].patient_id):
                patient = Patient(patient_id, vocabulary, criteria)
                own, again = tee(group)
                for (note, _), result in zip(own, mark_copies(result for _, result in again), strict=True):
                    patient.add(result)
                    self._insert("copies", [(note, *copy) for copy in result.copied_from.items()])
                summary = patient.summary()
                self._insert("patients", [(*summary.totals, summary.is_complete)])
                self._insert("patient_concepts", summary.rows)

    def patients(self) -> Iterator[Summary]:
        for *totals, is_complete in self._stream("SELECT * FROM patients ORDER BY patient_id"):
            rows = self._db.execute("SELECT * FROM patient_concepts WHERE patient_id = ? ORDER BY concept", totals[:1])
            yield Summary(totals, bool(is_complete), rows.fetchall())

    def totals(self) -> dict[str, Any]:
        outcomes = self._db.execute("SELECT outcome, count(*) FROM notes GROUP BY outcome")
        warned = "SELECT count(*) FROM notes WHERE outcome = ? AND note IN (SELECT note FROM problems)"
        return {
            **dict.fromkeys(OUTCOMES, 0),
            **dict(outcomes),
            "with_warnings": self._one(warned, PROCESSED),
            "patients": self._one("SELECT count(*) FROM patients"),
            "counts": dict(self._db.execute("SELECT name, sum(count) FROM counts GROUP BY name ORDER BY name")),
        }


def _definition(table: str, columns: Schema, key: tuple[str, ...], untyped: Schema) -> str:
    """A pipeline's own columns have no type, or SQLite would turn a 3 into 3.0."""
    types = {name: "" if name in untyped else " INTEGER" if kind is int else " TEXT" for name, kind in columns.items()}
    listed = ", ".join(_quoted(name) + kind for name, kind in types.items())
    # Only short rows are better off without a rowid.
    options = "" if table in ("notes", "mentions") else " WITHOUT ROWID"
    return f"CREATE TABLE {table} ({listed}, PRIMARY KEY ({', '.join(key)})){options}"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _marks(values: Sequence[Any]) -> str:
    return ", ".join("?" * len(values))
