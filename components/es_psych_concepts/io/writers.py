"""Write rows as CSV, XLSX or Parquet, as a stream."""

import csv
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import date
from functools import lru_cache
from io import StringIO
from itertools import chain, islice
from pathlib import Path
from typing import Any
from uuid import uuid4

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.extras import require

from .xlsx import Workbook

FORMATS = ("csv", "xlsx", "parquet")
# Each column's type: str, int, float, bool or date. None is an empty cell, and a date may be given as ISO text.
Schema = Mapping[str, type]
Rows = Iterable[Sequence[Any]]

_FORMULA = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠](?!\d+\Z)|\s*[=@＝＠]")
_CELLS_PER_GROUP = 250_000


class Word(str):
    """The type of a column of our own fixed words, which need no check for formulas."""


def write_table(path: Path, columns: Schema | Sequence[str], rows: Iterable[Any]) -> None:
    """Write in the format of the path's suffix. A row is a sequence or a mapping. The file appears only when whole."""
    kind = path.suffix.lower().removeprefix(".")
    if kind not in FORMATS:
        raise UserError(f"{path} must end in one of: {', '.join('.' + each for each in FORMATS)}.")
    schema = columns if isinstance(columns, Mapping) else dict.fromkeys(columns, object)
    listed = ([row.get(name) for name in schema] if isinstance(row, dict) else row for row in rows)
    with whole_file(path) as partial:
        if kind == "xlsx":
            with Workbook(partial) as book:
                book.add_table(path.stem, schema, listed)
        else:
            (_write_csv if kind == "csv" else _write_parquet)(partial, schema, listed)


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """A path to write to, which takes the given name once the writing has succeeded."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:  # a full disk names no file, and the user does not know the partial one
        raise (
            type(error)(error.errno, error.strerror, str(path)) if error.errno and not error.filename else error
        ) from None
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def folder_beside(path: Path) -> Iterator[Path]:
    """For what will be moved to `path`. Out of a TemporaryDirectory, it would keep an owner-only ACL on Windows."""
    folder = path.with_name(f".{path.name}.{uuid4().hex[:8]}.partial")
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@lru_cache(maxsize=512)  # ids, concepts and sentences repeat from row to row
def defused(text: str) -> str:
    """Text that a spreadsheet will not run. NUL and Ctrl-Z, at which R and pandas stop reading, become blanks."""
    text = text.replace("\0", " ").replace("\x1a", " ")
    return f"'{text}" if _FORMULA.match(text) else text


def csv_text(schema: Schema, rows: Rows) -> str:
    """Rows without a header, so that several processes can each make a piece of a table."""
    text = StringIO()
    csv.writer(text).writerows(_csv_rows(schema, rows))
    return text.getvalue()


def write_csv_pieces(path: Path, schema: Schema, pieces: Iterable[str]) -> None:
    with whole_file(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerow(map(defused, schema))
        file.writelines(pieces)


def _write_csv(path: Path, schema: Schema, rows: Rows) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(chain([map(defused, schema)], _csv_rows(schema, rows)))


def _csv_rows(schema: Schema, rows: Rows) -> Iterator[list[Any]]:
    checked = [position for position, kind in enumerate(schema.values()) if kind in (str, bool, object)]
    for row in map(list, rows):
        for position in checked:
            if value := row[position]:
                row[position] = defused(value) if isinstance(value, str) else 1 if value is True else value
            elif value is False:
                row[position] = 0
        yield row


def arrow_schema(schema: Schema) -> Any:
    pyarrow = require("pyarrow", "parquet")
    types = {int: pyarrow.int64(), float: pyarrow.float64(), bool: pyarrow.int8(), date: pyarrow.date32()}
    return pyarrow.schema([(name, types.get(kind, pyarrow.string())) for name, kind in schema.items()])


def arrow_batches(schema: Schema, rows: Rows) -> Iterator[Any]:
    pyarrow = require("pyarrow", "parquet")
    target, stream = arrow_schema(schema), iter(rows)
    while group := list(islice(stream, _CELLS_PER_GROUP // len(schema) + 1)):
        columns = zip(zip(*group, strict=True), target.types, strict=True)
        yield pyarrow.record_batch([pyarrow.array(values).cast(kind) for values, kind in columns], schema=target)


def _write_parquet(path: Path, schema: Schema, rows: Rows) -> None:
    parquet = require("pyarrow.parquet", "parquet")
    with parquet.ParquetWriter(path, arrow_schema(schema)) as writer:
        for batch in arrow_batches(schema, rows):
            writer.write_batch(batch)
