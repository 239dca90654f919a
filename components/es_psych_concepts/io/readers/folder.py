"""Notes that come as files of their own, seen as the rows of a table."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.pipelines import MAX_NOTE_LENGTH

from . import oracle
from .columns import Columns
from .content import read_content
from .grid import Row, Table
from .model import NO_COLUMN, Source
from .text_files import UNDECODABLE, UNDECODABLE_REASON, encoding_of, open_text

SUFFIXES = (".txt", ".text", *oracle.SUFFIXES)
# An Oracle Health note may state the first three itself.
COLUMNS = ["id", "patient_id", "date", "folder", "text"]
# Room for the longest note in any encoding, with markup around it.
MAX_FILE_BYTES = 20 * MAX_NOTE_LENGTH


class NoteFiles:
    """The note files of a folder and its subfolders, in the order of their names, or a single one."""

    def __init__(self, source: Source, ignore: Path | None = None) -> None:
        self.source = source
        self.root = source.path if source.path.is_dir() else source.path.parent
        found = list(_walk(self.root, "", ignore)) if source.path.is_dir() else [source.path.name]
        self.names = sorted(name for name in found if name.lower().endswith(SUFFIXES))
        if not self.names:
            raise UserError(f"{source.path} has no {', '.join(SUFFIXES)} files. To read a table, name its file.")
        others = Counter(Path(name).suffix or "no suffix" for name in found if not name.lower().endswith(SUFFIXES))
        kinds = ", ".join(f"{count} {suffix}" for suffix, count in sorted(others.items()))
        self.table = Table(COLUMNS, self.rows, [f"Files of other kinds were not read: {kinds}."] if others else [])
        # A note's id is its path without the suffix, unless the suffix is all that tells two files apart.
        self._keeps_suffix = len({name.rpartition(".")[0] for name in self.names}) < len(self.names)

    def columns(self) -> Columns:
        filled = {name for row in self.rows(skim=True) for name, cell in zip(COLUMNS, row.cells, strict=True) if cell}

        def position(given: str | None, default: str) -> int | None:
            name = (given or default).lower()
            if given and name not in (*filled, NO_COLUMN):
                raise UserError(
                    f"Each note in {self.source.path} is a file, and none has a '{given}'. "
                    "If each patient has a subfolder, give --patient-column folder."
                )
            return COLUMNS.index(name) if name in filled else None

        patient, date = position(self.source.patient_column, "patient_id"), position(self.source.date_column, "date")
        return Columns([COLUMNS.index("text")], COLUMNS.index("id"), patient, date)

    def rows(self, skim: bool = False) -> Iterator[Row]:
        """`skim` leaves plain text unread, since it has nothing for the other columns."""
        for name in self.names:
            place = name.encode(errors="replace").decode()
            own_id = place if self._keeps_suffix else place.rpartition(".")[0]
            folder = place.partition("/")[0] if "/" in place else ""
            notes, fault = [oracle.OracleNote([])], ""
            try:
                if not skim or name.lower().endswith(oracle.SUFFIXES):
                    notes = self._read(self.root / name)
            except UserError as error:
                fault = str(error)
            except OSError as error:
                fault = f"it cannot be opened ({error.strerror})"
            for number, note in enumerate(notes, 1):
                suffix = f"#{number}" if len(notes) > 1 else ""
                cells = note.fields | {"id": note.fields.get("id") or own_id + suffix, "folder": folder}
                yield Row(place + suffix, [cells.get(column, "") for column in COLUMNS], fault, note.sections)

    def _read(self, path: Path) -> list[oracle.OracleNote]:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UserError(f"it has more than {MAX_NOTE_LENGTH:,} characters, which is the limit")
        with open_text(path, self.source.encoding or encoding_of(path)) as file:
            content = file.read()
        if UNDECODABLE in content:
            raise UserError(UNDECODABLE_REASON)
        if path.suffix.lower() in oracle.SUFFIXES:
            return oracle.parse_oracle(content, tables=self.source.tables)
        return [oracle.OracleNote(read_content(content, self.source.tables))]


def _walk(folder: Path, prefix: str, ignore: Path | None) -> Iterator[str]:
    for path in folder.iterdir():
        if path.name.startswith((".", "~$")) or path.name in ("__MACOSX", "Thumbs.db", "desktop.ini", "run.json"):
            continue
        if not path.is_dir():
            yield prefix + path.name
        elif path.resolve() != (ignore and ignore.resolve()) and not folder.resolve().is_relative_to(path.resolve()):
            yield from _walk(path, f"{prefix}{path.name}/", ignore)
