"""Results in SQLite: each batch is saved whole or not at all, and sorting needs no memory.

The store holds sentences of the notes, as mentions.csv does. docs/guide/cohort-file.md lists its tables.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import Any
from weakref import WeakSet

from es_psych_concepts.about import __version__
from es_psych_concepts.io.writers import Schema

from .patients import PATIENT, PATIENT_TOTALS, Summary
from .results import OUTCOMES, PROCESSED, Result
from .tables import Rows, Tables

FORMAT_VERSION = 1
# What is read at once. Larger pieces outlive the quick garbage collections, and set off the slow ones.
_PIECE_NOTES, _PIECE_CHARACTERS = 64, 250_000
SUMMARIES: dict[str, tuple[Schema, tuple[str, ...]]] = {
    "patients": ({**PATIENT_TOTALS, "complete": int}, ("patient_id",)),
    "patient_concepts": (PATIENT, ("patient_id", "concept")),
}
CELLS = "CREATE TABLE cells (note INTEGER, name TEXT, value TEXT, PRIMARY KEY (note, name)) WITHOUT ROWID"
BY_PATIENT = "CREATE INDEX IF NOT EXISTS notes_by_patient ON notes (patient_id, date, note)"


class Store:
    """The findings of a pipeline with these `tables`. Every table and summary reads them through `pieces`."""

    def __init__(self, db: sqlite3.Connection, tables: Tables) -> None:
        self.db, self.tables = db, tables
        # The release that made the findings, and the day on which it last ran.
        self.release, self.last_run = __version__, date.today().isoformat()
        self._streams: WeakSet[sqlite3.Cursor] = WeakSet()

    def close(self) -> None:
        for stream in self._streams:  # one that an error left half read would keep the file open
            stream.close()
        self._streams.clear()
        self.db.close()

    def stream(self, query: str, values: Sequence[Any] = ()) -> sqlite3.Cursor:
        self._streams.add(cursor := self.db.execute(query, values))
        return cursor

    def one(self, query: str, *values: object) -> Any:
        return self.db.execute(query, values).fetchone()[0]

    def insert(self, table: str, rows: Sequence[Sequence[Any]]) -> None:
        if rows:
            self.db.executemany(f"INSERT INTO {table} VALUES ({_marks(rows[0])})", rows)

    def __len__(self) -> int:
        return self.one("SELECT count(*) FROM notes")

    def __contains__(self, note: int) -> bool:
        return bool(self.one("SELECT count(*) FROM notes WHERE note = ?", note))

    def column_names(self) -> dict[str, list[str]]:
        """Of the tables that `create_tables` makes."""
        summaries = {table: columns for table, (columns, _) in SUMMARIES.items()}
        return {table: list(columns) for table, columns in (self.tables.columns | summaries).items()}

    def create_tables(self) -> None:
        for table, columns in self.tables.columns.items():
            untyped = self.tables.own_columns.get(table, {})
            self.db.execute(_definition(table, columns, self.tables.keys[table], untyped))
        self.create_summaries()

    def create_summaries(self, temporary: bool = False) -> None:
        for table, (columns, key) in SUMMARIES.items():
            self.db.execute(_definition(f"temp.{table}" if temporary else table, columns, key, untyped={}))

    def add(self, rows: Rows) -> None:
        with self.db:
            for table, added in rows.items():
                self.insert(table, added)

    def forget(self, notes: str, *values: object) -> None:
        """Delete the results of the notes whose numbers this query gives. Commits nothing."""
        for table in reversed(self.tables.columns):
            self.db.execute(f"DELETE FROM {table} WHERE note IN ({notes})", values)

    def keep_cells(self, note: int, cells: Mapping[str, str]) -> None:
        """Save some of the export's other columns. Commits nothing."""
        self.db.executemany("INSERT OR REPLACE INTO cells VALUES (?, ?, ?)", [(note, *cell) for cell in cells.items()])

    def cells(self, note: int) -> dict[str, str]:
        return dict(self.db.execute("SELECT name, value FROM cells WHERE note = ?", (note,)))

    def pieces(self, *tables: str, which: str = "ORDER BY note", values: Sequence[Any] = ()) -> Iterator[Rows]:
        """The rows of `notes` and of these tables, for a few notes at a time. `which` ends the query for the notes."""
        notes: list[tuple[Any, ...]] = []
        characters, length = 0, list(self.tables.columns["notes"]).index("characters")
        for row in self.stream(f"SELECT * FROM notes {which}", values):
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
            order = ", ".join(self.tables.keys[table])
            query = f"SELECT * FROM {table} WHERE note IN ({_marks(numbers)}) ORDER BY {order}"
            rows[table] = self.db.execute(query, numbers).fetchall()
        return rows

    def results(
        self, *tables: str, which: str = "ORDER BY note", values: Sequence[Any] = ()
    ) -> Iterator[tuple[int, Result]]:
        pieces = self.pieces(*tables, which=which, values=values)
        return (each for rows in pieces for each in self.tables.results(rows).items())

    def by_patient(
        self, *tables: str, where: str = "patient_id > ''"
    ) -> Iterator[tuple[str, Iterator[tuple[int, Result]]]]:
        """Each patient's results come undated first, then by date and by the input's order."""
        results = self.results(*tables, which=f"WHERE {where} ORDER BY patient_id, date, note")
        return groupby(results, lambda each: each[1].patient_id)

    def may_have(self, table: str) -> str:
        """A condition on `notes` that passes over those for which `pieces` gives no row of this table."""
        return f"EXISTS (SELECT 1 FROM {table} WHERE note = notes.note)"

    def with_problems(self) -> Iterator[Result]:
        which = "WHERE note IN (SELECT note FROM problems) ORDER BY note"
        return (result for _, result in self.results("problems", which=which))

    def patients(self) -> Iterator[Summary]:
        for *totals, is_complete in self.stream("SELECT * FROM patients ORDER BY patient_id"):
            rows = self.db.execute("SELECT * FROM patient_concepts WHERE patient_id = ? ORDER BY concept", totals[:1])
            yield Summary(totals, bool(is_complete), rows.fetchall())

    def patient_ids(self) -> set[str]:
        return {patient for (patient,) in self.db.execute("SELECT patient_id FROM patients")}

    def status_counts(self) -> dict[tuple[str, str], int]:
        """The number of patients by concept and status."""
        rows = self.db.execute("SELECT concept, status, count(*) FROM patient_concepts GROUP BY concept, status")
        return {(concept, status): count for concept, status, count in rows}

    def totals(self) -> dict[str, Any]:
        outcomes = self.db.execute("SELECT outcome, count(*) FROM notes GROUP BY outcome")
        warned = "SELECT count(*) FROM notes WHERE outcome = ? AND note IN (SELECT note FROM problems)"
        return {
            **dict.fromkeys(OUTCOMES, 0),
            **dict(outcomes),
            "with_warnings": self.one(warned, PROCESSED),
            "patients": self.one("SELECT count(*) FROM patients"),
            "counts": dict(self.db.execute("SELECT name, sum(count) FROM counts GROUP BY name ORDER BY name")),
        }


class Checkpoint(Store):
    """The store of one `extract`. It is locked while it is open, which keeps a second run out."""

    def __init__(self, path: Path, tables: Tables) -> None:
        super().__init__(sqlite3.connect(path, timeout=1), tables)
        try:
            self.db.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE; END")
        except sqlite3.Error:
            self.close()
            raise

    @property
    def is_of_another_release(self) -> bool:
        return bool(table_names(self.db)) and self.one("PRAGMA user_version") != FORMAT_VERSION

    @property
    def identity(self) -> dict[str, Any] | None:
        """What the saved results were made from, if there are any that this release can read."""
        if self.one("PRAGMA user_version") != FORMAT_VERSION:
            return None
        rows = self.db.execute("SELECT name, value FROM identity WHERE EXISTS (SELECT 1 FROM notes)")
        return {name: json.loads(value) for name, value in rows} or None

    def start(self, identity: dict[str, Any]) -> None:
        """Keep the results that have this identity and are final."""
        with self.db as db:
            db.execute("BEGIN")
            if self.identity == identity:
                self.forget("SELECT note FROM notes WHERE retry")
                db.execute("DROP INDEX IF EXISTS notes_by_patient")
                return
            for table in table_names(db):
                db.execute(f"DROP TABLE {quoted(table)}")
            self.create_tables()
            db.execute(CELLS)
            db.execute("CREATE TABLE identity (name TEXT PRIMARY KEY, value TEXT)")
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            self.insert("identity", [(name, json.dumps(value)) for name, value in identity.items()])


def table_names(db: sqlite3.Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]


def _definition(table: str, columns: Schema, key: tuple[str, ...], untyped: Schema) -> str:
    """A pipeline's own columns have no type, or SQLite would turn a 3 into 3.0."""
    types = {name: "" if name in untyped else " INTEGER" if kind is int else " TEXT" for name, kind in columns.items()}
    listed = ", ".join(quoted(name) + kind for name, kind in types.items())
    # Only short rows are better off without a rowid.
    options = "" if table in ("notes", "mentions") else " WITHOUT ROWID"
    return f"CREATE TABLE {table} ({listed}, PRIMARY KEY ({', '.join(key)})){options}"


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _marks(values: Sequence[Any]) -> str:
    return ", ".join("?" * len(values))
