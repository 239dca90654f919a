"""What a table's ids and dates look like, and so whether some cells are a row of it or a line of a note."""

import re
import string
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import groupby

from . import dates
from .columns import Columns
from .grid import Row
from .ids import MAX_ID_LENGTH, is_no_id, read_id
from .names import is_null
from .text_files import UNDECODABLE

_EMPTY, _NUMBER, _CODE, _WORD, _NAME, _PROSE = "empty", "number", "code", "word", "name", "prose"
_KINDS = re.compile(
    r"(?P<number>-?\d[\d.,/ -]*)"
    r"|(?P<word>[¿¡(\"]?[^\W\d_](?:[a-zà-ÿ]*|[A-ZÀ-Þ]*)[.,:;?!)\"]*)"
    r"|(?P<prose>[^\W\d_][a-zà-ÿ]+(?:[,;:./-][^\W\d_][a-zà-ÿ]*)+\W?|\S*[^\W\d_]{3}[,;:]\S*)"
    r"|(?P<code>\S+|[A-Z.]{1,4} \d[\d. -]*[A-Z]?)"
    r"|(?P<name>(?:(?:[A-ZÀ-Þ][^\s:]*|\d+|de|del|la|las|los|y) +){1,6}(?:[A-ZÀ-Þ]\S*|\d+))"
)
# How much a cell says for its row being one. The sum over a row's ids and date decides.
_FITS, _IS_DATE, _IS_EMPTY, _IS_OTHER_CODE, _IS_WORD, _IS_PROSE = 1, 2, 0.6, -0.25, -1, -2
_UNUSUAL = {_EMPTY: _IS_EMPTY, _NUMBER: _IS_OTHER_CODE, _CODE: _IS_OTHER_CODE, _WORD: _IS_WORD}
_SHORT, _FEW_MASKS = 3, 4
_ONE_WORD = re.compile(r"[^\W\d_]{1,12}")
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_QUOTED = re.compile(r'(?:^|[,;\t|])"')
_DOSE = re.compile(r"\d(?:mg|ml|mcg|gr|kg|cm|h|hs|años|meses|d[ií]as)\b", re.IGNORECASE)
_MASKS = str.maketrans(string.digits + string.ascii_letters, "9" * len(string.digits) + "a" * len(string.ascii_letters))


@lru_cache(maxsize=20_000)
def _mask(cell: str) -> str:
    """HC-0012 and hc-7 are both a-9."""
    return "9" if cell.isdecimal() else "".join(char for char, _ in groupby(cell.translate(_MASKS)))


def _stem(cell: str) -> str:
    """HC-0012 is HC."""
    return re.sub(r"[\W\d_]", "", cell)


def _kind(cell: str) -> str:
    return _PROSE if len(cell) > MAX_ID_LENGTH or "\n" in cell else _short_kind(cell)


@lru_cache(maxsize=20_000)
def _short_kind(cell: str) -> str:
    if is_no_id(cell):
        return _EMPTY
    found = _KINDS.fullmatch(cell)
    return (found.lastgroup or _PROSE) if found else _PROSE


class Shape:
    """Learns from the first rows, among which there may be lines that broke out of a note."""

    def __init__(self, width: int, columns: Columns, first_rows: list[Row]) -> None:
        self._has_broken_rows = any(row.fault for row in first_rows)
        self.width, self.date = width, columns.date
        self.ids = [at for at in (columns.id, columns.patient, columns.piece) if at is not None]
        self.codes = sorted([*self.ids, *([] if columns.date is None else [columns.date])])
        self.before = [at for at in self.codes if at < min(columns.text)]
        self.after = [at for at in self.codes if at > max(columns.text)]
        self._id, self._patient, self._text = columns.id, columns.patient, min(columns.text)
        self._date_mask = self._first_date_mask(first_rows)
        self._stems: dict[int, set[str]] = {}
        self._usual: dict[int, set[str]] = {}
        self._lengths: dict[int, int] = {}
        self._masks: dict[int, set[str]] = {}
        for position in self.ids:
            self._learn(position, self._sure_cells(position, first_rows))
        # Most ids are plain numbers, which need no closer look.
        self._takes_numbers: list[int] = []
        self._takes_numbers = [at for at in self.ids if self._vote(at, "1") == _FITS]
        self._plain_rows = self._rows_that_open_a_sentence(first_rows)

    def _first_date_mask(self, first_rows: list[Row]) -> str:
        cells = (row.cells[self.date] for row in first_rows if self.date is not None and not row.fault)
        return next((_mask(cell.strip())[:2] for cell in cells if dates.readings(cell)), "")

    def _rows_that_open_a_sentence(self, first_rows: list[Row]) -> list[list[str]]:
        """None unless most do, in a file that quotes nothing. Only there can a note's line pass for a whole row."""
        if not self.before or any(not row.lines or _QUOTED.search(row.lines) for row in first_rows):
            return []
        sound = [row.cells for row in first_rows if len(row.cells) > self._text]
        opening = [cells for cells in sound if cells[self._text][:1].isupper()]
        return opening if 2 * len(opening) > len(sound) else []

    def goes_on(self, cells: list[str]) -> bool:
        """Whether a line with a cell for each column is the rest of a note, as "F32,episodio depresivo" may be."""
        opening = cells[self._text][:2] if self._plain_rows else ""
        if not opening.strip() or opening.lstrip()[0].isupper() or is_null(cells[self._text]):
            return False
        if self._is_surely_row(cells) or (self.date is not None and dates.readings(cells[self.date])):
            return False
        if len(self.before) == 1 and opening[0] == " ":  # prose has a blank after its comma
            return True
        at = self._patient if self._patient in self.before else self._id
        if at is None or at not in self.before or _kind(code := cells[at].strip()) not in (_NUMBER, _CODE):
            return False
        alike = [len(row[at]) for row in self._plain_rows if _stem(row[at]) == _stem(code)]
        if not alike:
            return 2 * max(Counter(_stem(row[at]) for row in self._plain_rows).values()) > len(self._plain_rows)
        return len(code) < min(alike) - 1 or len(code) > max(alike) + _SHORT + 1

    def _sure_cells(self, position: int, first_rows: list[Row]) -> list[str]:
        """The column's cells in the rows that are surely rows."""
        sound = [row.cells for row in first_rows if not row.fault]
        is_delimited = any(row.lines for row in first_rows)
        # Even a row with too many or too few cells has its first ones in place.
        rows = (
            [row.cells + [""] * self.width for row in first_rows] if is_delimited and position in self.before else sound
        )
        if self.date is not None and (self.date in self.before or rows is sound):
            dated = [(_mask(row[self.date]), row) for row in rows if dates.readings(row[self.date])]
            rows = [row for mask, row in dated if mask == dated[0][0]] or rows  # 50655 is a date only among its like
        elif is_delimited and rows:
            # The first line below the header is a row, so those that open as it does are too.
            lead = self.before or self.after or self.ids
            codes = [at for at in lead if _kind(rows[0][at].strip()) in (_NUMBER, _CODE)][:1]
            rows = [row for row in rows if all(_kind(row[at].strip()) in (_NUMBER, _CODE) for at in codes)]
        return [cell for row in rows if _kind(cell := row[position].strip()) != _EMPTY]

    def _learn(self, position: int, cells: list[str]) -> None:
        kinds = Counter(map(_kind, cells))
        usual = {kind for kind in kinds if kind in (_NUMBER, _CODE)}
        codes = [cell for cell in cells if _kind(cell) in usual]
        # Ids may be names. Without a date to vouch for the rows, a file with broken ones must show so in its first.
        starts_wordy = bool(cells) and _kind(cells[0]) not in usual
        least = 0.2 if self.date in self.before or starts_wordy else 1 if self._has_broken_rows else 0.5
        if len(cells) - len(codes) > least * len(cells):
            usual |= {_WORD, _NAME} if kinds[_NAME] or kinds[_PROSE] else {_WORD}
            usual |= {_PROSE} if kinds[_PROSE] > least * len(cells) else set()
        stems = Counter(map(_stem, codes))
        self._stems[position] = {stem for stem, count in stems.items() if 2 * count > len(codes) and stem.isalpha()}
        self._usual[position] = usual or {_NUMBER, _CODE}
        # Where the codes are written in a few ways only, "50mg" or a date is none of them.
        if 0 < len(masks := set(map(_mask, codes))) <= min(_FEW_MASKS, (len(codes) + 1) // 2):
            self._masks[position] = masks
        # Random ids of one length have no digit now and then.
        elif len(lengths := set(map(len, cells))) == 1 and len(cells) > 10:
            self._lengths[position] = lengths.pop()

    def _vote(self, position: int, cell: str) -> float:
        if position in self._takes_numbers and cell.isdecimal():
            return _FITS
        cell = cell.strip()
        if position == self.date:
            if dates.readings(cell):
                return _IS_DATE if self._date_mask in ("", _mask(cell)[:2]) else _FITS
            is_attempt = _kind(cell) in (_NUMBER, _CODE) and sum(map(str.isdigit, cell)) > 4
            return _IS_EMPTY if dates.is_blank(cell) else 0 if is_attempt else _IS_WORD
        kind = _kind(cell)
        if kind in (_NUMBER, _CODE) and position in self._masks and _mask(cell) not in self._masks[position]:
            return _IS_WORD if _DOSE.search(cell) else _IS_OTHER_CODE
        if kind in self._usual[position] or (cell.isalpha() and len(cell) == self._lengths.get(position)):
            return _FITS
        if kind == _PROSE and _NAME in self._usual[position] and self.date in self.before and cell.count(" ") < 6:
            return _IS_OTHER_CODE  # a name in lower case, in a row that a date will vouch for
        return _UNUSUAL.get(kind, _IS_PROSE)

    def score(self, cells: list[str], positions: Iterable[int], shift: int = 0) -> float:
        """Above zero if the cells at these positions look like a row's, and below if they look like a note's words."""
        return sum(
            self._vote(at, cells[at + shift].strip('"')) if 0 <= at + shift < len(cells) else _IS_PROSE
            for at in positions
        )

    def suspects(self, cells: list[str]) -> list[int]:
        """The ids of a row that are unlike the rest of their column, and so may be a note's words."""
        odd = [at for at in self.ids if self._vote(at, cells[at]) <= _IS_WORD]
        if odd and self._is_surely_row(cells):  # where a note may be named by a word
            odd = [at for at in odd if at != self._id or not _ONE_WORD.fullmatch(cells[at])]
        elif not odd or self.score(cells, self.codes) <= 0:
            return odd
        return [at for at in odd if len(cells[at].strip()) > _SHORT]

    def _is_surely_row(self, cells: list[str]) -> bool:
        """No line of a note has, in just the right cell, a date as a database writes it or a code such as P017."""
        if self.date is not None and _ISO_DATE.match(cells[self.date]):
            return True
        return any(_kind(cells[at]) == _CODE and _stem(cells[at]) in self._stems[at] for at in self.ids)

    def trusted(self, first: list[str], last: list[str]) -> list[str]:
        """Of a row that failed, the ids and date that are surely those. They are counted from its two ends."""
        cells = [""] * self.width
        if first is last and len(first) == self.width:
            sides = [(first, self.codes, 0)]
        else:
            sides = [(first, self.before, 0), (last, self.after, len(last) - self.width)]
        least = 0.0
        for row, positions, shift in sides:
            is_sure = self.score(row, positions, shift) > least
            # Once its start is known, its end needs only to have no words.
            least = _IS_WORD if is_sure and len(last) > len(self.after) else least
            for at in positions if is_sure else ():
                vote = self.score(row, [at], shift)
                if vote >= _FITS or (vote == _IS_OTHER_CODE and not dates.readings(row[at + shift])):
                    cells[at] = "" if UNDECODABLE in row[at + shift] else row[at + shift].strip('"')
        return cells

    def is_row(self, cells: list[str], holder: list[str]) -> float:
        """1 if a line inside a quoted text is surely a row. `holder` is the first line, or empty if this is."""
        if self._is_row(cells, holder):
            return 1
        if len(cells) != self.width or not (holder and self.before) or cells[self.before[0]] in ("0", "1"):
            return 0  # a list is numbered from the start
        return 0.5 * (cells[self._text][:1].isalpha() and all(self._vote(at, cells[at]) >= _FITS for at in self.before))

    def _is_row(self, cells: list[str], holder: list[str]) -> bool:
        if len(cells) < self.width:
            return False
        if holder and self.before:
            positions, shift = self.before, 0
        elif not self.before and self.after and not holder:
            positions, shift = self.after, len(cells) - self.width
        else:
            return False
        votes = [self.score(cells, [at], shift) for at in positions]
        if min(votes) < _IS_OTHER_CODE or sum(votes) < _FITS + _IS_OTHER_CODE or max(votes) < _FITS:
            return False
        codes = [read_id(cells[at + shift]) for at in positions]
        if positions == [self.date]:  # a note's line may open with a date too, but not as tightly as a row does
            return not cells[positions[0] + shift + 1 :][:1] or not cells[positions[0] + shift + 1].startswith(" ")
        if self.date in positions or any(_kind(code) == _CODE for code in codes):
            return _IS_DATE in votes or len(codes) > 1 or _is_alike(codes[0], holder, positions[0])
        # A dose or a numbered list also has small numbers before a separator.
        if not all(code.isdecimal() for code in codes):
            return False
        if min(map(len, codes)) > _SHORT + 1 or not holder:
            return len(codes) > 1 or len(codes[0]) > _SHORT + 1
        own, following = holder[positions[0]].strip('"'), cells[positions[-1] + 1]
        goes_on = len(codes) > 1 or (own.isdecimal() and int(own) + 1 == int(codes[0]))
        return goes_on and following.lstrip('"')[:1].isalpha()


def _is_alike(code: str, holder: list[str], position: int) -> bool:
    """Whether two ids have the same letters, as N17 and N18 do and PHQ9 does not, or both are long."""
    own = holder[position].strip('"') if position < len(holder) else ""
    return re.sub(r"\d", "", own) == re.sub(r"\d", "", code) or len(own) == len(code) > 2 * _SHORT
