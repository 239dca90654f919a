"""From a table's rows to records."""

from collections.abc import Iterator
from itertools import chain, islice, pairwise

from . import dates, garbled, lines
from .columns import find_columns, passed_over
from .delimited import SEPARATORS
from .grid import Row, Table
from .ids import read_id
from .model import Record, Source
from .shape import Shape
from .text_files import UNDECODABLE, UNDECODABLE_REASON

SAMPLE_ROWS = 200
_SUSPECT = "its id or its patient's is unlike the rest of the column, and may be a note's words"
_SWALLOWED = "its text holds other rows of the table, as after a stray quote; read the original export"
_SPILLED = "it has cells past the header's last column, which may be the rest of its text"
_MAY_GO_ON = "the row below has text and no ids, and may be the rest of this note"
_BARE = "it has no ids and opens in the middle of a sentence, so it seems to be the rest of the note above"


class RowReader:
    """Knows which cells of a row are what, and what they should look like."""

    def __init__(self, source: Source, where: str, names: list[str], first_rows: list[Row]) -> None:
        self.names = names
        sample = [row.cells for row in first_rows if not row.fault]
        self.columns = columns = find_columns(source, where, names, sample)
        self.notices = list(passed_over(source, names, sample, columns))
        self.shape = Shape(len(names), columns, first_rows)
        self._others = [at for at in range(len(names)) if at not in columns.text]
        self._is_garbled = garbled.are_mostly_garbled(" ".join(row[at][:5000] for at in columns.text) for row in sample)

    @property
    def roles(self) -> dict[str, str | None]:
        """The names of the columns other than the text."""
        roles = self.columns._asdict()
        return {role: None if at is None else self.names[at] for role, at in roles.items() if role != "text"}

    def record(self, row: Row) -> Record:
        cells, fault, warnings = row.cells, row.fault, []
        if not fault and self.shape.suspects(cells):
            fault = lines.STRAY if row.lines else _SUSPECT
        elif not fault and any(UNDECODABLE in cells[at] for at in self.columns.text):
            fault = UNDECODABLE_REASON
        elif not fault and not row.lines and any(self._holds_rows(cells[at]) for at in self.columns.text):
            fault = _SWALLOWED
        elif not fault and "".join(cells[len(self.names) :]).strip():
            if len(self.names) - 1 in self.columns.text:
                fault = f"{_SPILLED}; give those columns a name"
            warnings.append(_SPILLED)
        if fault:
            whole = cells[: len(self.names)]
            cells = self.shape.trusted(whole, whole)
        note_id, patient, date, piece = ("" if at is None else cells[at] for at in self.columns[1:])
        record = Record(row.place, read_id(note_id), read_id(patient), date, fault=fault, warnings=warnings)
        record.piece = None if self.columns.piece is None else piece
        if not fault:
            record.cells = [(self.names[at], cells[at]) for at in self.columns.text]
            record.columns = {self.names[at]: cells[at] for at in self._others}
            record.in_garbled_file = self._is_garbled
        return record

    def _holds_rows(self, text: str) -> bool:
        """A spreadsheet or Spark that opened a CSV with a stray quote has put the rows after it in one cell."""
        shape = self.shape
        if len(shape.before) < 2 or "\n" not in text:
            return False
        split = (
            line.split(separator) for separator in SEPARATORS if separator in text for line in text.split("\n")[1:]
        )
        return any(shape.is_row(cells, cells) == 1 for cells in split if len(cells) >= shape.width)


class NoteTable:
    """A table with a note, or a piece of one, in each row. `label` tells its rows from those of other tables."""

    def __init__(self, source: Source, table: Table, where: str, label: str = "") -> None:
        self._table, self._label, self.where = table, label, where
        self.reader = reader = RowReader(source, where, table.columns, list(islice(table.rows(), SAMPLE_ROWS)))
        self.roles, self.notices = reader.roles, table.notices + reader.notices
        self.text_columns = [reader.names[at] for at in reader.columns.text]
        self.columns = [name for name in table.columns if name]

    def records(self, skim: bool = False) -> Iterator[Record]:
        """A row with text and nothing else may be the rest of the note above, as under merged cells."""
        has_codes = sum(bool(self.roles[role]) for role in ("id", "patient", "date")) > 1 and not self.roles["piece"]
        for record, following in pairwise(chain(self._records(), [None])):
            if record and following and has_codes and _is_bare(following):
                if not _is_bare(record):
                    record.warnings.append(_MAY_GO_ON)
                    record.incomplete = True
                if "".join(cell for _, cell in following.cells).lstrip()[:1].islower():
                    following.fault = _BARE
            yield from filter(None, [record])

    def _records(self) -> Iterator[Record]:
        for row, warning in self._rows():
            record = self.reader.record(row)
            if warning:
                record.warnings.append(warning)
            if self._label:
                record.place = f"{self._label}, {record.place}"
            if self._table.counts_from_1904 and dates.is_day_count(record.date):
                record.date = str(int(record.date[:5]) + dates.DAYS_FROM_1900_TO_1904)
            yield record

    def _rows(self) -> Iterator[tuple[Row, str]]:
        shape, text = self.reader.shape, self.reader.columns.text
        if self._table.reread is None or shape.width == 1:
            return ((row, "") for row in self._table.rows())
        return lines.whole_rows(self._table.reread(shape.is_row), shape, shape.width - 1 in text)


def _is_bare(record: Record) -> bool:
    return not (record.id or record.patient or record.date.strip()) and any(cell.strip() for _, cell in record.cells)
