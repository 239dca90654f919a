"""From a record to a note."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from es_psych_concepts.core.errors import UserError

from . import dates, pieces
from .columns import series_of
from .content import read_content, set_text, vet
from .ids import SPREADSHEET_ERROR, Patients, is_no_id
from .model import Note, Record
from .names import is_null

EXCEL_CELL_LIMIT = 32_767
# Where Access, SQL Server's tools, Oracle and MySQL cut a long text.
_USUAL_LIMITS = (255, 256, 1024, 4000, 8000, 32_000, 65_535)


def cut_length(lengths: Counter[int]) -> int | None:
    """The length at which an export cut its texts, given how many have each length."""
    longest = max(lengths, default=0)
    return longest if longest in _USUAL_LIMITS and lengths[longest] > 1 else None


@dataclass(frozen=True)
class NoteBuilder:
    """Holds what was settled for the whole input. `patients` and `date_order` are None without their column."""

    has_ids: bool
    patients: Patients | None
    date_order: str | None
    tables: bool = True
    cut_length: int | None = None

    def note(self, record: Record, number: int) -> Note:
        """Without an id column, a note's id is its `number` among the rows."""
        note = Note(str(number), columns=record.columns, place=record.place, failure=record.fault)
        note.warnings += record.warnings
        note.incomplete = record.incomplete
        if self.has_ids:
            note.id, note.given_id, note.is_named_by_file = record.id, record.id, record.is_named_by_file
            if is_no_id(note.id):
                note.id, note.given_id = f"row-{number}", ""
                note.warnings.append("it has no id, so it got one")
        if self.patients:
            note.patient_id, warning = self.patients.read(record.patient)
            note.warnings += [warning] if warning else []
        if self.date_order:
            _read_date(note, record.date, self.date_order)
        if not note.failure:
            try:
                set_text(note, self._pieces(record, note) if record.sections is None else record.sections)
                vet(note, record.in_garbled_file)
            except UserError as error:
                note.failure = str(error)
        return note

    def _pieces(self, record: Record, note: Note) -> Iterator[tuple[str, str]]:
        for name, cell in record.cells:
            if SPREADSHEET_ERROR.fullmatch(cell):
                raise UserError(f"a spreadsheet replaced the text of '{name}' with an error")
            if (len(cell) == self.cut_length or _fills_excel_cell(cell)) and not _has_sequel(name, record):
                limit, cutter = (len(cell), "the export") if self.cut_length else (EXCEL_CELL_LIMIT, "Excel")
                note.warnings.append(f"'{name}' has {limit:,} characters, so {cutter} probably cut it")
                note.incomplete = True
        for name, cell in _sentences_whole(record.cells):
            for title, text in read_content(cell, self.tables):
                yield title or (name if len(record.cells) > 1 else ""), text


def _read_date(note: Note, cell: str, order: str) -> None:
    if dates.is_placeholder(cell):
        note.warnings.append("its date is one that databases write for no date, so it has none")
        return
    note.date = dates.readings(cell).get(order)
    if note.date is None:
        note.warnings.append("it has no date" if dates.is_blank(cell) else "its date cannot be read")


def _sentences_whole(cells: list[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """The cells that have text, with texto2 joined to texto1 where it goes on with the same sentence."""
    filled = [(name, cell) for name, cell in cells if not is_null(cell)]
    if len(filled) < 2:
        yield from filled
        return
    for stem, series in groupby(filled, key=lambda pair: series_of(pair[0])):
        runs: list[tuple[str, list[str]]] = []
        for name, cell in sorted(series, key=lambda pair: int(re.sub(r"\D", "", pair[0][len(stem) :]) or 0)):
            if runs and pieces.runs_on("".join(runs[-1][1]), cell):
                runs[-1][1].append(cell)
            else:
                runs.append((name, [cell]))
        yield from ((name, pieces.join(run) if len(run) > 1 else run[0]) for name, run in runs)


def _has_sequel(name: str, record: Record) -> bool:
    later = record.cells[[each for each, _ in record.cells].index(name) + 1 :]
    return any(series_of(each) == series_of(name) for each, _ in later)


def _fills_excel_cell(cell: str) -> bool:
    """Excel counts in UTF-16, where an emoji is two."""
    if not EXCEL_CELL_LIMIT // 2 <= len(cell) <= EXCEL_CELL_LIMIT:
        return False
    return EXCEL_CELL_LIMIT in (len(cell), len(cell.encode("utf-16-le", "surrogatepass")) // 2)
