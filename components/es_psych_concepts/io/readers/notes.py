"""The notes of a source, as a stream."""

import logging
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy

from es_psych_concepts.core.errors import UserError

from .columns import find_columns, is_doubtful_id, is_known, is_role, unread_text
from .dates import settle_order
from .folder import SUFFIXES, NoteFiles
from .grid import HEADER_WITHIN, Row, Table
from .model import Note, Source
from .rows import RowReader, read_id
from .table import open_table

DUPLICATE_CHOICES = ("number", "first")
_SAMPLE_ROWS = 200

logger = logging.getLogger(__name__)


def read_notes(source: Source) -> Iterator[Note]:
    """The notes that can be judged. Every other row is logged, with its place and reason."""
    reader = NoteReader(source)
    for notice in reader.notices:
        logger.warning(notice)
    for note in reader:
        if note.is_readable:
            yield note
        else:
            logger.warning("Left out %s: %s.", note.place, note.failure or note.skipped)


class NoteReader:
    """Yields a Note for every row, readable or not.

    It goes through the source once when it is made, so that a doubt about the whole file stops a run before it starts.
    """

    def __init__(self, source: Source, ignore: Path | None = None) -> None:
        """`ignore` is a subfolder that holds no notes, such as the one that the results go to."""
        self.source = source
        table = _as_table(source)
        self.is_table = table is not None
        if table is None:
            files = NoteFiles(source, ignore)
            self._table, self._columns, rows = files.table, files.columns(), files.rows(skim=True)
            self.root, self.file_names = files.root, files.names
        else:
            sample = [row.cells for row in islice(table.rows(), _SAMPLE_ROWS) if not row.fault]
            self._table, self._columns, rows = table, find_columns(source, table.columns, sample), table.rows()
            self.root, self.file_names = source.path.parent, [source.path.name]
            for name in unread_text(source, table.columns, sample, self._columns):
                table.notices.append(f"The column '{name}' holds long text too, and was not read; see --text-column.")
        self.notices = self._table.notices
        self._count = 0
        self._repeated: set[int] = set()
        dates = self._survey(rows)
        order = source.date_order or settle_order(dates, self.columns["date"])
        for _ in dates:
            pass
        if self._repeated and not (source.id_column or source.duplicate_ids) and is_doubtful_id(self.columns["id"]):
            self._columns, self._repeated = self._columns._replace(id=None), set()
        self._reader = RowReader(source, self._table.columns, self._columns, order)
        if self._repeated and not source.duplicate_ids:
            self._refuse_duplicates()

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Note]:
        seen: Counter[str] = Counter()
        for note in self._notes():
            if hash(note.id) in self._repeated:
                seen[note.id] += 1
                if (copy := seen[note.id]) > 1:
                    note.id = f"{note.id}#{copy}"
                    if self.source.duplicate_ids == "first":
                        note.failure, note.skipped = "", "an earlier row has its id"
            yield note

    @property
    def columns(self) -> dict[str, Any]:
        """The names of the columns in use, by role."""
        names, roles = self._table.columns, self._columns._asdict()
        text = [names[position] for position in roles.pop("text")]
        return {"text": text} | {role: None if at is None else names[at] for role, at in roles.items()}

    @property
    def other_columns(self) -> list[str]:
        """The columns of a table that are not read."""
        used = {*self._columns.text, *self._columns[1:]}
        return [name for at, name in enumerate(self._table.columns) if name and at not in used and self.is_table]

    def _notes(self) -> Iterator[Note]:
        return (self._reader.note(row, number) for number, row in enumerate(self._table.rows(), 1))

    def _survey(self, rows: Iterable[Row]) -> Iterator[tuple[str, str]]:
        """Count the rows and find the ids that repeat, while yielding the place and text of each date."""
        hashes = array("q")  # eight bytes a note, where a set of the ids would take a hundred
        columns = self._columns
        for row in rows:
            self._count += 1
            if not row.fault and columns.id is not None and (note_id := read_id(row.cells[columns.id])):
                hashes.append(hash(note_id))
            if not row.fault and columns.date is not None:
                yield row.place, row.cells[columns.date]
        ordered = numpy.sort(numpy.frombuffer(hashes, dtype="int64"))
        self._repeated = set(ordered[1:][ordered[1:] == ordered[:-1]].tolist())

    def _refuse_duplicates(self) -> None:
        places: dict[str, str] = {}
        for note in self._notes():
            if hash(note.id) in self._repeated and places.setdefault(note.id, note.place) != note.place:
                raise UserError(
                    f"The column '{self.columns['id']}' has duplicate note ids ({len(self._repeated):,} in all), first "
                    f"in {places[note.id]} and {note.place}. Give --duplicate-ids number to keep every row, or "
                    "--duplicate-ids first to skip the repeats. If these are patients' ids, give --patient-column; "
                    "if another column has the notes' ids, --id-column."
                )


def _as_table(source: Source) -> Table | None:
    """None if each note is a file."""
    path, known = source.path, partial(is_known, source)
    suffix = path.suffix.lower()
    if path.is_dir() or (suffix in SUFFIXES and suffix not in (".txt", ".json")):
        return None
    if suffix == ".json" and not source.text_columns and _is_oracle(source):
        return None
    table = open_table(path, known, source.encoding, source.sheet)
    if suffix == ".txt" and not source.text_columns:  # Excel saves tables as .txt too
        names = [name for name in table.columns if ":" not in name]
        sound = [not row.fault for row in islice(table.rows(), HEADER_WITHIN)]
        return table if sum(map(known, names)) >= 2 and 2 * sum(sound) >= len(sound) else None
    if not table.columns:
        first = next(table.rows(), None)
        detail = f" Its {first.place} cannot be read: {first.fault}." if first and "JSON" in first.fault else ""
        if suffix == ".json" and (fault := next(NoteFiles(source).rows()).fault):
            detail = f" Nor is it an Oracle Health note: {fault}."
        raise UserError(
            f"{path} is empty or has no header: nothing in its first {HEADER_WITHIN} rows names columns, such as "
            f"note_id, patient_id, date and text.{detail}"
        )
    return table


def _is_oracle(source: Source) -> bool:
    """Whether a .json file holds Oracle Health notes, and not plain rows that have a key such as "plan"."""
    rows = list(NoteFiles(source).rows())
    if rows[0].fault:
        return False
    # Oracle's reader would take a Spanish "paciente" or "fecha", or a plain "text", for a section.
    titles = {title for row in rows for title, _ in row.pieces or ()}
    return not any(map(is_role, titles)) or b"ddsection" in source.path.read_bytes()
