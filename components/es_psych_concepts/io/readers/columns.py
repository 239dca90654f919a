"""Which columns hold a note's text, id, patient and date. Where two could, the user is asked."""

import re
from typing import NamedTuple

from es_psych_concepts.core.errors import UserError

from .dates import readings
from .model import NO_COLUMN, Source
from .names import KNOWN, key, words

# The names for each role, the surest first.
_RANKS = {
    role: [frozenset(words(name) for name in rank.split("|")) for rank in ranks]
    for role, ranks in KNOWN["columns"].items()
}
_ROLE_NAMES = _RANKS["text"][0].union(*_RANKS["id"][:-1], *_RANKS["patient"], *_RANKS["date"])
_TEXT, _SECTION, _DIAGNOSIS, _CODE, _DATE, _OTHER_DATE = (
    frozenset(KNOWN[f"{kind}_words"].split()) for kind in ("text", "section", "diagnosis", "code", "date", "other_date")
)
_NOT_TEXT = frozenset(map(words, KNOWN["not_text"].split("|")))
# Mean words a cell: from here a column is text if no other is, and from here it is too wordy to pass over.
_SOME_WORDS, _MANY_WORDS = 4, 12
_WORD = re.compile(r"[^\W\d_]{2,}")
_ID = re.compile(r"(?=.*\d).{1,40}|[A-Z]{1,3}")
_MAX_SHOWN_WORDS = 5


class Columns(NamedTuple):
    """Positions in a row."""

    text: list[int]
    id: int | None
    patient: int | None
    date: int | None


def is_role(name: str) -> bool:
    """Whether it is a sure name for a whole note's text, or a usual one for its id, patient or date."""
    return words(name) in _ROLE_NAMES


def is_doubtful_id(name: str) -> bool:
    """Whether it may as well name a visit, which several notes share."""
    return words(name) in _RANKS["id"][-1]


def is_known(source: Source, name: str) -> float:
    given = (*source.text_columns, source.id_column, source.patient_column, source.date_column)
    if key(name) in {key(each) for each in given if each and each.lower() != NO_COLUMN}:
        return 1
    if is_role(name) or words(name) in _RANKS["text"][1]:
        return 1
    is_title = len(words(name)) <= 3 and words(name) & (_SECTION | _TEXT) and not name.endswith(".")
    return (0.5 if " " in name else 1) if is_title else 0


def find_columns(source: Source, names: list[str], sample: list[list[str]]) -> Columns:
    """`sample` holds the first rows, which tell a "nota" that is text from one that is a number."""
    finder = _Finder(source, names, sample)
    text = list(dict.fromkeys(map(finder.named, source.text_columns)))
    options = {"id": source.id_column, "patient": source.patient_column, "date": source.date_column}
    found = {role: None if name.lower() == NO_COLUMN else finder.named(name) for role, name in options.items() if name}
    if set(text) & set(found.values()):
        raise UserError("A text column cannot also be the id, the patient or the date.")
    text = text or finder.text()
    found |= {role: finder.guess(role) for role in options if role not in found}
    return Columns(text, **found)


def unread_text(source: Source, names: list[str], sample: list[list[str]], columns: Columns) -> list[str]:
    """The names of the columns that hold long text, and that were passed over without the user's say."""
    unread = [
        position for position in _Finder(source, names, sample).wordy(_MANY_WORDS) if position not in columns.text
    ]
    return [] if source.text_columns else [names[position] for position in unread]


class _Finder:
    def __init__(self, source: Source, names: list[str], sample: list[list[str]]) -> None:
        self.path, self.names = source.path, names
        # With no name that we know, the first row may be no header but a note, which must be neither lost nor shown.
        self.is_surely_header = any(is_known(source, name) for name in names)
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
        sure = [at for at in self.free if words(self._unnumbered(at)) in _RANKS["text"][0]]
        likely = [at for at in self._ranked(_RANKS["text"][1]) if not self.cells[at] or self._length(at) >= 1]
        possible = [at for at in self._with_words(_TEXT) if at not in sections]
        prose = [at for at in self.wordy(_SOME_WORDS) if self.is_surely_header]
        # Beside sections, a short "historia" or "documento" is a code.
        whole = sure or [at for at in prose if at in likely + possible]
        if not whole and sections:
            sections += self._with_words(_DIAGNOSIS)
        elif not whole:
            whole = likely or prose or possible
        if not whole and not sections:
            raise UserError(
                f"Which column of {self.path} holds the notes? Name it with --text-column. "
                f"Its first row must be a header, and has: {self._list(self.free)}."
            )
        chosen = self._take(sorted({*whole, *sections}))
        # Beside a sure name, only a column that is named like a note is a rival.
        rivals = [at for at in self.wordy(_MANY_WORDS) if not sure or at in likely + possible]
        is_series = len({self._unnumbered(at) for at in whole}) == 1 and len({self.names[at] for at in whole}) > 1
        if rivals or (len(whole) > 1 and not is_series):
            raise UserError(
                f"Several columns of {self.path} hold text: {self._list(sorted(chosen + rivals))}. "
                "Give --text-column for each one to read."
            )
        return chosen

    def wordy(self, least: int) -> list[int]:
        return [position for position in self.free if self._length(position) >= least]

    def _unnumbered(self, position: int) -> str:
        """texto1 and texto2 are parts of one note."""
        return self.names[position].rstrip("0123456789_ ")

    def guess(self, role: str) -> int | None:
        ranks = [self._ranked(rank) for rank in _RANKS[role]]
        if role == "date":
            ranks.append([position for position in self.free if self._is_some_date(position)])
        if role == "patient":  # a "documento" may be a kind of note, and "CC" a chief complaint
            ranks[1:-1] = [list(filter(self._may_be_code, rank)) for rank in ranks[1:-1]]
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

    def _is_some_date(self, position: int) -> bool:
        name = words(self.names[position])
        return bool(name & _DATE) and not name & _OTHER_DATE and any(map(readings, self.cells[position]))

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
