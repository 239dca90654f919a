"""CSV and TSV, with any usual separator."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from typing import Any

from .files import File
from .grid import HEADER_WITHIN, Header, IsKnown, IsRow, Row, Table, below, find_header, is_empty
from .text_files import UNDECODABLE, UNDECODABLE_REASON, lines_of, open_text

SEPARATORS = ",;\t|"
# Far above the longest note, so that a note that is too long is still read as one row and refused by name.
MAX_CELL_LENGTH = 20_000_000
# What a database's console prints below the last row.
_ROW_COUNT = re.compile(
    r"\s*(?:\(\d+ (?:rows?|filas?)[a-z() ]*\)|\d+ (?:rows?|filas?) (?:selected|seleccionadas?)\.?"
    r"|(?:Completion time|Hora de finalizaci.n): [\d:.TZ+-]+|\\\.)\s*"
)


def open_delimited(path: File, encoding: str, is_known: IsKnown) -> Table:
    csv.field_size_limit(max(MAX_CELL_LENGTH, csv.field_size_limit()))
    separator = max(SEPARATORS, key=partial(_fit, path, encoding, is_known))
    head = list(islice(_rows(path, encoding, separator, True), HEADER_WITHIN))
    header = find_header(head, is_known)
    # Blanks that open a note count in its offsets, so they are dropped only if the header has them too.
    unpadded = find_header(_rows(path, encoding, separator, False), is_known)
    raw = next(islice(_rows(path, encoding, separator, False), unpadded.position, None), Row("", []))
    padded = any(cell.startswith(" ") for cell in raw.cells[1:])

    def rows(is_row: IsRow | None = None) -> Iterator[Row]:
        return _checked(header, _rows(path, encoding, separator, padded, is_row))

    return Table(header.names, rows, header.notices, reread=rows)


def _fit(path: File, encoding: str, is_known: IsKnown, separator: str) -> tuple[int, float, int]:
    rows = list(islice(_rows(path, encoding, separator, True), HEADER_WITHIN))
    header = find_header(rows, is_known)
    sound = [not row.fault for row in _checked(header, iter(rows))]
    # A table of one column fits any separator that its cells lack.
    share = sum(sound) / len(sound) if sound else 1
    return header.known, share + (header.filled > 1), header.filled


def _checked(header: Header, rows: Iterator[Row]) -> Iterator[Row]:
    width = len(header.names)
    for place, cells, fault, lines in below(header, rows):
        if not fault and (len(cells) < width or "".join(cells[width:]).strip()):
            cause = "a line break" if len(cells) < width else "a separator"
            fault = f"it has {len(cells)} cells and the header {width}; a text with {cause} in it needs quotes"
        elif not fault and any(UNDECODABLE in cell for cell in cells):
            fault = UNDECODABLE_REASON
        yield Row(place, cells, fault, lines)


class _Lines:
    """A file's lines. Those of the current row are kept, so that they can be read again."""

    def __init__(self, file: Iterator[str]) -> None:
        self._file = file
        self.again: deque[str] = deque()
        self.current: list[str] = []

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self.again.popleft() if self.again else next(self._file)
        self.current.append(line)
        return line


def _rows(path: File, encoding: str, separator: str, padded: bool, is_row: IsRow | None = None) -> Iterator[Row]:
    """Rows numbered as a spreadsheet shows them. A broken quote costs its own row, not those that follow."""
    dialect: dict[str, Any] = {"delimiter": separator, "skipinitialspace": padded}
    with open_text(path, encoding) as file:
        lines, blank = _Lines(lines_of(file, path)), ""
        reader = csv.reader(lines, strict=True, **dialect)
        for number in count(1):
            lines.current, fault = [], ""
            try:
                cells = next(reader)
                if is_row and len(lines.current) > 1 and _holds_rows(lines.current, separator, is_row):
                    raise csv.Error
            except StopIteration:
                return
            except csv.Error:
                lines.again.extendleft(reversed(lines.current[1:]))
                del lines.current[1:]
                cells, fault = _despite_quotes(lines.current[0], dialect)
            if fault or not (is_empty(cells) or (len(cells) == 1 and _ROW_COUNT.fullmatch(cells[0]))):
                yield Row(f"row {number}", cells, fault, blank + "".join(lines.current))
                blank = ""
            else:
                blank = "\n"


def _holds_rows(lines: list[str], separator: str, is_row: IsRow) -> bool:
    """Whether two stray quotes, each in a row of its own, have paired up around the rows between them."""
    first, *rest = (line.rstrip("\r\n").split(separator) for line in lines)
    votes = [is_row(cells, first) if len(cells) > 1 else 0 for cells in rest]
    return max(votes) == 1 or (min(votes) > 0 and len(votes) > 1) or is_row(first, []) == 1


def _despite_quotes(line: str, dialect: dict[str, Any]) -> tuple[list[str], str]:
    """A line whose quotes pair up is a whole row, from an export that does not escape them."""
    cells = line.rstrip("\r\n").split(dialect["delimiter"])
    if len(line) > MAX_CELL_LENGTH:
        return cells, f"it has more than {MAX_CELL_LENGTH:,} characters"
    if line.count('"') % 2:
        return cells, "it opens a quote that is not closed where the cell ends"
    return [cell[1:-1] if cell.count('"') == 2 and cell[0] == cell[-1] == '"' else cell for cell in cells], ""
