"""Open a cohort file, and read it."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.keys import DIAGNOSES_KEY
from es_psych_concepts.io.readers import Note

from ..extract.layout import Layout
from ..extract.store import Store, quoted, table_names
from ..extract.tables import Rows
from . import texts
from .findings import DECISION, IN_FORCE, KINDS, Decision, Finding, decided_rows, findings_in
from .layouts import layout_from, layout_to_dict, tables_from
from .schema import APPLICATION_ID, FORMAT_VERSION, LASTING

WAIT_SECONDS = 5
_NOTES_AT_ONCE = 32
# For a list of any length, given as JSON.
AMONG = "(SELECT value FROM json_each(?))"


class Cohort(Store):
    """The store of findings, with the notes that they came from. `note` is never used again for another note."""

    def __init__(self, db: sqlite3.Connection, path: Path) -> None:
        self.db, self.path = db, path
        super().__init__(db, tables_from(self.about("layout", {})))
        self.last_run = self.about("last_run")
        self.release = self.about("identity", {}).get("versions", {}).get("es_psych_concepts")

    def about(self, name: str, default: Any = None) -> Any:
        row = self.db.execute("SELECT value FROM about WHERE name = ?", (name,)).fetchone()
        return json.loads(row[0]) if row else default

    def remember(self, **values: Any) -> None:
        """Commits nothing."""
        rows = [(name, json.dumps(value)) for name, value in values.items()]
        self.db.executemany("INSERT OR REPLACE INTO about VALUES (?, ?)", rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self.db:
            self.db.execute("BEGIN IMMEDIATE")
            yield

    @property
    def is_empty(self) -> bool:
        """No export was ever added, so there are no tables of findings yet."""
        return self.about("layout") is None

    @property
    def has_older_tables(self) -> bool:
        """Another release made the tables of findings, with other columns."""
        return self.about("findings") != self.column_names()

    def require_findings(self) -> None:
        """Stop unless every note has its findings, and every patient their statuses."""
        mend = f"psych-concepts cohort update {self.path}"
        if self.is_empty:
            raise UserError(f"{self.path} has no notes yet. Add some with: psych-concepts cohort add")
        if self.about("unfinished"):
            raise UserError(f"The last run on {self.path} was stopped. Give its command again, or: {mend}")
        if self.has_older_tables:
            raise UserError(f"Another release made the findings in {self.path}. Make them anew with: {mend}")

    @cached_property
    def layout(self) -> Layout:
        """The vocabulary and the columns of the pipeline that made the findings, without that pipeline."""
        return layout_from(self.about("layout"), self.about("vocabulary"))

    def note(self, number: int) -> Note:
        return texts.note_of(self.db.execute(f"SELECT {texts.READ} FROM texts WHERE note = ?", (number,)).fetchone())

    def cells(self, note: int) -> dict[str, str]:
        return json.loads(self.one("SELECT columns FROM texts WHERE note = ?", note) or "{}")

    def texts(self, notes: Collection[int]) -> dict[int, str]:
        return dict(self.db.execute(f"SELECT note, text FROM texts WHERE note IN {AMONG}", (json.dumps([*notes]),)))

    def findings(self, notes: Collection[int], *kinds: str) -> list[Finding]:
        """Of these kinds, or of all, with their decisions and with those that were rejected."""
        query = f"SELECT * FROM {{}} WHERE note IN {AMONG}"
        tables = filter(self.tables.columns.__contains__, (*(kinds or KINDS), "cues"))
        rows = {table: self.db.execute(query.format(table), (json.dumps([*notes]),)).fetchall() for table in tables}
        return findings_in(rows, self.tables, self._decisions(notes), self.layout.vocabulary)

    def _decisions(self, notes: Collection[int]) -> list[Decision]:
        """Those of templates come first, so that one on the mention itself goes before them."""
        query = (
            f"SELECT {DECISION} FROM decisions JOIN notes USING (note) WHERE note IN {AMONG} AND {IN_FORCE} "
            "AND outcome = 'processed' ORDER BY template IS NULL, decision"
        )
        return [Decision(*row) for row in self.db.execute(query, (json.dumps([*notes]),))]

    def _piece(self, notes: list[tuple[Any, ...]], tables: Iterable[str]) -> Rows:
        if not (decisions := self._decisions([row[0] for row in notes])):
            return super()._piece(notes, tables)
        tables = {*tables, *{DIAGNOSES_KEY}.intersection(self.tables.span_tables)}  # they bear on the notes' rows
        return decided_rows(super()._piece(notes, tables), self.tables, decisions, self.layout.vocabulary)

    def may_have(self, table: str) -> str:
        return f"{super().may_have(table)} OR {super().may_have('decisions')}"

    def drop_index(self) -> None:
        """The tables that `cohort open` derives, which it makes anew when they are missing. Commits nothing."""
        for table in self.about("index", {}).get("tables", ()):
            self.db.execute(f"DROP TABLE {quoted(table)}")
        self.remember(index={})

    def without_findings(self) -> Iterator[tuple[int, Note]]:
        """A few at a time, since findings are saved between two of them."""
        query = f"SELECT note, {texts.READ} FROM texts WHERE note > ? AND note NOT IN (SELECT note FROM notes)"
        last = -1
        while rows := self.db.execute(f"{query} ORDER BY note LIMIT {_NOTES_AT_ONCE}", (last,)).fetchall():
            yield from ((row[0], texts.note_of(row[1:])) for row in rows)
            last = rows[-1][0]

    def unsettle(self, patients: str, *values: object) -> None:
        """Before their findings change, keep what was affirmed of the patients that this query gives."""
        affirmed = "SELECT json_group_array(concept) FROM patient_concepts WHERE patient_id = id AND +status = ?"
        self.db.execute(
            f"WITH chosen (id) AS ({patients}) INSERT OR IGNORE INTO waiting SELECT id, ({affirmed}) FROM chosen "
            "WHERE id > '' AND id NOT IN (SELECT patient_id FROM waiting)",
            (*values, "affirmed"),
        )

    def start_over(self, layout: Layout) -> None:
        """Replace the tables of findings with empty ones for this layout. The tables that last are not touched."""
        if not self.is_empty:
            self.unsettle("SELECT patient_id FROM patients")
        self.drop_index()
        for table in self.about("findings", ()):
            self.db.execute(f"DROP TABLE {quoted(table)}")
        self.tables, self.layout = layout.tables, layout
        self.create_tables()
        vocabulary = layout.vocabulary.to_dict()
        self.remember(layout=layout_to_dict(layout), vocabulary=vocabulary, findings=self.column_names())


@contextmanager
def open_cohort(path: Path, *, create: bool = False, alone: bool = False) -> Iterator[Cohort]:
    """With `alone`, nobody else can read or write the file until it is closed."""
    if create and not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    if not path.is_file():
        raise UserError(f"{path} is not a cohort file." if path.exists() else f"There is no cohort file {path}.")
    with _explaining_errors(path), closing(sqlite3.connect(path, timeout=WAIT_SECONDS)) as db:
        db.execute("PRAGMA secure_delete = ON")
        _check_format(db, path, create)
        if alone:
            db.executescript("BEGIN EXCLUSIVE; PRAGMA locking_mode = EXCLUSIVE; END")
        with closing(Cohort(db, path)) as cohort:
            yield cohort


def scratch_of(path: Path) -> Path:
    """Where `cohort open` keeps an export until it is added. It is beside the cohort, to be guarded as that is."""
    return path.resolve().with_name(f"{path.name}-temporary")


def _check_format(db: sqlite3.Connection, path: Path, create: bool) -> None:
    if not table_names(db) and not path.stat().st_size:
        if not create:
            raise UserError(f"{path} has no notes yet. Add some with: psych-concepts cohort add")
        path.chmod(0o600)
        with db:
            db.execute("BEGIN EXCLUSIVE")
            marks = f"PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {FORMAT_VERSION};"
            for statement in () if table_names(db) else (marks + LASTING).split(";"):
                db.execute(statement)
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise _not_a_cohort(path)
    if db.execute("PRAGMA user_version").fetchone()[0] > FORMAT_VERSION:
        raise UserError(f"{path} was written by a newer release. Upgrade es_psych_concepts to open it.")


def _not_a_cohort(path: Path) -> UserError:
    return UserError(f"{path} is not a cohort file, and it was left as it is. The cohort's name comes first.")


@contextmanager
def _explaining_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        match getattr(error, "sqlite_errorcode", 0) & 0xFF:
            case sqlite3.SQLITE_BUSY:
                raise UserError(f"Another command or program is using {path}. Try again when it has ended.") from None
            case sqlite3.SQLITE_NOTADB:
                raise _not_a_cohort(path) from None
            case sqlite3.SQLITE_CORRUPT:
                raise UserError(f"{path} is damaged, perhaps by a copy that did not finish. Use a backup.") from None
            case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
                raise UserError(f"Cannot use {path} ({error}). Do you have the rights to it and its folder?") from None
            case sqlite3.SQLITE_FULL | sqlite3.SQLITE_IOERR:
                raise UserError(
                    f"Cannot go on with {path} ({error}). Is its disk, or that of the temporary files, full? The file "
                    "is whole: mend that, and the same command goes on from here."
                ) from None
        raise
