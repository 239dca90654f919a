"""A source of notes, and a note."""

import datetime
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

NO_COLUMN = "none"


@dataclass(frozen=True)
class Source:
    """A file or folder of notes, or a file with a SQL query. What is left as None is worked out from its content."""

    path: Path
    text_columns: tuple[str, ...] = ()
    id_column: str | None = None
    patient_column: str | None = None
    date_column: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    date_order: str | None = None
    duplicate_ids: str | None = None
    # Whether the tables inside an XHTML or Oracle Health note count as its text.
    tables: bool = True
    piece_column: str | None = None
    patient_ids: str | None = None
    # Further files or folders, which are read after `path` as one input with it.
    more_paths: tuple[Path, ...] = ()

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.path, *self.more_paths


class Part(NamedTuple):
    """A titled stretch of a note's text, such as one of several text columns."""

    title: str
    start: int
    end: int


@dataclass
class Note:
    id: str
    text: str = ""
    patient_id: str = ""
    date: datetime.date | None = None
    parts: tuple[Part, ...] = ()
    # The order of dates, if the user gave it.
    date_order: str | None = field(default=None, kw_only=True)
    # The row's cells other than its text, by the column's name as the file spells it.
    columns: dict[str, str] = field(default_factory=dict)
    # Where the user finds it: a row's number, or a file's name.
    place: str = ""
    # These three are shown to the user, so they never hold note text.
    failure: str = ""
    skipped: str = ""
    warnings: list[str] = field(default_factory=list)
    # Whether it has text that goes unread although it does not fail, so that nothing can be said to be absent.
    incomplete: bool = False
    # Its id in the export, which is empty if it had none. `id` differs from it for a repeat.
    given_id: str = ""
    is_named_by_file: bool = False

    @property
    def is_readable(self) -> bool:
        return not (self.failure or self.skipped)


@dataclass(slots=True)
class Record:
    """What a row of any table, or a file, holds for a note. Its codes are those that can be trusted."""

    place: str
    id: str = ""
    patient: str = ""
    date: str = ""
    piece: str | None = None
    # Each text cell after its column's name.
    cells: list[tuple[str, str]] = field(default_factory=list)
    # In place of cells, a file's text as it was read, in titled pieces.
    sections: list[tuple[str, str]] | None = None
    columns: dict[str, str] = field(default_factory=dict)
    fault: str = ""
    warnings: list[str] = field(default_factory=list)
    in_garbled_file: bool = False
    incomplete: bool = False
    is_named_by_file: bool = False
