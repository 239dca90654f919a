"""Join a note that a database stores in numbered pieces, in several rows or in several columns."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import pairwise

from es_psych_concepts.core.errors import UserError

from .ids import Hashes
from .known_words import is_word
from .markup import RTF_START, has_tags
from .model import Record
from .names import is_null

# Pieces wait in memory until the rest of their note comes.
MAX_WAITING_CHARACTERS = 500_000_000
_LAST_WORD, _FIRST_WORD = re.compile(r"[^\W\d_]{1,40}$"), re.compile(r"[^\W\d_]{1,40}")
_NEW_LINE = re.compile(r"[-*•¿]|[A-ZÁÉÍÓÚ][a-záéíóúñ ]|[A-ZÁÉÍÓÚÑ ]{3,40}:")
# No lines of this length or more are equally long by chance.
_FIXED_WIDTH = 200


def join(pieces: list[str]) -> str:
    """A piece may end inside a word, at a blank that the export trimmed, or with its line."""
    whole = "".join(pieces)
    if whole.lstrip().startswith(RTF_START) or has_tags(whole):
        return whole
    pieces = [piece for piece in pieces if piece]
    lengths = {len(piece) for piece in pieces[:-1]}
    if len(pieces) > 2 and len(lengths) == 1 and min(lengths) >= _FIXED_WIDTH:
        return whole
    return "".join([*pieces[:1], *(_seam(left[-50:], right[:50]) + right for left, right in pairwise(pieces))])


def _seam(left: str, right: str) -> str:
    if left[-1].isspace() or right[0].isspace() or right[0] in ".,;:)?!" or left[-1] in "(¿¡/":
        return ""
    last, first = _LAST_WORD.search(left), _FIRST_WORD.match(right)
    if last and first and not (last[0][-1].islower() and first[0][0].isupper()):
        is_cut = is_word(last[0] + first[0]) or (len(first[0]) == 1 and first[0].lower() not in "aeouy")
        # Between words that the pipeline does not know, a blank changes nothing.
        return "" if is_cut else " "
    if re.search(r"\d[.,]?$", left) and right[0].isdigit():
        return ""
    return "\n" if _NEW_LINE.match(right) else " "


def runs_on(left: str, right: str) -> bool:
    """Whether a numbered column goes on with the sentence of the one before it."""
    ends_sentence = left.rstrip().endswith((".", "!", "?")) and not right[:1].isdigit()
    return RTF_START in left or has_tags(left) or not (ends_sentence or re.match(r"[A-ZÁÉÍÓÚ][a-záéíóúñ ]", right))


class RowPieces:
    """Goes through the records once when it is made, to learn how many pieces each note has."""

    def __init__(self, records: Iterable[Record], key: Callable[[Record], tuple[str, ...]]) -> None:
        self._key = key
        keys, notes, firsts = Hashes(), 0, 0
        for record in records:
            if record.piece is not None and any(key(record)):
                keys.add(key(record))
                notes, firsts = notes + 1, firsts + (_number(record) in (0, 1))
        self._counts = keys.repeated()
        notes -= sum(self._counts.values()) - len(self._counts)
        # Otherwise the column is no count of pieces, though it may still give their order.
        self.start_at_one = 2 * firsts >= notes
        self.are_needed = bool(self._counts)

    def joined(self, records: Iterable[Record]) -> Iterator[Record]:
        waiting: dict[tuple[str, ...], list[Record]] = {}
        size = 0
        for record in records:
            if record.piece is None:
                yield record
                continue
            if not any(key := self._key(record)):
                yield replace(record, fault=record.fault or "it is a piece of a note, and has no id that says of which")
                continue
            waiting.setdefault(key, []).append(record)
            size += _size(record)
            if len(waiting[key]) >= self._counts.get(hash(key), 1):
                size -= sum(map(_size, waiting[key]))
                yield from self._as_one(waiting.pop(key))
            elif size > MAX_WAITING_CHARACTERS:
                raise UserError("The pieces of the notes are too far apart. Sort the export by the note's id.")
        for pieces in waiting.values():
            yield from self._as_one(pieces)

    def _as_one(self, pieces: list[Record]) -> Iterator[Record]:
        if len({piece.patient for piece in pieces} - {""}) > 1:
            yield from (replace(piece, fault="its id is that of a piece of another patient's note") for piece in pieces)
            return
        pieces.sort(key=_number)
        first, numbers = pieces[0], list(map(_number, pieces))
        fault = next((piece.fault for piece in pieces if piece.fault), "")
        is_whole = numbers == list(range(min(max(numbers[0], 0), 1), numbers[-1] + 1)[: len(numbers) + 1])
        if not fault and (len(set(numbers)) < len(numbers) or (self.start_at_one and not is_whole and numbers != [-1])):
            fault = "one of its numbered pieces is missing, or comes twice"
        cells = [
            (name, join([cell for piece in pieces if not _is_nothing(cell := piece.cells[at][1])]))
            for at, (name, _) in enumerate([] if fault else first.cells)
        ]
        patient = next((piece.patient for piece in pieces if piece.patient), "")
        date = next((piece.date for piece in pieces if piece.date.strip()), "")
        warnings = list(dict.fromkeys(warning for piece in pieces for warning in piece.warnings))
        yield replace(first, patient=patient, date=date, cells=cells, fault=fault, warnings=warnings)


def _is_nothing(cell: str) -> bool:
    """A last piece may be only a full stop."""
    return is_null(cell) and any(map(str.isalpha, cell)) and " " not in cell and cell not in ("na", "nan")


def _number(record: Record) -> int:
    digits = (record.piece or "").strip().removesuffix(".0")
    return int(digits) if digits.isdecimal() and len(digits) < 19 else -1


def _size(record: Record) -> int:
    return sum(len(cell) for _, cell in record.cells)


class LoosePieces:
    """Is shown rows that are taken as whole notes, and tells whether a numbered column shows them to be pieces."""

    def __init__(self, columns: Iterable[str]) -> None:
        self._columns = list(columns)
        self._last: Record | None = None
        # By column: how often a patient's row 2 follows row 1, and how often it then opens in mid-sentence.
        self._pairs, self._run_on = Counter[str](), Counter[str]()

    def see(self, record: Record) -> None:
        last, self._last = self._last, record
        if not (self._columns and last and last.cells and record.cells):
            return
        for name in self._columns if (last.patient, last.date) == (record.patient, record.date) else ():
            if [each.columns.get(name, "").strip().lstrip("0").removesuffix(".0") for each in (last, record)] == [
                "1",
                "2",
            ]:
                self._pairs[name] += 1
                left, right = last.cells[-1][1].rstrip(), record.cells[0][1].lstrip()
                self._run_on[name] += right[:1].islower() and not left.endswith((".", "!", "?"))

    def refuse(self) -> None:
        for name, count in self._pairs.items():
            if 4 * self._run_on[name] > count:
                raise UserError(
                    f"The column '{name}' seems to number the pieces of notes, and no id says which belong together. "
                    f"Give --piece-column '{name}' and, as --id-column, the column that the pieces of a note share, or "
                    "'none' to join them by patient and date. If each row is a whole note, give --piece-column none."
                )
