"""Which columns hold a note's text, id, patient and date. Where two could, the user is asked."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from es_psych_concepts.core.errors import UserError

from .dates import readings
from .garbled import is_garbled
from .model import NO_COLUMN, Source
from .names import KNOWN, key, words

# The names for each role, the surest first.
_RANKS = {
    role: [frozenset(words(name) for name in rank.split("|")) for rank in ranks]
    for role, ranks in KNOWN["columns"].items()
}
_ROLE_NAMES = _RANKS["text"][0].union(*_RANKS["id"][:-1], *_RANKS["patient"], *_RANKS["date"])
_TEXT, _SECTION, _DIAGNOSIS, _CODE, _DATE, _ORDER = (
    frozenset(KNOWN[f"{kind}_words"].split()) for kind in ("text", "section", "diagnosis", "code", "date", "order")
)
_NOTE_DATE_STEMS = tuple(KNOWN["note_date_stems"].split())
_NOT_TEXT = frozenset(map(words, KNOWN["not_text"].split("|")))
# Mean words a cell: from here a column is text if no other is, and from here it is too wordy to pass over.
_SOME_WORDS, _MANY_WORDS = 4, 12
_WORD = re.compile(r"[^\W\d_]{2,}")
_ID = re.compile(r"(?=.*\d).{1,40}|[A-Z]{1,3}")
_COUNT = re.compile(r"\d+(?:\.0)?")
_MAX_SHOWN_WORDS = 5


class Columns(NamedTuple):
    """Positions in a row."""

    text: list[int]
    id: int | None
    patient: int | None
    date: int | None
    # The number of each piece, where a note may take several rows.
    piece: int | None = None


def is_role(name: str) -> bool:
    """Whether it is a sure name for a whole note's text, or a usual one for its id, patient or date."""
    return words(name) in _ROLE_NAMES


def role_rank(role: str, name: str) -> int | None:
    """0 for the surest names of a role, such as "patient", and None for a name that is not one of them."""
    return next((rank for rank, names in enumerate(_RANKS[role]) if words(name) in names), None)


def is_doubtful_id(name: str) -> bool:
    """Whether it may as well name a visit, which several notes share."""
    return words(name) in _RANKS["id"][-1]


def may_number_pieces(name: str) -> bool:
    """A "secuencia" may number the pieces of one note, or the notes of one visit."""
    return bool(words(name) & _ORDER)


def series_of(name: str) -> str:
    """texto1 and texto2 are parts of one note, and so are texto and texto2."""
    return name.rstrip("0123456789_ ")


def is_known(source: Source, name: str) -> float:
    given = (*source.text_columns, source.id_column, source.patient_column, source.date_column, source.piece_column)
    if key(name) in {key(each) for each in given if each and each.lower() != NO_COLUMN}:
        return 1
    if is_role(name) or words(name) in _RANKS["text"][1]:
        return 1
    is_title = len(words(name)) <= 3 and words(name) & (_SECTION | _TEXT) and not name.endswith(".")
    return (0.5 if " " in name else 1) if is_title else 0


def find_columns(source: Source, where: str, names: list[str], sample: list[list[str]]) -> Columns:
    """`sample` holds the first rows, which tell a "nota" that is text from one that is a number."""
    finder = _Finder(source, where, names, sample)
    text = list(dict.fromkeys(map(finder.named, source.text_columns)))
    options = {"id": source.id_column, "patient": source.patient_column, "date": source.date_column}
    options["piece"] = source.piece_column
    found = {role: None if name.lower() == NO_COLUMN else finder.named(name) for role, name in options.items() if name}
    if set(text) & set(found.values()):
        raise UserError("A text column cannot also be the id, the patient or the date.")
    text = text or finder.text()
    found |= {role: finder.guess(role) for role in options if role not in found}
    return Columns(text, **found)


def passed_over(source: Source, names: list[str], sample: list[list[str]], columns: Columns) -> Iterator[str]:
    """A notice for each column with long text or with dates that was left unread without the user's say."""
    finder = _Finder(source, "", names, sample)
    for position in () if source.text_columns else finder.wordy(_MANY_WORDS):
        if position not in columns.text:
            yield f"The column '{names[position]}' holds long text too, and was not read; see --text-column."
    for position in finder.dated() if columns.date is None and not source.date_column else ():
        yield f"The column '{names[position]}' may not be the notes' date, and was not read; see --date-column."


class _Finder:
    def __init__(self, source: Source, where: str, names: list[str], sample: list[list[str]]) -> None:
        self.path, self.names = where, names
        # With no name that we know, the first row may be no header but a note, which must be neither lost nor shown.
        known = sum(is_known(source, name) for name in names)
        has_sentence = any(len(name.split()) >= _MAX_SHOWN_WORDS and name[-1] not in "?:" for name in names)
        self.may_be_note = has_sentence and known < 2 and not any(map(is_role, names))
        self.is_surely_header = known > 0 and not self.may_be_note
        self.free = [position for position, name in enumerate(names) if name]
        self.cells = [
            [row[position][:2000] for row in sample if row[position].strip()] for position in range(len(names))
        ]

    def named(self, name: str) -> int:
        exact = [position for position, each in enumerate(self.names) if each == name]
        found = exact or [position for position, each in enumerate(self.names) if each and key(each) == key(name)]
        if len(found) != 1:
            count = "several columns named" if found else "no column"
            raise UserError(f"{self.path} has {count} '{name}'. Its columns: {self._list(range(len(self.names)))}.")
        return self._take(found)[0]

    def text(self) -> list[int]:
        sections = self._with_words(_SECTION)
        sure = [at for at in self.free if words(series_of(self.names[at])) in _RANKS["text"][0]]
        likely = [at for at in self._ranked(_RANKS["text"][1]) if not self.cells[at] or self._length(at) >= 1]
        possible = [at for at in self._with_words(_TEXT) if at not in sections]
        prose = [at for at in self.wordy(_SOME_WORDS) if self.is_surely_header]
        # Beside sections, a short "historia" or "documento" is a code.
        whole = sure or [at for at in prose if at in likely + possible]
        # Numbered pieces may be short or empty in the first rows.
        series = {series_of(self.names[at]) for at in whole}
        whole += [at for at in self.free if at not in whole and series_of(self.names[at]) in series]
        if not whole and sections:
            sections += self._with_words(_DIAGNOSIS)
        elif not whole:
            whole = likely or prose or possible
        if (not whole and not sections) or self.may_be_note:
            raise UserError(
                f"Which column of {self.path} holds the notes? Name it with --text-column. "
                f"Its first row must be a header, and has: {self._list(self.free)}."
                + (" If its accents are garbled, give --encoding." if is_garbled(" ".join(self.names)) else "")
            )
        chosen = self._take(sorted({*whole, *sections}))
        # Beside a sure name, only a column that is named like a note is a rival.
        rivals = [at for at in self.wordy(_MANY_WORDS) if not sure or at in likely + possible]
        is_series = len({series_of(self.names[at]) for at in whole}) == 1 and len({self.names[at] for at in whole}) > 1
        if rivals or (len(whole) > 1 and not is_series):
            raise UserError(
                f"Several columns of {self.path} hold text: {self._list(sorted(chosen + rivals))}. "
                "Give --text-column for each one to read."
            )
        return chosen

    def wordy(self, least: int) -> list[int]:
        return [position for position in self.free if self._length(position) >= least]

    def dated(self) -> list[int]:
        return [at for at in self.free if words(self.names[at]) & _DATE and any(map(readings, self.cells[at]))]

    def guess(self, role: str) -> int | None:
        ranks = [self._ranked(rank) for rank in _RANKS[role]]
        if role == "date":
            ranks.append(list(filter(self._is_of_the_note, self.dated())))
        if role == "patient":  # a "documento" may be a kind of note, and "CC" a chief complaint
            ranks[1:-1] = [list(filter(self._may_be_code, rank)) for rank in ranks[1:-1]]
        if role == "piece":
            ranks = [[at for at in ranks[0] if all(_COUNT.fullmatch(cell.strip()) for cell in self.cells[at])][:1]]
        if role == "id":
            del ranks[-1][1:]  # any of these will do, and is given up if it repeats
        found = next(filter(None, ranks), [])
        if len(found) > 1:
            raise UserError(
                f"Several columns of {self.path} could be the {role}: {self._list(found)}. "
                f"Name one with --{role}-column, or give it '{NO_COLUMN}'."
            )
        return self._take(found)[0] if found else None

    def _may_be_code(self, position: int) -> bool:
        cells = self.cells[position]
        return 2 * sum(bool(_ID.fullmatch(cell.strip())) for cell in cells) >= len(cells)

    def _is_of_the_note(self, position: int) -> bool:
        """Any other word may stand for a birth, a death or the day of the export."""
        rest = words(self.names[position]) - _DATE
        return all(word.isdigit() or word.startswith(_NOTE_DATE_STEMS) for word in rest)

    def _ranked(self, rank: frozenset[frozenset[str]]) -> list[int]:
        return [position for position in self.free if words(self.names[position]) in rank]

    def _with_words(self, wanted: frozenset[str]) -> list[int]:
        names = {position: words(self.names[position]) for position in self.free}
        named = [at for at, name in names.items() if name & wanted and not name & _CODE and name not in _NOT_TEXT]
        return [position for position in named if not self.cells[position] or self._length(position)]

    def _length(self, position: int) -> float:
        """Mean words a cell. JSON, such as a gold file's spans, has none."""
        cells = self.cells[position]
        counts = [0 if re.match(r'\[?\{"|\["', cell) else len(_WORD.findall(cell)) for cell in cells]
        return sum(counts) / max(1, len(cells))

    def _take(self, positions: list[int]) -> list[int]:
        self.free = [position for position in self.free if position not in positions]
        return positions

    def _list(self, positions: range | list[int]) -> str:
        most = _MAX_SHOWN_WORDS if self.is_surely_header else 1
        names = (self.names[position] for position in positions)
        return ", ".join(f"'{name}'" if len(name.split()) <= most else "(several words)" for name in names)
