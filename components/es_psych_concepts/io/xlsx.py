"""Write a workbook in which text stays text."""

import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

from es_psych_concepts.core.errors import UserError

MAX_ROWS = 1_048_576
MAX_CELL_LENGTH = 32_767


class Workbook:
    """Rows go to disk as they come, in a folder beside the workbook, since they may hold note text."""

    def __init__(self, path: Path) -> None:
        import xlsxwriter

        self._scratch = TemporaryDirectory(prefix=".xlsx-", dir=path.parent, ignore_cleanup_errors=True)
        self._book = xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": self._scratch.name})
        self._book.use_zip64()
        # A fixed date makes the same rows give the same bytes.
        self._book.set_properties({"created": datetime(2000, 1, 1)})
        self._bold = self._book.add_format({"bold": True})
        self._text = self._book.add_format({"num_format": "@"})
        self._date = self._book.add_format({"num_format": "yyyy-mm-dd"})

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        from xlsxwriter.exceptions import FileCreateError

        with self._scratch:
            try:
                if error_type is None:
                    self._book.close()
            except FileCreateError as error:
                raise error.args[0] from None

    def add_table(
        self,
        title: str,
        schema: Mapping[str, type],
        rows: Iterable[Sequence[Any]],
        widths: Mapping[str, int] | None = None,
    ) -> Any:
        """Rows past Excel's limit go on in further sheets, each with the header. Returns the last sheet."""
        title = re.sub(r"[\[\]:*?/\\']", "_", title)[:25]
        kinds = list(schema.values())
        sheet, sheets, line = self._add_sheet(title, schema, widths or {}), 1, 0
        for row in rows:
            if line == MAX_ROWS - 1:
                sheet.autofilter(0, 0, line, len(kinds) - 1)
                sheets, line = sheets + 1, 0
                sheet = self._add_sheet(f"{title} {sheets}", schema, widths or {})
            line += 1
            for column, value in enumerate(row):
                if value is not None and value != "":
                    self._write(sheet, line, column, date.fromisoformat(str(value)) if kinds[column] is date else value)
        sheet.autofilter(0, 0, line, len(kinds) - 1)
        return sheet

    def _add_sheet(self, title: str, schema: Mapping[str, type], widths: Mapping[str, int]) -> Any:
        sheet = self._book.add_worksheet(title)
        sheet.freeze_panes(1, 0)
        for column, (name, kind) in enumerate(schema.items()):
            # The text format also keeps what the user types later, such as "007" or "@ideas", as it is.
            sheet.set_column(
                column, column, widths.get(name, max(12, len(name) + 4)), self._text if kind is str else None
            )
            sheet.write_string(0, column, name, self._bold)
        return sheet

    def _write(self, sheet: Any, line: int, column: int, value: Any) -> None:
        if isinstance(value, date):
            sheet.write_datetime(line, column, value, self._date)
        elif not isinstance(value, str):
            if math.isinf(value):  # Excel has no such number
                sheet.write_string(line, column, str(value))
            elif value == value:  # NaN is an empty cell
                sheet.write_number(line, column, float(value))
        elif len(value) > MAX_CELL_LENGTH:
            raise UserError(
                f"Row {line + 1} has a text of more than {MAX_CELL_LENGTH:,} characters, which Excel would cut."
            )
        elif value.startswith("<r>") and value.endswith("</r>"):
            # XlsxWriter would take it for its own markup, and write it unescaped.
            sheet.write_rich_string(line, column, value[:1], value[1:2], value[2:])
        else:
            sheet.write_string(line, column, value)
