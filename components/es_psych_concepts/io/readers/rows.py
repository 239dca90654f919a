"""From a table's row to a note."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from es_psych_concepts.core.errors import UserError

from . import dates
from .columns import Columns
from .content import read_content, set_text, vet
from .grid import Row
from .model import Note, Source

EXCEL_CELL_LIMIT = 32_767
MAX_ID_LENGTH = 200
_KEPT_AS_TEXT = re.compile(r'="(\d+)"')
# What databases, R and pandas write for an empty cell.
_NULL = re.compile(r"NULL|\\N|NA|nan|NaN")
_PROSE = re.compile(r"\D+")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d\d")
_SPREADSHEET_ERROR = re.compile(r"#[¿¡]?(NAME|NOMBRE|VALUE|VALOR|REF|DIV/0|NUM|NULL|NULO)[?!]|#N/[AD]|#{5,}|Err:\d+")


@dataclass(frozen=True)
class RowReader:
    source: Source
    names: list[str]
    columns: Columns
    date_order: str

    def note(self, row: Row, number: int) -> Note:
        """Without an id column, a note's id is its `number` among the rows."""
        if not row.fault and row.pieces is None and self._is_stray_text(row.cells):
            row = Row(row.place, [], "it has words where its id and date belong; a text with a line break needs quotes")
        cells = self._trusted_cells(row)
        note = Note(str(number), place=row.place, failure=row.fault)
        if self.columns.id is not None:
            note.id = read_id(cells[self.columns.id])
            if not note.id:
                note.id = f"row-{number}"
                note.warnings.append("it has no id, so it got one")
        if self.columns.patient is not None:
            self._read_patient(note, cells[self.columns.patient])
        if self.columns.date is not None:
            self._read_date(note, cells[self.columns.date])
        if not note.failure:
            try:
                set_text(note, self._pieces(note, cells) if row.pieces is None else row.pieces)
                vet(note, self.source.encoding is not None)
            except UserError as error:
                note.failure = str(error)
            others = (position for position in range(len(self.names)) if position not in self.columns.text)
            note.columns = {self.names[position]: cells[position] for position in others}
        return note

    @staticmethod
    def _read_patient(note: Note, cell: str) -> None:
        note.patient_id = read_id(cell)
        if _ROUNDED.fullmatch(note.patient_id) or _SPREADSHEET_ERROR.fullmatch(note.patient_id):
            note.patient_id = ""
            note.warnings.append("a spreadsheet rounded or lost its patient id, so it is in no table by patient")
        elif not note.patient_id:
            note.warnings.append("it has no patient id, so it is in no table by patient")
        elif _NULL.fullmatch(note.patient_id):
            note.warnings.append(f"its patient id, {note.patient_id}, may mean none, but counts as one patient")

    def _read_date(self, note: Note, cell: str) -> None:
        note.date = dates.readings(cell).get(self.date_order)
        if note.date is None:
            note.warnings.append("it has no date" if dates.is_blank(cell) else "its date cannot be read")

    def _pieces(self, note: Note, cells: list[str]) -> Iterator[tuple[str, str]]:
        if "".join(cells[len(self.names) :]).strip():
            reason = "it has cells past the header's last column, which may be the rest of its text"
            if len(self.names) - 1 in self.columns.text:
                raise UserError(f"{reason}; give those columns a name")
            note.warnings.append(reason)
        for position in self.columns.text:
            name, cell = self.names[position], cells[position]
            if _SPREADSHEET_ERROR.fullmatch(cell):
                raise UserError(f"a spreadsheet replaced the text of '{name}' with an error")
            if _NULL.fullmatch(cell):
                continue
            if _fills_excel_cell(cell):
                note.warnings.append(f"'{name}' has {EXCEL_CELL_LIMIT:,} characters, so Excel probably cut it")
            for title, text in read_content(cell, self.source.tables):
                yield title or (name if len(self.columns.text) > 1 else ""), text

    def _is_stray_text(self, cells: list[str]) -> bool:
        """Whether a row is a line of a note that broke out of its cell, and happens to have enough commas."""
        codes = [cells[position] for position in self.columns[1:] if position is not None]
        is_prose = all(_PROSE.fullmatch(code) for code in codes) and any(" " in code for code in codes)
        return is_prose and self.columns.date is not None and len(codes) > 1 and not dates.is_blank(codes[-1])

    def _trusted_cells(self, row: Row) -> list[str]:
        """Of a faulty row, only the codes before its text: any other cell may be a piece of a note."""
        if not row.fault or row.pieces is not None:
            return row.cells
        width = len(self.names)
        codes = [cell.strip('"') for cell in row.cells[: min(self.columns.text)]]
        has_date = any(at == self.columns.date and dates.readings(cell) for at, cell in enumerate(codes))
        looks_whole = len(row.cells) >= width and any(map(_is_code, codes[:1]))
        if not ((has_date or looks_whole) and all(re.fullmatch(r"[ -~]{0,40}", cell) for cell in codes)):
            codes = []
        return codes + [""] * (width - len(codes))


def _is_code(cell: str) -> bool:
    return len(cell.split()) == 1 and (cell.isupper() or any(map(str.isdigit, cell)))


def read_id(cell: str) -> str:
    """As it came in, without the blanks around it or the ="007" that keeps Excel from dropping zeros."""
    cell = cell.strip().encode(errors="replace").decode()
    if len(cell) > MAX_ID_LENGTH:
        return ""
    return kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(cell)) else cell


def _fills_excel_cell(cell: str) -> bool:
    """Excel counts in UTF-16, where an emoji is two."""
    if not EXCEL_CELL_LIMIT // 2 <= len(cell) <= EXCEL_CELL_LIMIT:
        return False
    return EXCEL_CELL_LIMIT in (len(cell), len(cell.encode("utf-16-le", "surrogatepass")) // 2)
