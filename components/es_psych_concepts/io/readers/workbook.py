"""Workbooks: XLSX through openpyxl, which shows formats and formulas, and the other kinds through calamine."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

from es_psych_concepts.core.errors import UserError

from .files import MAX_BYTES_IN_MEMORY, MAX_RATIO, File, content_of, is_too_packed
from .grid import Header, IsKnown, Row, Table, as_text, below, find_header, is_empty
from .names import key

OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_STRICT_XLSX = b"purl.oclc.org/ooxml"
# How XLS, Strict XLSX and ODS say that their days count from 1904.
_FROM_1904 = re.compile(rb'\x22\0\x02\0\x01\0\x0e\0\x02\0|date1904="(?:1|true)"|null-date table:date-value="1904')
_ESCAPE = re.compile(r"_x(00[01][0-9A-Fa-f]|005[Ff])_")
_BARE_FORMULA = re.compile(rb"</f>(?:<v ?/>|<v>0?</v>|</c>)")
_CELL_OR_CALL = re.compile(r"\b[A-Z]{1,3}\$?\d|[A-Z]{2}\(")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, IndexError, OSError, SyntaxError, TypeError, ValueError)


class Workbook:
    """`sheets` says of each title whether its sheet is visible."""

    def __init__(self, path: File) -> None:
        self.path = path
        content = content_of(path)  # an open file could not be saved from Excel meanwhile
        with self._reading():
            archive = None if content.startswith(OLD_OFFICE) else zipfile.ZipFile(BytesIO(content))
            size = sum(member.file_size for member in archive.infolist()) if archive else 0
        # A workbook keeps its texts in one list, which has to fit in memory.
        if size > MAX_BYTES_IN_MEMORY or is_too_packed(len(content), size):
            limit = f"{MAX_BYTES_IN_MEMORY >> 30} GB or {MAX_RATIO} times its size"
            raise UserError(f"{path} unpacks to more than {limit}. Save it as CSV.")
        with self._reading():
            settings = _settings(archive) if archive else content
            is_xlsx = b"schemas.openxmlformats.org/spreadsheetml" in settings and _STRICT_XLSX not in settings
            self._book = _Xlsx(content, archive) if archive and is_xlsx else _OtherBook(content)
        self.sheets = self._book.sheets
        self._counts_from_1904 = bool(_FROM_1904.search(settings))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        from python_calamine import CalamineError

        try:
            with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles and drop-downs that it drops
                yield
        except (CalamineError, *_DAMAGE):
            raise UserError(
                f"{self.path} is damaged, has a password, or is no workbook. Save it again as .xlsx or .csv."
            ) from None

    def find_sheet(self, name: str) -> str | None:
        return next((title for title in (name, *self.sheets) if title in self.sheets and key(title) == key(name)), None)

    def table(self, is_known: IsKnown, sheet: str | None = None) -> Table:
        """The named sheet. Otherwise the one with the most known columns, and those that continue it."""
        if sheet is None:
            titles = [title for title, is_visible in self.sheets.items() if is_visible]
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
        return Table(best.names, rows, best.notices + notices, counts_from_1904=self._counts_from_1904)

    def _rows(self, title: str) -> Iterator[Row]:
        rows = enumerate(self._book.rows(title), 1)
        while True:
            with self._reading():
                number, texts = next(rows, (0, list[str]()))
            if not number:
                return
            if not is_empty(texts):
                yield Row(f"row {number}", texts)


class _Xlsx:
    def __init__(self, content: bytes, archive: zipfile.ZipFile) -> None:
        from openpyxl import load_workbook

        self._views = [load_workbook(BytesIO(content), read_only=True, data_only=True)]
        if _has_bare_formulas(archive):  # openpyxl gives either a formula or its value
            self._views.append(load_workbook(BytesIO(content), read_only=True))
        self.sheets = {sheet.title: sheet.sheet_state == "visible" for sheet in self._views[0].worksheets}

    def rows(self, title: str) -> Iterator[list[str]]:
        for view in self._views:
            view[title].reset_dimensions()  # some programs state too small a size, and openpyxl would stop there
        for cells in zip(*(view[title].iter_rows() for view in self._views), strict=True):
            yield list(map(_shown, *cells))


class _OtherBook:
    def __init__(self, content: bytes) -> None:
        from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

        self._book = CalamineWorkbook.from_filelike(BytesIO(content))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.sheets = {sheet.name: sheet.visible == SheetVisibleEnum.Visible for sheet in sheets}

    def rows(self, title: str) -> Iterator[list[str]]:
        from python_calamine import CellError

        sheet = self._book.get_sheet_by_name(title)
        for cells in sheet.iter_rows(preserve_errors=True) if sheet.start else ():
            yield ["#N/A" if isinstance(cell, CellError) else as_text(cell) for cell in cells]


def _settings(archive: zipfile.ZipFile) -> bytes:
    """The start of the part that says which kind of workbook it is, and from when it counts days."""
    for name in archive.namelist():
        if name.endswith(("workbook.xml", "content.xml")):
            with archive.open(name) as part:
                return part.read(1 << 20)
    return b""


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
