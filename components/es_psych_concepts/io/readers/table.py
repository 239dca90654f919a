"""Open a table in any format."""

import re
from collections.abc import Iterable
from pathlib import Path

from es_psych_concepts.core.errors import UserError

from .delimited import open_delimited
from .files import GZIP, ZIP, File, start_of
from .grid import IsKnown, Table
from .html_table import is_html, open_html
from .names import key
from .records import open_json, open_parquet
from .text_files import encoding_of
from .workbook import OLD_OFFICE, Workbook

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".ods")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".psv", ".jsonl", ".ndjson", ".parquet", ".xls", *_WORKBOOKS)
_PARQUET = b"PAR1"
_UNREADABLE = {
    "a Stata file": rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01\x00",
    "an SPSS file": rb"\$FL[23]",
    "a SAS file": rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}",
    "an R data file": rb"RD[XA][23]\n|[XA]\n\0\0\0",
    "an Arrow or Feather file": rb"ARROW1|FEA1",
    "an Access database": rb"....Standard (?:Jet|ACE) DB",
    "a SQLite database, which is read through a query in a .sql file": rb"SQLite format",
    "a PDF": rb"%PDF",
    "an RTF document": rb"\{\\rtf",
    "a web archive": rb"MIME-Version:",
    "an archive other than one .zip or .gz": rb"Rar!|7z\xbc\xaf|BZh\d1AY|\xfd7zXZ|\(\xb5/\xfd|.{257}ustar|" + GZIP,
    "a flat OpenDocument file": rb".*<office:document\b",
    "an XML spreadsheet of Excel 2003": rb".*<Workbook\b",
}


def is_workbook(path: File) -> bool:
    return start_of(path).startswith((ZIP, OLD_OFFICE)) or path.suffix.lower() in _WORKBOOKS


def open_table(path: File, is_known: IsKnown, encoding: str | None = None, sheet: str | None = None) -> Table:
    start = start_of(path)
    if path.suffix.lower() == ".zip" and not isinstance(path, Path):
        raise UserError(f"{path} is an archive inside another. Unpack the outer one first.")
    if start.startswith((ZIP, OLD_OFFICE)):
        return Workbook(path).table(is_known, sheet)
    for kind, signature in _UNREADABLE.items():
        if re.match(signature, start, re.DOTALL):
            raise UserError(f"{path} is {kind}. Save its content as CSV, XLSX, JSONL, Parquet or plain text.")
    if is_workbook(path) and not is_html(start):
        return Workbook(path).table(is_known, sheet)
    if sheet is not None:
        raise UserError(f"{path} is no workbook, so it has no sheets. Leave out --sheet.")
    if is_html(start):
        return open_html(path, encoding or encoding_of(path), is_known)
    if start.startswith(_PARQUET) or path.suffix.lower() == ".parquet":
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
