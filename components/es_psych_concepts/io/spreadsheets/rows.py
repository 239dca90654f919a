"""Find a vocabulary's sheets in a file, and tidy their rows."""

import re
import unicodedata
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path

from es_psych_concepts.core.errors import UserError

from ..readers.grid import Table
from ..readers.names import key
from ..readers.table import TableRow, is_workbook, named_rows, open_table
from ..readers.workbook import Workbook
from .sheets import ABOUT, CUES, FORMAT_VERSION, MAX_ROWS, PHRASES, SHEETS

# How the names start of columns that are only for people: her remarks, and the evidence that `suggest` writes.
_REMARKS = ("comment", "coment", "note", "nota", "observ", "example", "ejemplo", "mends", "spoils", "score", "new")


class SheetRows:
    """`rows` has those of each sheet that the file holds, by its standard title."""

    def __init__(self, path: Path, vocabulary_name: str) -> None:
        self.path, self._vocabulary_name = path, vocabulary_name
        self.mistakes: list[str] = []
        self.is_export = False
        self.rows: dict[str, list[TableRow]] = {}
        for title, table in self._tables():
            self._add(title, table)
        if not self.rows:
            raise UserError(
                f"{path} has no table of words. It needs the columns concept and phrase, or cue and meaning, or "
                "ingredient and brands, or finding and wording."
            )

    def _tables(self) -> Iterator[tuple[str, Table]]:
        if not is_workbook(self.path):
            yield "", open_table(self.path, _is_column)
            return
        book = Workbook(self.path)
        for title in book.sheets:
            if key(title) == key(ABOUT):
                self._read_about(book.table(lambda name: key(name) in ("item", "value"), title))
            else:
                yield title, book.table(_is_column, title)

    def _read_about(self, table: Table) -> None:
        facts = {key(row.cells[0]): row.cells[1].strip() for row in table.rows() if len(row.cells) > 1}
        self.is_export = "formatversion" in facts
        if self.is_export and facts["formatversion"] not in map(str, range(1, FORMAT_VERSION + 1)):
            raise UserError(f"{self.path} was exported by a later release. Upgrade es_psych_concepts.")
        if self.is_export and facts.get("vocabulary") != self._vocabulary_name:
            raise UserError(
                f"{self.path} was exported from the vocabulary '{facts.get('vocabulary')}', and this pipeline uses "
                f"'{self._vocabulary_name}'. Name its pipeline with --pipeline."
            )

    def _add(self, title: str, table: Table) -> None:
        """A table is known by its columns, or else by its title, so that a lost column is reported."""
        names = set(map(key, table.columns))
        fitting = [each for each in SHEETS if names >= set(map(key, list(each.columns)[: each.required]))]
        sheet = next(iter(fitting or [each for each in SHEETS if key(each.title) == key(title)]), None)
        # A table that only switches rules off needs none of the usual columns.
        only_switches = sheet is None and {"rule", "enabled"} <= names
        sheet = (CUES if "cue" in names else PHRASES) if only_switches else sheet
        if sheet is None:
            if any(get_close_matches(name, ["phrase", "cue", "ingredient"], cutoff=0.7) for name in names):
                self.mistakes.append(
                    f"{title or 'The header'}: needs concept and phrase, or cue and meaning, or ingredient."
                )
            return
        columns = list(sheet.columns)
        where = f"{self.path}, sheet {title}" if title else str(self.path)
        required = 0 if only_switches else sheet.required
        rows = named_rows(table, columns[:required], columns[required:], where)
        if len(rows) > MAX_ROWS:
            raise UserError(f"{where} has more than {MAX_ROWS:,} rows.")
        self.mistakes += [f"{title or 'The header'}: {mistake}" for mistake in _unknown_columns(rows, columns)]
        tidied = [
            TableRow(f"{title}, {row.place}".lstrip(", "), ((name, _tidy(row[name])) for name in columns))
            for row in rows
        ]
        self.rows.setdefault(sheet.title, []).extend(row for row in tidied if any(row.values()))


def _unknown_columns(rows: list[TableRow], columns: list[str]) -> Iterator[str]:
    """Passed over, a column "tipo" would turn an exclusion into a phrase."""
    filled = dict.fromkeys(name for row in rows for name, cell in row.items() if cell.strip())
    for name in filled:
        if name not in columns and not key(name).startswith(_REMARKS):
            what = f"the column '{name[:60]}' is unknown" if name else "a column has no name"
            yield f"{what}. The columns are {', '.join(columns)}. Name it 'comment' if it is only for you."


def _is_column(name: str) -> bool:
    return any(key(name) == key(column) for sheet in SHEETS for column in sheet.columns)


def _tidy(cell: str) -> str:
    """Without stray blanks, and without the apostrophe that keeps a cell of a CSV file from being a formula."""
    lines = (" ".join(line.split()) for line in unicodedata.normalize("NFC", cell).replace("\0", "").splitlines())
    return re.sub(r"^'(?=[=+\-@])", "", "\n".join(filter(None, lines)))
