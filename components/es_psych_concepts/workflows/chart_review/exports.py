"""A look at an export before it goes into a cohort: how it would be read, or what the reader has to be told."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers import Note, NoteReader, Source
from es_psych_concepts.io.readers.columns import is_known
from es_psych_concepts.io.readers.files import files_in
from es_psych_concepts.io.readers.folder import SUFFIXES
from es_psych_concepts.io.readers.table import is_workbook, open_table
from es_psych_concepts.io.readers.workbook import Workbook

ROWS_SHOWN = 5
# The settings of a Source, by the options that the readers' messages ask for.
SETTINGS = {
    f"--{name.replace('_', '-')}".replace("columns", "column"): name
    for name in (
        *("text_columns", "id_column", "patient_column", "date_column", "date_order"),
        *("duplicate_ids", "patient_ids", "piece_column", "sheet", "encoding"),
    )
}


@dataclass
class Preview:
    source: Source
    # Those of its first table, as they are in the file.
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    # What the reader made of it: the columns by their setting, the number of notes, and the first ones.
    taken: dict[str, list[str]] = field(default_factory=dict)
    count: int = 0
    notes: list[Note] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    # Why it cannot be added as it is.
    doubt: str = ""

    @property
    def asked(self) -> list[str]:
        """The settings that would settle the doubt, the likeliest first."""
        return sorted(settings_in(self.doubt), key="duplicate_ids".__ne__)

    def refuse(self, error: Exception) -> None:
        """Without the folder that the export was copied to, which means nothing to the user."""
        self.doubt = str(error).replace(f"{self.source.path.parent}{os.sep}", "")


def settings_in(message: str) -> list[str]:
    return list(dict.fromkeys(SETTINGS[each] for each in re.findall(r"--[a-z-]+", message) if each in SETTINGS))


def preview(source: Source) -> Preview:
    seen = Preview(source)
    with suppress(UserError):  # the reader says it below
        _look_at_table(seen)
    try:
        reader = NoteReader(source)
        seen.count, seen.notes, seen.notices = len(reader), list(islice(reader, ROWS_SHOWN)), reader.notices
    except UserError as error:
        seen.refuse(error)
        return seen
    seen.taken = {f"{role}_column": [name] for role, name in reader.columns.items() if name and role != "text"}
    seen.taken["text_columns"] = list(reader.columns["text"])
    if not reader.is_table:
        seen.columns, seen.rows = [], []
    return seen


def _look_at_table(seen: Preview) -> None:
    source = seen.source
    files = files_in(source.path)
    file = files[0][1] if files else source.path
    if files == [] or (file.suffix.lower() in SUFFIXES and len(files or ()) > 1):
        return
    if is_workbook(file):
        with suppress(UserError):
            seen.sheets = list(Workbook(file).sheets)
    table = open_table(file, partial(is_known, source), source.encoding, source.sheet)
    seen.columns, seen.rows = table.columns, [row.cells for row in islice(table.rows(), ROWS_SHOWN)]
