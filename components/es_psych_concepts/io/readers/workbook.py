"""XLSX workbooks."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from pathlib import Path
from typing import Any

from es_psych_concepts.core.errors import UserError

from .grid import Header, IsKnown, Row, Table, as_text, below, find_header, is_empty
from .names import key

# A workbook keeps its texts in one list, which has to fit in memory.
MAX_UNZIPPED_BYTES = 2 << 30
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")
_BARE_FORMULA = re.compile(rb"</f>(?:<v ?/>|<v>0?</v>|</c>)")
_CELL_OR_CALL = re.compile(r"\b[A-Z]{1,3}\$?\d|[A-Z]{2}\(")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, IndexError, OSError, SyntaxError, TypeError, ValueError)


class Workbook:
    def __init__(self, path: Path) -> None:
        from openpyxl import load_workbook

        self.path = path
        content = BytesIO(path.read_bytes())  # an open file could not be saved from Excel meanwhile
        with self._reading():
            archive = zipfile.ZipFile(content)
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_UNZIPPED_BYTES:
            raise UserError(f"{path} unpacks to more than {MAX_UNZIPPED_BYTES >> 30} GB. Save it as CSV.")
        with self._reading():
            values = load_workbook(content, read_only=True, data_only=True)
            # openpyxl gives either a formula or its value.
            self._formulas = load_workbook(content, read_only=True) if _has_bare_formulas(archive) else None
        self.sheets = {sheet.title: sheet for sheet in values.worksheets}

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles and drop-downs that it drops
                yield
        except _DAMAGE:
            raise UserError(
                f"{self.path} is damaged, has a password, or is no XLSX workbook. Save it again as .xlsx or .csv."
            ) from None

    def find_sheet(self, name: str) -> str | None:
        return next((title for title in (name, *self.sheets) if title in self.sheets and key(title) == key(name)), None)

    def table(self, is_known: IsKnown, sheet: str | None = None) -> Table:
        """The named sheet. Otherwise the one with the most known columns, and those that continue it."""
        if sheet is None:
            titles = [title for title, each in self.sheets.items() if each.sheet_state == "visible"]
        elif title := self.find_sheet(sheet):
            titles = [title]
        else:
            raise UserError(f"{self.path} has no sheet '{sheet}'. It has: {', '.join(self.sheets)}.")
        headers = {title: find_header(self._rows(title), is_known) for title in titles}
        best = max(headers.values(), key=lambda header: header[:2], default=Header(0, 0, 0, []))
        chosen = [title for title in titles if list(map(key, headers[title].names)) == list(map(key, best.names))]
        others = [title for title in self.sheets if title not in chosen and sheet is None]
        if rivals := [title for title in others if title in headers and headers[title].known >= max(best.known, 1)]:
            names = ", ".join(f"'{title}'" for title in (chosen[0], *rivals))
            raise UserError(f"{self.path} has different tables in the sheets {names}. Name one with --sheet.")

        def rows() -> Iterator[Row]:
            for title in chosen:
                for place, cells, *_ in below(headers[title], self._rows(title)):
                    cells += [""] * (len(best.names) - len(cells))
                    yield Row(f"sheet {title}, {place}" if len(chosen) > 1 else place, cells)

        unread = [title for title in others if any(self._rows(title))]
        notices = [f"The sheet '{title}' was not read; see --sheet." for title in unread]
        return Table(best.names, rows, best.notices + notices)

    def _rows(self, title: str) -> Iterator[Row]:
        views = [self.sheets[title], *([self._formulas[title]] if self._formulas else [])]
        for sheet in views:
            sheet.reset_dimensions()  # some programs state too small a size, and openpyxl would stop there
        rows = enumerate(zip(*(sheet.iter_rows() for sheet in views), strict=True), 1)
        while True:
            with self._reading():
                number, cells = next(rows, (0, [()]))
                texts = list(map(_shown, *cells))
            if not number:
                return
            if not is_empty(texts):
                yield Row(f"row {number}", texts)


def _has_bare_formulas(archive: zipfile.ZipFile) -> bool:
    """Whether it has formulas that no spreadsheet worked out, as pandas makes of any text that opens with "="."""
    for name in (name for name in archive.namelist() if "worksheets/" in name):
        with archive.open(name) as sheet:
            tail = b""
            while block := sheet.read(1 << 20):
                if _BARE_FORMULA.search(tail + block):
                    return True
                tail = block[-20:]
    return False


def _shown(cell: Any, typed: Any = None) -> str:
    """The cell's value, with the leading zeros that its format shows. `typed` is the same cell with its formula."""
    if typed is not None and typed.data_type == "f" and cell.data_type == "n" and not cell.value:
        if isinstance(typed.value, str) and not _CELL_OR_CALL.search(typed.value):
            return typed.value
        return "#N/A"
    if isinstance(cell.value, str):
        return _ESCAPE.sub(lambda code: chr(int(code[1], 16)), cell.value)
    text = as_text(cell.value)
    return text.zfill(len(cell.number_format)) if text.isdigit() and not cell.number_format.strip("0") else text
