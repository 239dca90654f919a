"""Formats whose rows name their own fields: JSONL, a JSON array, and Parquet."""

import json
import re
from collections.abc import Callable, Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.extras import require

from .files import File, content_of, size_of
from .grid import MAX_COLUMNS, Row, Table, as_text, is_empty
from .names import key
from .text_files import UNDECODABLE, UNDECODABLE_REASON, lines_of, open_text, whole_text

MAX_JSON_BYTES = 200 << 20
_BATCH = 256

_SHORT_FIELD = re.compile(r'[{,]\s*"([^"\\]{1,100})"\s*:\s*(?:"([^"\\]{0,200})"|(\d{1,40}))\s*(?=[,}])')

# A record's place, its fields, and why they cannot be trusted, if they cannot.
_Record = tuple[str, dict[str, Any], str]
_Records = Callable[[], Iterator[_Record]]


def open_json(path: File, encoding: str) -> Table:
    """One object a line, or one array of objects."""
    with open_text(path, encoding) as file:
        is_array = file.read(1000).lstrip().startswith("[")
    return _table(_array(path, encoding) if is_array else lambda: _lines(path, encoding))


def _table(records: _Records) -> Table:
    # A field that is null may be left out of a record, so any record may bring a new one.
    spellings: dict[str, str] = {}
    for _, record, fault in records():
        for name in record if not fault and len(spellings) < MAX_COLUMNS else ():
            if name not in spellings:
                # "Text" in one record is "text" in another, but two in the same record are two fields.
                is_taken = key(name) in map(spellings.get, record)
                spellings[name] = f" {name}" if is_taken else key(name)
    names = {each: name for name, each in reversed(spellings.items())}
    positions = {each: position for position, each in enumerate(dict.fromkeys(spellings.values()))}

    def rows() -> Iterator[Row]:
        for place, record, fault in records():
            cells = [""] * len(positions)
            for name in filter(spellings.__contains__, record):
                cells[positions[spellings[name]]] = as_text(record[name])
            if record or fault:
                yield Row(place, cells, fault)

    return Table([names[each] for each in positions], rows)


def _lines(path: File, encoding: str) -> Iterator[_Record]:
    with open_text(path, encoding) as file:
        for number, line in enumerate(lines_of(file, path), 1):
            if not is_empty([line]):
                yield _parse_line(f"line {number}", line)


def _parse_line(place: str, line: str) -> _Record:
    fault = UNDECODABLE_REASON
    try:
        if UNDECODABLE not in line:
            return _record(place, json.loads(line.lstrip("\ufeff"), strict=False))
    except json.JSONDecodeError as error:
        fault = f"it is not valid JSON ({error.msg.removesuffix(' at')} at character {error.pos + 1})"
    except (RecursionError, ValueError):
        fault = "its JSON nests too deep, or has a number that is too long"
    # Its whole fields still tell whose note was lost.
    return place, {name: text or number for name, text, number in reversed(_SHORT_FIELD.findall(line))}, fault


def _record(place: str, value: Any) -> _Record:
    return (place, value, "") if isinstance(value, dict) else (place, {}, "it is not a JSON object")


def _array(path: File, encoding: str) -> _Records:
    if size_of(path) > MAX_JSON_BYTES:
        raise UserError(f"{path} is one JSON array of over {MAX_JSON_BYTES >> 20} MB. Save it with one note a line.")
    text = whole_text(path, encoding)
    try:
        values = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # JSONL, whose first line happens to be an array
            return lambda: _lines(path, encoding)
        raise UserError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise UserError(f"{path} nests too deep, or has a number that is too long.") from None
    return lambda: (_record(f"item {number}", value) for number, value in enumerate(values, 1))


def open_parquet(path: File) -> Table:
    pyarrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")
    # Parquet is read from its end, which a compressed file does not allow.
    content = None if isinstance(path, Path) else content_of(path)

    def read() -> Iterator[Row]:
        """The header, then the rows."""
        try:
            with parquet.ParquetFile(
                path if content is None else BytesIO(content), buffer_size=1 << 20, pre_buffer=False
            ) as file:
                yield Row("", file.schema_arrow.names)
                batches = file.iter_batches(_BATCH, use_threads=False)
                rows = (row for batch in batches for row in zip(*map(_values, batch.columns), strict=True))
                for number, values in enumerate(rows, 1):
                    if any(cells := list(map(as_text, values))):
                        yield Row(f"row {number}", cells)
        except (pyarrow.ArrowException, OSError, UnicodeError):
            raise UserError(f"{path} is damaged, or is no Parquet file.") from None

    return Table(next(read()).cells, lambda: islice(read(), 1, None))


def _values(column: Any) -> list[Any]:
    import pyarrow

    # Python has no nanoseconds. It finds the time zone itself, where Arrow on Windows may have no list of them.
    if pyarrow.types.is_timestamp(column.type):
        column = column.cast(pyarrow.timestamp("us", column.type.tz), safe=False)
    try:
        return column.to_pylist()
    except OverflowError:  # a placeholder before the year 1 or after 9999
        return list(map(_value, column))


def _value(scalar: Any) -> Any:
    try:
        return scalar.as_py()
    except OverflowError:
        return None
