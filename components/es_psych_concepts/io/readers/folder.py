"""Notes that come as files of their own."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from es_psych_concepts.core.errors import UserError

from . import garbled, oracle
from .content import MAX_MARKUP_LENGTH, read_content
from .documents import docx_text, pdf_text
from .files import File, size_of, start_of
from .ids import read_id
from .model import NO_COLUMN, Record, Source
from .table import TABLE_SUFFIXES
from .text_files import UNDECODABLE, UNDECODABLE_REASON, encoding_of, open_text

_TEXT = (".txt", ".text", *oracle.SUFFIXES)
_DOCUMENTS = (".docx", ".pdf", ".rtf")
SUFFIXES = (*_TEXT, *_DOCUMENTS)
MAX_DOCUMENT_BYTES = 200 << 20
_SAMPLE_FILES = 50


class NoteFiles:
    """Each file is a note, which fails if it is of a kind that cannot be read."""

    def __init__(self, source: Source, files: list[tuple[str, File]], folders: dict[str, str] | None = None) -> None:
        """A file's folder is the first in its name, unless `folders` has another."""
        self.source, self._files, self._folders = source, files, folders or {}
        self.notices: list[str] = []
        self.text_columns, self.columns = ["text"], list[str]()
        # A note's id is its path without the suffix, unless the suffix is all that tells two files apart.
        self._stems = Counter(name.rpartition(".")[0] for name, _ in files if name.lower().endswith(SUFFIXES))
        texts = Counter(name.rpartition(".")[0] for name, _ in files if name.lower().endswith(_TEXT))
        self._keeps_suffix = len(texts) < texts.total()
        self.roles: dict[str, str | None] = {"id": "id", "patient": None, "date": None, "piece": None}
        self._is_garbled = False
        # An Oracle Health note may state its id, patient and date.
        filled = {name for record in self.records(skim=True) for name, cell in record.columns.items() if cell}
        self.roles["patient"] = self._column(source.patient_column, "patient_id", filled)
        self.roles["date"] = self._column(source.date_column, "date", filled)
        plain = (pair for pair in files if pair[0].lower().endswith(".txt"))
        sample = (record for pair in islice(plain, _SAMPLE_FILES) for record in self._records(*pair, skim=False))
        self._is_garbled = garbled.are_mostly_garbled(text for each in sample for _, text in each.sections or ())

    def _column(self, given: str | None, default: str, filled: set[str]) -> str | None:
        name = (given or default).lower()
        if given and name not in (*filled, NO_COLUMN):
            raise UserError(
                f"Each note in {self.source.path} is a file, and none has a '{given}'. "
                "If each patient has a subfolder, give --patient-column folder."
            )
        return name if name in filled else None

    def records(self, skim: bool = False) -> Iterator[Record]:
        """`skim` leaves unread the files that have nothing but text."""
        for name, file in self._files:
            yield from self._records(name, file, skim)

    def _records(self, name: str, file: File, skim: bool) -> Iterator[Record]:
        place = name.encode(errors="replace").decode()
        is_alone = name.lower().endswith(_DOCUMENTS) and self._stems[name.rpartition(".")[0]] == 1
        own_id = (
            place.rpartition(".")[0] if (is_alone or name.lower().endswith(_TEXT)) and not self._keeps_suffix else place
        )
        folder = self._folders.get(name, place.partition("/")[0] if "/" in place else "")
        notes, fault = [oracle.OracleNote([])], ""
        try:
            if not skim or name.lower().endswith(oracle.SUFFIXES):
                notes = self._read(file)
        except UserError as error:
            fault = str(error).replace(str(file), "it").rstrip(".")
        except OSError as error:
            fault = f"it cannot be opened ({error.strerror})"
        for number, note in enumerate(notes, 1):
            suffix = f"#{number}" if len(notes) > 1 else ""
            cells = {"patient_id": "", "date": ""} | note.fields
            cells |= {"id": read_id(note.fields.get("id", "")) or own_id + suffix, "folder": folder}
            patient, date = (cells.get(self.roles[role] or "", "") for role in ("patient", "date"))
            record = Record(place + suffix, cells["id"], read_id(patient), date, columns=cells, fault=fault)
            record.sections, record.in_garbled_file = note.sections, self._is_garbled
            record.is_named_by_file = record.id == own_id + suffix
            yield record

    def _read(self, file: File) -> list[oracle.OracleNote]:
        suffix, tables = file.suffix.lower(), self.source.tables
        if suffix in TABLE_SUFFIXES:
            raise UserError("it is a table among files that are notes; if it holds notes, name it as an INPUT too")
        if suffix not in SUFFIXES:
            raise UserError("it is a kind of file that cannot be read; save it as text, DOCX or PDF, or move it away")
        limit = MAX_DOCUMENT_BYTES if suffix in (".docx", ".pdf") else MAX_MARKUP_LENGTH
        if size_of(file) > limit:
            raise UserError(f"it has more than {limit:,} bytes, which is the limit")
        if suffix in (".docx", ".pdf"):
            data = start_of(file, -1)
            return [oracle.OracleNote([("", pdf_text(data) if suffix == ".pdf" else docx_text(data, tables))])]
        with open_text(file, self.source.encoding or encoding_of(file)) as stream:
            content = stream.read()
        if UNDECODABLE in content:
            raise UserError(UNDECODABLE_REASON)
        if suffix in oracle.SUFFIXES:
            return oracle.parse_oracle(content, tables=tables)
        return [oracle.OracleNote(read_content(content, tables))]
