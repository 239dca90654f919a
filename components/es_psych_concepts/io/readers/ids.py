"""The ids of notes and patients: which mean "none", which repeat, and which are one id spelled in two ways."""

import re
from array import array
from collections.abc import Iterable

import numpy

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.folding import fold

from .names import KNOWN, is_null

PATIENT_ID_CHOICES = ("merge", "separate")
MAX_ID_LENGTH = 200
SPREADSHEET_ERROR = re.compile(r"#[¿¡]?(NAME|NOMBRE|VALUE|VALOR|REF|DIV/0|NUM|NULL|NULO)[?!]|#N/[AD]|#{5,}|Err:\d+")
ROUNDED = re.compile(r"\d(?:[.,]\d+)?[Ee]\+\d{1,3}|\d[.,]\d+E\d\d?")
_FEW = 10
_NO_ID = frozenset(KNOWN["no_id"].split(" | "))
_NO_PATIENT = re.compile(r"-(?:1|9+)(?:\.0)?|9{8,}")
_ZERO = re.compile(r"0+(?:\.0)?")
_KEPT_AS_TEXT = re.compile(r'="(\d+)"')
_NUMBER = re.compile(r"'?(\d+|\d{1,3}(?:[., ]\d{3})+)(?:[.,]00?)?")


def read_id(cell: str) -> str:
    """As it came in, without the blanks around it or the ="007" that keeps Excel from dropping zeros."""
    cell = cell.strip().strip("\ufeff\u200b\0").encode(errors="replace").decode()
    if len(cell) > MAX_ID_LENGTH:
        return ""
    return kept[1] if (kept := _KEPT_AS_TEXT.fullmatch(cell)) else cell


def is_no_id(cell: str) -> bool:
    return not cell[-1:].isdigit() and (is_null(cell, _NO_ID) or bool(SPREADSHEET_ERROR.fullmatch(cell)))


def plain_id(patient: str) -> str:
    """What stays of an id after a trip through a spreadsheet, or through another clerk's keyboard."""
    if number := _NUMBER.fullmatch(patient):
        return re.sub(r"\D", "", number[1]).lstrip("0")
    return " ".join(fold(patient).split())


class Hashes:
    """Eight bytes for each id, where a set of them would take a hundred."""

    def __init__(self) -> None:
        self._added = array("q")
        self._sorted = numpy.empty(0, "int64")

    def add(self, value: object) -> None:
        self._added.append(hash(value))

    def repeated(self) -> dict[int, int]:
        """How often each hash came that came more than once."""
        self._sorted, counts = numpy.unique(numpy.frombuffer(self._added, dtype="int64"), return_counts=True)
        return dict(zip(self._sorted[counts > 1].tolist(), counts[counts > 1].tolist(), strict=True))

    def __contains__(self, value: object) -> bool:
        """To be asked after `repeated`."""
        at = self._sorted.searchsorted(hash(value))
        return bool(at < len(self._sorted) and self._sorted[at] == hash(value))


class Patients:
    """Is shown every patient id, then settles the doubts about them, and then gives each cell's patient."""

    def __init__(self, choice: str | None) -> None:
        self._choice = choice
        self._spellings = array("q")
        self._rounded_at = ""
        # Where patients are numbered from 0, it is one of them. Elsewhere it stands for none.
        self._has_patient_one = False
        self._first_ids: set[str] = set()
        self._merged: dict[str, str] = {}

    def see(self, place: str, patient: str) -> None:
        if ROUNDED.fullmatch(patient):
            self._rounded_at = self._rounded_at or place
        elif patient:
            plain = plain_id(patient)
            self._has_patient_one |= plain == "1"
            if len(self._first_ids) < _FEW and not (is_no_id(patient) or plain in ("", "-1")):
                self._first_ids.add(patient)
            self._spellings.extend((hash(plain), hash(patient)))

    def settle(self, column: str, again: Iterable[tuple[str, str]]) -> None:
        """`again` has the same places and ids, and is read only if some are in doubt."""
        if self._rounded_at and not self._choice:
            raise UserError(
                f"A spreadsheet rounded patient ids in '{column}' to the likes of 1.23E+11, first in "
                f"{self._rounded_at}, so different patients would become one. Export that column as text. Or give "
                "--patient-ids merge or --patient-ids separate to go on, with those notes in no table by patient."
            )
        pairs = numpy.unique(numpy.frombuffer(self._spellings, dtype="int64").reshape(-1, 2), axis=0)
        doubtful = set(pairs[1:, 0][pairs[1:, 0] == pairs[:-1, 0]].tolist())
        self._spellings = array("q")
        first: dict[str, tuple[str, str]] = {}
        for place, patient in again if doubtful and self._choice != "separate" else ():
            if hash(plain := plain_id(patient)) in doubtful and self.read(patient)[0]:
                first_place, spelling = first.setdefault(plain, (place, patient))
                if spelling != patient and not self._choice:
                    raise UserError(
                        f"Some patient ids in '{column}' differ only in leading zeros, decimals, separators or "
                        f"letter case, as 123 and 0123 do, first in {first_place} and {place}. Give --patient-ids "
                        "merge if they are the same patient, or --patient-ids separate if they are not."
                    )
                self._merged[patient] = spelling

    def read(self, patient: str) -> tuple[str, str]:
        """The patient, and a warning or none."""
        if ROUNDED.fullmatch(patient) or SPREADSHEET_ERROR.fullmatch(patient):
            return "", "a spreadsheet rounded or lost its patient id, so it is in no table by patient"
        if patient == "NA" and self._may_be_named_na():
            return patient, "its patient id, NA, may mean none, but counts as one patient"
        is_number_for_none = _NO_PATIENT.fullmatch(patient) or (_ZERO.fullmatch(patient) and not self._has_patient_one)
        if is_no_id(patient) or is_number_for_none:
            return "", "it has no patient id, so it is in no table by patient"
        return self._merged.get(patient, patient), ""

    def _may_be_named_na(self) -> bool:
        """It is how R writes none, but it fits among initials, or among a few ids that follow no one pattern."""
        is_mixed = len(self._first_ids) < _FEW and len({each.isdecimal() for each in self._first_ids}) > 1
        return is_mixed or any(len(each) == 2 and each.isalpha() for each in self._first_ids)
