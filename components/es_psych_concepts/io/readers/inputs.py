"""Sort what the user named into tables of notes and files that are notes."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from es_psych_concepts.core.errors import UserError

from .columns import is_known, is_role, role_rank
from .files import File, file_hash, files_in, hash_files, start_of
from .folder import SUFFIXES, NoteFiles
from .grid import HEADER_WITHIN, Table
from .model import NO_COLUMN, Source
from .rows import NoteTable
from .sql import Query
from .table import TABLE_SUFFIXES, open_table

_Named = tuple[str, File]
# Two ids or dates, and then words.
_ROW_WITHOUT_HEADER = re.compile(r'"?[\w-]*\d"?([,;\t|])"?[\w/: -]*\d"?\1.*[^\W\d_]{4}')


class Inputs:
    """`parts` are read one after another."""

    def __init__(self, source: Source, ignore: Path | None = None) -> None:
        self.source = source
        self._found: list[_Named] = []
        self._queries: list[Query] = []
        self._tables: list[tuple[str, str, Table]] = []
        self._notes: list[_Named] = []
        # Where there are several inputs, each file's subfolder within its own.
        self._folders: dict[str, str] = {}
        for path, label in zip(source.paths, _labels(source.paths), strict=True):
            self._add(path, label, ignore)
        files = [file.resolve() for _, file in self._found if isinstance(file, Path)] if source.more_paths else []
        if len(set(files)) < len(files) or len({path.resolve() for path in source.paths}) < len(source.paths):
            raise UserError("The same file is in two of the inputs, so its notes would count twice.")
        is_alone = len(self._tables) == 1 and not self._notes
        self.parts: list[NoteTable | NoteFiles] = [
            NoteTable(source, table, where, "" if is_alone else name) for name, where, table in self._tables
        ]
        if self._notes:
            self.parts.append(NoteFiles(self._for_files(), self._notes, self._folders))

    def _for_files(self) -> Source:
        source = self.source
        if self._tables:  # the options are meant for those
            return replace(source, patient_column=None, date_column=None)
        columns = {name.lower() for name in (*source.text_columns, source.id_column, source.piece_column) if name}
        if source.sheet or not columns <= {"text", "id", NO_COLUMN}:
            raise UserError(f"Each note in {source.path} is a file, so it has no sheet, text column or id column.")
        return source

    def _add(self, path: Path, label: str, ignore: Path | None) -> None:
        if path.suffix.lower() == ".sql" and path.is_file():
            self._queries.append(Query(path))
            self._tables.append((label, f"the query in {path}", self._queries[-1].table))
            return
        files = files_in(path, ignore)
        if files is None or (len(files) == 1 and path.is_file() and "/" not in files[0][0]):
            name, file = files[0] if files else (label, path)
            name = f"{label}/{name}" if files and self.source.more_paths else name
            self._found.append((name, file))
            self._keep(name, file, _as_table(self.source, file))
            return
        if self.source.more_paths:
            self._folders |= {f"{label}/{name}": name.partition("/")[0] if "/" in name else label for name, _ in files}
            files = [(f"{label}/{name}", file) for name, file in files]
        self._found += files
        self._add_many(path, files)

    def _add_many(self, path: Path, files: list[_Named]) -> None:
        notes = {name for name, file in files if file.suffix.lower() in SUFFIXES and not self._may_be_table(file)}
        tables = {name for name, file in files if file.suffix.lower() in (*TABLE_SUFFIXES, *SUFFIXES)} - notes
        if not notes and not tables:
            raise UserError(f"{path} has no tables, and no {', '.join(SUFFIXES)} files.")
        for name, file in files:
            # Among notes, a table is more likely a list of the patients, or one patient's test results.
            is_read = name in tables and (len(tables) >= len(notes) or file.suffix.lower() in SUFFIXES)
            is_attached = bool(notes) and self.source.patient_column == "folder" and file.suffix.lower() not in SUFFIXES
            self._keep(name, file, _as_table(self.source, file) if is_read and not is_attached else None)

    def _may_be_table(self, file: File) -> bool:
        """A quick look, since a folder may have a million notes."""
        if file.suffix.lower() not in (".txt", ".json"):
            return False
        try:
            start = start_of(file).replace(b"\0", b"").decode("ascii", "ignore").lstrip()
        except (UserError, OSError):
            return False
        if file.suffix.lower() == ".json":
            return start.startswith("[") and not _is_oracle(self.source, file) and '"' in start
        names = re.split(r"[,;\t|]", start.partition("\n")[0])
        return len(names) > 1 and sum(is_role(name) for name in names if len(name) < 40 and ":" not in name) > 1

    def _keep(self, name: str, file: File, table: Table | None) -> None:
        if table is None:
            self._notes.append((name, file))
        else:
            self._tables.append((name, str(file), table))

    def hash(self) -> str:
        """Of the files as they are now, and of what the queries returned."""
        if not self.source.more_paths and self.source.path.is_file():
            return self._queries[0].hash if self._queries else file_hash(self.source.path)
        return hash_files(self._found, "".join(query.hash for query in self._queries))


def _labels(paths: tuple[Path, ...]) -> Iterator[str]:
    """Each path's name, or as much of its end as tells it from the others."""
    if len({path.name for path in paths}) == len(paths):
        return (path.name for path in paths)
    whole = [path.resolve() for path in paths]
    shared = len(os.path.commonprefix([path.parts for path in whole]))
    return ("/".join(path.parts[shared:]) for path in whole)


def _as_table(source: Source, file: File) -> Table | None:
    """None if the file is a note, or several of Oracle Health's."""
    known, suffix = partial(is_known, source), file.suffix.lower()
    if suffix in (".html", ".htm"):
        return _table_of_page(source, file)
    if suffix in SUFFIXES and suffix not in (".txt", ".json"):
        return None
    if suffix == ".json" and not source.text_columns and _is_oracle(source, file):
        return None
    if suffix == ".txt" and not source.text_columns and start_of(file).lstrip().startswith((b"<", b"{\\rtf")):
        return None
    table = open_table(file, known, source.encoding, source.sheet)
    if suffix == ".txt" and not source.text_columns:  # Excel saves tables as .txt too
        names = [name for name in table.columns if ":" not in name]
        sound = [not row.fault for row in islice(table.rows(), HEADER_WITHIN)]
        is_sure = sum(map(is_role, names)) >= 2 and sum(map(known, names)) > len(names) / 2 and any(sound)
        if is_sure or (sum(map(known, names)) >= 2 and 2 * sum(sound) >= len(sound)):
            return table
        _refuse_other_table(file)
        return None
    if not table.columns:
        first = next(table.rows(), None)
        detail = f" Its {first.place} cannot be read: {first.fault}." if first and "JSON" in first.fault else ""
        if suffix == ".json" and (fault := next(_alone(source, file).records()).fault):
            detail = f" Nor is it an Oracle Health note: {fault}."
        raise UserError(
            f"{file} is empty or has no header: nothing in its first {HEADER_WITHIN} rows names columns, such as "
            f"note_id, patient_id, date and text.{detail}"
        )
    return table


def _refuse_other_table(file: File) -> None:
    """Read as one note, it would give every patient's findings to nobody."""
    text = start_of(file, 1 << 16).replace(b"\0", b"").decode("latin-1")
    first, *others = [line.strip() for line in text.splitlines() if line.strip()] or [""]
    names = [name for name in re.split(r"\s{2,}|[~^#¦]", first) if len(name) < 40 and ":" not in name]
    if others and sum(map(is_role, names)) > 1 and any(role_rank("text", name) == 0 for name in names):
        raise UserError(f"{file} is a table in fixed columns, or with an unusual separator. Export it as CSV or XLSX.")
    if len(others) > 1 and all(map(_ROW_WITHOUT_HEADER.match, [first, *others[:-1]])):
        raise UserError(f"{file} is a table with no header. Add a first line such as note_id, patient_id, date, text.")


def _table_of_page(source: Source, file: File) -> Table | None:
    if not next(_alone(source, file).records()).fault:
        return None
    try:
        table = open_table(file, partial(is_known, source), source.encoding)
    except UserError:
        return None
    return table if sum(is_known(source, name) for name in table.columns) >= 2 else None


def _alone(source: Source, file: File) -> NoteFiles:
    return NoteFiles(replace(source, patient_column=None, date_column=None), [(file.name, file)])


def _is_oracle(source: Source, file: File) -> bool:
    """Whether a .json file holds Oracle Health notes, and not plain rows that have a key such as "plan"."""
    records = list(_alone(source, file).records())
    if records[0].fault:
        return False
    # Oracle's reader would take a Spanish "paciente" or "fecha", or a plain "text", for a section.
    titles = {title for record in records for title, _ in record.sections or ()}
    return not any(map(is_role, titles)) or b"ddsection" in start_of(file, -1)
