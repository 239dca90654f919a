"""Open a table in any format."""

from collections.abc import Iterable
from pathlib import Path

from es_psych_concepts.core.errors import UserError

from .delimited import open_delimited
from .grid import IsKnown, Table
from .names import key
from .records import open_json, open_parquet
from .text_files import encoding_of
from .workbook import Workbook

_ZIP, _PARQUET = b"PK\x03\x04", b"PAR1"
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "an old Office file, or a workbook with a password",
    b"<": "HTML or XML",
    b"%PDF": "a PDF",
    b"\x1f\x8b": "compressed",
    b"Rar!": "compressed",
    b"7z\xbc\xaf": "compressed",
    b"{\\rt": "an RTF document",
    b"$FL": "an SPSS file",
    b"SQLite format": "a database",
}


def is_workbook(path: Path) -> bool:
    return _signature(path).startswith(_ZIP) or path.suffix.lower() in (".xlsx", ".xlsm")


def _signature(path: Path) -> bytes:
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    with path.open("rb") as file:
        return file.read(16)


def open_table(path: Path, is_known: IsKnown, encoding: str | None = None, sheet: str | None = None) -> Table:
    for start, kind in _UNREADABLE.items():
        if _signature(path).startswith(start):
            raise UserError(f"{path} is {kind}. Save its content as CSV, XLSX, JSONL, Parquet or plain text.")
    if is_workbook(path):
        return Workbook(path).table(is_known, sheet)
    if _signature(path).startswith(_PARQUET) or path.suffix.lower() == ".parquet":
        return open_parquet(path)
    if path.suffix.lower() in (".jsonl", ".ndjson", ".json"):
        return open_json(path, encoding or encoding_of(path))
    return open_delimited(path, encoding or encoding_of(path), is_known)


class TableRow(dict[str, str]):
    """A row's cells by column. `place` says where the user finds it, such as "row 7"."""

    def __init__(self, place: str, cells: Iterable[tuple[str, str]]) -> None:
        super().__init__(cells)
        self.place = place


def read_table(
    path: Path,
    required: Iterable[str] = (),
    optional: Iterable[str] = (),
    *,
    encoding: str | None = None,
    sheet: str | None = None,
) -> list[TableRow]:
    """The rows of a small table, as unstripped text.

    The named columns are found in any spelling and come back under the caller's; an optional one that the file lacks
    is empty. Other columns keep the file's spelling.
    """
    required, optional = list(required), list(optional)
    wanted = set(map(key, required + optional))
    return named_rows(
        open_table(path, lambda name: key(name) in wanted, encoding, sheet), required, optional, str(path)
    )


def named_rows(table: Table, required: list[str], optional: list[str], where: str) -> list[TableRow]:
    wanted = {key(name): name for name in required + optional}
    names = [wanted.get(key(name), name) for name in table.columns]
    if missing := [name for name in required if name not in names]:
        raise UserError(f"{where} has no column '{missing[0]}'. Its header needs: {', '.join(required)}.")
    if twice := [name for name in wanted.values() if names.count(name) > 1]:
        raise UserError(f"{where} has two columns named '{twice[0]}'.")
    absent = [(name, "") for name in optional if name not in names]
    rows = []
    for place, cells, fault, _ in table.rows():
        if fault:
            raise UserError(f"{where}, {place}: {fault}.")
        rows.append(TableRow(place, [*zip(names, cells, strict=False), *absent]))
    return rows
