"""What every format of table has in common: rows of text cells, under a header that may not be the first row."""

import datetime
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import islice
from typing import NamedTuple

from .names import MAX_NAME_LENGTH
from .text_files import MARK_UNDECODABLE

HEADER_WITHIN = 50
MAX_COLUMNS = 16_384
_BLANK = re.compile(r"[\s\0\x1a+-]*|```\w*\s*")
_VALUE = re.compile(r"[\d\s.,:/-]+")

# Whether a cell is the name of a column that the caller looks for, or a half where it may as well be a short note.
IsKnown = Callable[[str], float]
# Whether the cells of a line inside a quoted text are those of a row, given the cells of the row that holds it. A half
# where they may be.
IsRow = Callable[[list[str], list[str]], float]


class Row(NamedTuple):
    place: str
    cells: list[str]
    # Why the cells cannot be trusted, if they cannot.
    fault: str = ""
    # In a delimited file, the lines that it was read from, after the blank ones above it.
    lines: str = ""


@dataclass
class Table:
    """`rows` streams the rows below the header, anew at each call. Sound rows have a cell for each column."""

    columns: list[str]
    rows: Callable[[], Iterator[Row]]
    notices: list[str] = field(default_factory=list)
    # Set for a delimited file, where a line break or a stray quote may have moved the rows' bounds.
    reread: Callable[[IsRow], Iterator[Row]] | None = None
    # Whether it is a workbook that counts days as Excel for the Mac once did.
    counts_from_1904: bool = False


class Header(NamedTuple):
    """Sorts by how much it looks like a header."""

    known: int
    filled: int
    position: int
    names: list[str]

    @property
    def notices(self) -> list[str]:
        return [f"Rows above the header, taken as its title: {self.position}."] if self.position else []


def find_header(rows: Iterable[Row], is_known: IsKnown) -> Header:
    """The first row with the most known names. Without any, the first of the widest, unless it holds values."""
    best, is_values, widest_above = Header(0, 0, 0, []), False, 0
    head = list(islice(rows, HEADER_WITHIN))
    for position, row in enumerate(head):
        names = [cell.strip() for cell in row.cells]
        filled = [name for name in names if name]
        if row.fault or len(names) > MAX_COLUMNS:
            continue
        values = sum(len(name) > MAX_NAME_LENGTH or bool(_VALUE.fullmatch(name)) for name in filled)
        if len(filled) == 1:  # a row of data, read with another separator than its own
            values += len(pieces := re.split(r"[,;\t|]", filled[0])) > 2 and any(map(_VALUE.fullmatch, pieces))
        known = int(sum(is_known(name) for name in filled if len(name) <= MAX_NAME_LENGTH))
        if len(filled) == 1 and _is_title(names.index(filled[0]), head[position + 1 :]):
            known = 0
        # Below a row as wide that could be a header, a word such as "Evolución" is more likely a cell of data.
        if 1 < len(filled) <= widest_above and (values or known < 2 or (known < 3 and 2 * known < len(filled))):
            known = 0
        if not values and not any(name.endswith(":") for name in filled):
            widest_above = max(widest_above, len(filled))
        header = Header(known if known > values else 0, len(filled), position, names)
        if header[:2] > best[:2]:
            best, is_values = header, not header.known and values > 0
    while best.names and not best.names[-1]:
        best.names.pop()
    return Header(0, 0, 0, []) if is_values else best


def _is_title(column: int, later: list[Row]) -> bool:
    """A lone "Notas" names no column if most rows below it reach further."""
    return 2 * sum(any(row.cells[column + 1 :]) for row in later) > len(later)


def is_empty(cells: list[str]) -> bool:
    """Blank, or the rule of dashes that database consoles print, or the code fence of a pasted table."""
    return all(map(_BLANK.fullmatch, cells))


def below(header: Header, rows: Iterable[Row]) -> Iterator[Row]:
    """The rows after the header, without its repeats, which joined files and paged reports have."""
    names = header.names
    for row in islice(rows, header.position + 1, None):
        if len(names) < 2 or any(cell.strip(" \ufeff") != name for cell, name in zip(row.cells, names, strict=False)):
            yield row


def as_text(value: object) -> str:
    """A typed value as a cell. A whole number loses the ".0" that it got by being stored as a float."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, bytes | bytearray | memoryview):  # some writers store text as plain bytes
        return bytes(value).decode(errors=MARK_UNDECODABLE)
    if isinstance(value, float) and abs(value) >= 1e16:  # its last digits are lost, which 1.2E+18 shows
        return str(value).upper()
    if isinstance(value, float | Decimal):
        return "" if math.isnan(value) else str(int(value) if math.isfinite(value) and value == int(value) else value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return str(value)
