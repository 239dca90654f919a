"""The notes of a source, as a stream."""

import logging
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from es_psych_concepts.core.errors import UserError

from .building import NoteBuilder, cut_length
from .columns import is_doubtful_id, may_number_pieces
from .dates import settle_order
from .ids import Hashes, Patients, is_no_id
from .inputs import Inputs
from .model import NO_COLUMN, Note, Record, Source
from .pieces import LoosePieces, RowPieces
from .rows import NoteTable

DUPLICATE_CHOICES = ("number", "first")

logger = logging.getLogger(__name__)


def read_notes(source: Source) -> Iterator[Note]:
    """The notes that can be judged. Every other row is logged, with its place and reason."""
    reader = NoteReader(source)
    for notice in reader.notices:
        logger.warning(notice)
    for note in reader:
        if note.is_readable:
            yield note
        else:
            logger.warning("Left out %s: %s.", note.place, note.failure or note.skipped)


class NoteReader:
    """Yields a Note for every row, readable or not.

    It goes through the source when it is made, so that a doubt about the whole input stops a run before it starts.
    """

    def __init__(self, source: Source, ignore: Path | None = None) -> None:
        """`ignore` is the subfolder or the file that the results go to."""
        self.source = source
        self._inputs = Inputs(source, ignore)
        self._parts = self._inputs.parts
        tables = [part for part in self._parts if isinstance(part, NoteTable)]
        self.is_table = bool(tables)
        self.notices = list(dict.fromkeys(notice for part in self._parts for notice in part.notices))
        self._roles = _shared_roles(tables) if tables else dict(self._parts[0].roles)
        numbering = [self._roles["piece"] or "", *filter(may_number_pieces, self.other_columns)]
        self._pieces = self._find_pieces()
        is_settled = self._pieces or source.duplicate_ids or (source.piece_column or "").lower() == NO_COLUMN
        self._loose = LoosePieces(() if is_settled else filter(None, numbering))
        self._count, self._ids, patients = 0, Hashes(), Patients(source.patient_ids)
        self._lengths: Counter[int] = Counter()
        dates = self._survey(patients)
        order = source.date_order or settle_order(dates, self._roles["date"] or "")
        for _ in dates:
            pass
        self._repeated = self._ids.repeated()
        if self._repeated and not source.duplicate_ids:
            self._settle_duplicates()
        self._loose.refuse()
        patients.settle(self._roles["patient"] or "", ((each.place, each.patient) for each in self._records(True)))
        self._builder = NoteBuilder(
            self._roles["id"] is not None,
            patients if self._roles["patient"] else None,
            order if self._roles["date"] else None,
            source.tables,
            cut_length(self._lengths),
        )

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Note]:
        copies: Counter[str] = Counter()
        firsts: dict[str, int] = {}
        for number, record in enumerate(self._records(), 1):
            note = self._builder.note(record, number)
            note.date_order = self.source.date_order
            if note.id != record.id and self._roles["id"]:
                note.id = self._unused(note.id, copies) if note.id in self._ids else note.id
            elif hash(note.id) in self._repeated:
                content = hash((note.patient_id, note.date, note.text, note.failure))
                if note.id not in firsts:
                    firsts[note.id] = content
                else:
                    if self.source.duplicate_ids == "first":
                        note.incomplete = not note.skipped and firsts[note.id] != content
                        note.failure, note.skipped = "", "an earlier row has its id"
                    note.id = self._unused(note.id, copies)
            yield note

    def _unused(self, note_id: str, copies: Counter[str]) -> str:
        """The next of 7#2, 7#3 and so on that no row has as its own."""
        while True:
            copies[note_id] += 1
            if (numbered := f"{note_id}#{copies[note_id] + 1}") not in self._ids:
                return numbered

    @property
    def columns(self) -> dict[str, Any]:
        """The names of the columns in use, by role. Of several tables, the first one's."""
        roles = {role: name for role, name in self._roles.items() if name or role != "piece"}
        return {"text": self._parts[0].text_columns} | roles

    @property
    def other_columns(self) -> list[str]:
        """The columns of the tables that are not read. Each note has their cells in `columns`."""
        names: list[str] = []
        for part in self._parts:
            used = [*part.text_columns, *(name for role, name in part.roles.items() if self._roles[role])]
            names += [name for name in part.columns if name not in used]
        return list(dict.fromkeys(names))

    def input_hash(self) -> str:
        return self._inputs.hash()

    def _records(self, skim: bool = False) -> Iterator[Record]:
        records = chain.from_iterable(part.records(skim) for part in self._parts)
        return self._pieces.joined(records) if self._pieces else records

    def _find_pieces(self) -> RowPieces | None:
        if not self._roles["piece"]:
            return None
        has_own_id = self._roles["id"] and (self.source.id_column or not is_doubtful_id(self._roles["id"]))
        pieces = RowPieces(
            chain.from_iterable(part.records(True) for part in self._parts),
            lambda record: (record.id,) if has_own_id else (record.id, record.patient, record.date),
        )
        if pieces.are_needed and (pieces.start_at_one or self.source.piece_column):
            return pieces
        self._roles["piece"] = None
        return None

    def _survey(self, patients: Patients) -> Iterator[tuple[str, str]]:
        """Count the notes and gather their ids, while yielding the place and text of each date."""
        for record in self._records(True):
            self._count += 1
            self._loose.see(record)
            if not is_no_id(record.id):
                self._ids.add(record.id)
            for _, cell in record.cells:
                self._lengths[len(cell)] += 1
            patients.see(record.place, record.patient)
            if self._roles["date"] and not record.fault:
                yield record.place, record.date

    def _settle_duplicates(self) -> None:
        source, column = self.source, self._roles["id"] or ""
        numbering = next(filter(may_number_pieces, self.other_columns), None)
        if not source.id_column and is_doubtful_id(column) and (source.piece_column or not numbering):
            self._roles["id"], self._repeated = None, {}
            return
        places: dict[str, str] = {}
        for record in self._records(True):
            if hash(record.id) in self._repeated and places.setdefault(record.id, record.place) != record.place:
                raise UserError(
                    f"The column '{column}' has duplicate note ids ({len(self._repeated):,} in all), first in "
                    f"{places[record.id]} and {record.place}. If those rows are pieces of one note, name the column "
                    f"that numbers them with --piece-column{f' (perhaps {numbering!r})' if numbering else ''}. "
                    "Otherwise give --duplicate-ids number to keep every row, or --duplicate-ids first to skip the "
                    "repeats. If these are patients' ids, give --patient-column; if another column has the notes' "
                    "ids, --id-column."
                )


def _shared_roles(tables: list[NoteTable]) -> dict[str, str | None]:
    first, *others = tables
    for other in others:
        for role, name in first.roles.items():
            if role != "piece" and bool(name) != bool(other.roles[role]):
                having, lacking = (first, other) if name else (other, first)
                raise UserError(
                    f"{having.where} has a column for the {role}, '{having.roles[role]}', and {lacking.where} has none "
                    f"that is known. Give the columns the same names, or give --{role}-column none."
                )
    return first.roles | {"piece": next(filter(None, (table.roles["piece"] for table in tables)), None)}
