"""Formats whose rows name their own fields: JSONL, a JSON array, and Parquet."""

import json
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.extras import require

from .grid import MAX_COLUMNS, Row, Table, as_text, is_empty
from .names import key
from .text_files import UNDECODABLE, UNDECODABLE_REASON, open_text

MAX_JSON_BYTES = 200 << 20
_BATCH = 256

# A record's place, and its fields or else why it has none.
_Records = Callable[[], Iterator[tuple[str, dict[str, Any] | str]]]


def open_json(path: Path, encoding: str) -> Table:
    """One object a line, or one array of objects."""
    with open_text(path, encoding) as file:
        is_array = file.read(1000).lstrip().startswith("[")
    return _table(_array(path, encoding) if is_array else lambda: _lines(path, encoding))


def _table(records: _Records) -> Table:
    # A field that is null may be left out of a record, so any record may bring a new one.
    spellings: dict[str, str] = {}
    for _, record in records():
        for name in record if isinstance(record, dict) and len(spellings) < MAX_COLUMNS else ():
            if name not in spellings:
                # "Text" in one record is "text" in another, but two in the same record are two fields.
                is_taken = key(name) in map(spellings.get, record)
                spellings[name] = f" {name}" if is_taken else key(name)
    names = {each: name for name, each in reversed(spellings.items())}
    positions = {each: position for position, each in enumerate(dict.fromkeys(spellings.values()))}

    def rows() -> Iterator[Row]:
        for place, record in records():
            cells = [""] * len(positions)
            if isinstance(record, str):
                yield Row(place, cells, record)
            elif record:
                for name in filter(spellings.__contains__, record):
                    cells[positions[spellings[name]]] = as_text(record[name])
                yield Row(place, cells)

    return Table([names[each] for each in positions], rows)


def _lines(path: Path, encoding: str) -> Iterator[tuple[str, dict[str, Any] | str]]:
    with open_text(path, encoding) as file:
        for number, line in enumerate(file, 1):
            if not is_empty([line]):
                yield f"line {number}", UNDECODABLE_REASON if UNDECODABLE in line else _parse_line(line)


def _parse_line(line: str) -> dict[str, Any] | str:
    try:
        return _record(json.loads(line.lstrip("\ufeff"), strict=False))
    except json.JSONDecodeError as error:
        return f"it is not valid JSON ({error.msg.removesuffix(' at')} at character {error.pos + 1})"
    except (RecursionError, ValueError):
        return "its JSON nests too deep, or has a number that is too long"


def _record(value: Any) -> dict[str, Any] | str:
    return value if isinstance(value, dict) else "it is not a JSON object"


def _array(path: Path, encoding: str) -> _Records:
    if path.stat().st_size > MAX_JSON_BYTES:
        raise UserError(f"{path} is one JSON array of over {MAX_JSON_BYTES >> 20} MB. Save it with one note a line.")
    with open_text(path, encoding) as file:
        text = file.read()
    if UNDECODABLE in text:
        raise UserError(f"{path}: {UNDECODABLE_REASON}.")
    try:
        values = json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        if error.msg == "Extra data":  # JSONL, whose first line happens to be an array
            return lambda: _lines(path, encoding)
        raise UserError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}).") from None
    except (RecursionError, ValueError):
        raise UserError(f"{path} nests too deep, or has a number that is too long.") from None
    return lambda: ((f"item {number}", _record(value)) for number, value in enumerate(values, 1))


def open_parquet(path: Path) -> Table:
    pyarrow, parquet = require("pyarrow", "parquet"), require("pyarrow.parquet", "parquet")

    def read() -> Iterator[Row]:
        """The header, then the rows."""
        try:
            with parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
                yield Row("", file.schema_arrow.names)
                batches = file.iter_batches(_BATCH, use_threads=False)
                rows = (row for batch in batches for row in zip(*map(_values, batch.columns), strict=True))
                for number, values in enumerate(rows, 1):
                    if any(cells := list(map(_parquet_cell, values))):
                        yield Row(f"row {number}", cells)
        except (pyarrow.ArrowException, OSError, UnicodeError):
            raise UserError(f"{path} is damaged, or is no Parquet file.") from None

    return Table(next(read()).cells, lambda: islice(read(), 1, None))


def _values(column: Any) -> list[Any]:
    # As text, a timestamp keeps its time zone and needs no conversion of nanoseconds.
    return (column.cast("string") if str(column.type).startswith("timestamp") else column).to_pylist()


def _parquet_cell(value: Any) -> str:
    """Some writers store text as plain bytes."""
    return value.decode(errors="es_psych_concepts.mark") if isinstance(value, bytes) else as_text(value)
