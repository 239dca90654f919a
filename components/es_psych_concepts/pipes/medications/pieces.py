"""Cut the words beside a drug's name into the pieces of a dose: numbers, units, schedules and so on."""

import re
from itertools import takewhile
from typing import NamedTuple

from es_psych_concepts.matching.words import Words

from .wordings import Hit

MOST_TABLETS = 8
# The values that doses.txt gives to two of its fillers, and to one kind of `and`.
LINK, BRACKET, BESIDES = 1, 2, 1
_SEPARATORS = frozenset("-–—/+")
_SLOTS = range(3, 6)
_FEW = frozenset("0123")
_APOSTROPHES = frozenset("'’´`")
_YEAR = re.compile(r"19[5-9]\d|20[0-3]\d")
_MOST_PIECES = 80
_LONGEST_LEAD = 8
_NUMBER = re.compile(r"(?P<thousands>[1-9][.,]\d00)|0(?P<lost_comma>5|25|75)|\d{1,5}(?:[.,]\d{1,3})?")
_FRACTIONS = {("1", "/", "2"): 0.5, ("1", "/", "4"): 0.25, ("3", "/", "4"): 0.75, ("1", "/", "3"): 1 / 3}


class Piece(NamedTuple):
    """Its kind is a header of doses.txt, or `number`, `schedule`, or `amount` for a number with its unit."""

    kind: str
    start: int
    end: int
    value: float = 0
    slots: tuple[float, ...] = ()
    # Of a schedule, that it has the unit. Of a number, that it has decimals, which tablets seldom have.
    looks_like_mg: bool = False
    is_word: bool = False


class Pieces:
    def __init__(self, words: Words, hits: list[Hit]) -> None:
        self._words, self._folded = words, words.folded
        self._hits: dict[int, Hit] = {}
        for hit in hits:
            if (other := self._hits.setdefault(hit.start, hit)) is not hit and _weight(other) < _weight(hit):
                self._hits[hit.start] = hit
        self.has_conditions = "condition" in [hit.value.kind for hit in hits]

    def run(self, start: int, limit: int) -> list[Piece]:
        """The pieces that follow each other from `start`, up to the first word that is part of none."""
        pieces: list[Piece] = []
        has_strength = False
        while start < limit and len(pieces) < _MOST_PIECES:
            piece = self._piece(start, has_strength)
            if piece is None or piece.end > limit:
                break
            if piece.kind == "unit" and pieces and pieces[-1].kind == "number":
                number = pieces.pop()
                piece = Piece("amount", number.start, piece.end, number.value * piece.value)
            has_strength = has_strength or piece.kind in ("number", "amount", "tablet")
            pieces.append(piece)
            start = limit if piece.kind == "end" else piece.end
        return pieces

    def before(self, name: int, limit: int) -> list[Piece]:
        """The dose of "50 mg de sertralina" or "dos comprimidos de 50 mg de sertralina", or "decanoato de"."""
        link = self._hits.get(name - 1)
        if link is None or (link.value.kind, link.value.value) != ("filler", LINK):
            return []
        if name - 2 >= limit and (salt := self._hits.get(name - 2)) and salt.value.kind == "depot":
            return [Piece("depot", salt.start, salt.end)]
        found: list[Piece] = []
        for start in range(name - 3, max(limit, name - _LONGEST_LEAD) - 1, -1):
            may_count = self._folded[start][0].isdecimal() or (
                start in self._hits and self._hits[start].value.kind == "count"
            )
            if may_count and (pieces := self.run(start, name)) and pieces[-1].end == name:
                kinds = [piece.kind for piece in pieces]
                is_count = kinds[0] == "number" and kinds[1:2] in (["tablet"], ["drops"])
                is_one_dose = kinds.count("amount") < 2 and "and" not in kinds and pieces[-1].start == name - 1
                if is_one_dose and (is_count or kinds[0] == "amount"):
                    found = pieces
        if found and (change := self._hits.get(found[0].start - 1)) and change.value.kind == "change":
            return [Piece("change", change.start, change.end), *found]
        return found

    def condition_before(self, name: int, limit: int) -> Hit | None:
        """The condition in "si ansiedad: lorazepam"."""
        end = name - (self._folded[name - 1] in (":", ","))
        hits = map(self._hits.get, range(max(limit, end - _LONGEST_LEAD), end))
        return next((hit for hit in hits if hit and hit.end == end and hit.value.kind == "condition"), None)

    def _piece(self, start: int, has_strength: bool) -> Piece | None:
        hit, word = self._hits.get(start), self._folded[start]
        if word.isalpha() and (hit is None or hit.value.kind != "count"):
            return hit and Piece(hit.value.kind, start, hit.end, hit.value.value)
        number = self._number(start, has_strength)
        number = number and (self._schedule(number) or number)
        # In "olanzapina 10 pm" the number is the strength, and not the hour.
        is_hour = hit is not None and (hit.value.kind, hit.value.value) == ("moment", 0)
        if hit and (not number or (hit.end > number.end and (has_strength or not is_hour))):
            return Piece(hit.value.kind, start, hit.end, hit.value.value)
        return number

    def _schedule(self, first: Piece) -> Piece | None:
        """Such as 1-0-1/2, 1/0/1 or 5 mg-0-10 mg."""
        slots, end = [first.value], self._after_mg(first.end)
        has_unit = end > first.end
        separator = self._word(end)
        if separator not in _SEPARATORS:
            return self._bare_schedule(first.start) if separator in _FEW and not has_unit else None
        while self._word(end) == separator:
            is_date = self._word(end + 1)[:1] == "0" and self._word(end + 1)[1:2].isdigit()
            if is_date or not (slot := self._number(end + 1, True)):
                break
            slots.append(slot.value)
            has_unit, end = has_unit or self._after_mg(slot.end) > slot.end, self._after_mg(slot.end)
        is_schedule = len(slots) in _SLOTS and (separator not in "/+" or has_unit or 0 in slots or len(set(slots)) == 1)
        # In "100 mg - 1-0-1" the first number is the strength.
        if is_schedule and self._after_mg(first.end) > first.end and len(slots) > 3 and self._word(end - 1).isdigit():
            return None
        return Piece("schedule", first.start, end, sum(slots), tuple(slots), has_unit) if is_schedule else None

    def _bare_schedule(self, start: int) -> Piece | None:
        """Such as 1 0 1, from a table with a column for each time of day."""
        slots = tuple(map(float, takewhile(_FEW.__contains__, self._folded[start : start + _SLOTS.stop])))
        return Piece("schedule", start, start + len(slots), sum(slots), slots) if len(slots) in _SLOTS else None

    def _after_mg(self, position: int) -> int:
        hit = self._hits.get(position)
        return hit.end if hit and (hit.value.kind, hit.value.value) == ("unit", 1) else position

    def _number(self, start: int, may_be_mixed: bool) -> Piece | None:
        """With its fraction, as in "1 y 1/2". Before a strength is given, "2 1/2" is a strength and half a tablet."""
        whole = self._simple_number(start)
        if whole is None or not 1 <= whole.value <= MOST_TABLETS / 2:
            return whole
        joint = self._hits.get(whole.end)
        is_joined = joint is not None and (joint.value.kind, joint.value.value) == ("and", BESIDES)
        part = self._simple_number(whole.end + is_joined)
        if part and part.value < 1 and self._word(part.start)[0] != "0" and (is_joined or may_be_mixed):
            return Piece("number", start, part.end, whole.value + part.value)
        return whole

    def _simple_number(self, start: int) -> Piece | None:
        word, mark, after, *_ = *self._folded[start : start + 3], "", "", ""
        if not word[:1].isdecimal():
            # As in "clonazepam .5 mg".
            if word == "." and mark.isdecimal() and self._words.is_joined(start + 1) > self._words.is_joined(start):
                return Piece("number", start, start + 2, float(f"0.{mark}"), looks_like_mg=True)
            hit = self._hits.get(start)
            is_count = hit is not None and hit.value.kind == "count"
            return Piece("number", start, hit.end, hit.value.value, is_word=True) if hit and is_count else None
        if fraction := _FRACTIONS.get((word, mark, after)):
            return Piece("number", start, start + 3, fraction)
        # As in "2'5" and "0, 25".
        if (mark in _APOSTROPHES or (word == "0" and mark in (".", ","))) and after in ("5", "25", "50", "75"):
            return (
                Piece("number", start, start + 3, float(f"{word}.{after}"), looks_like_mg=True)
                if word.isdecimal()
                else None
            )
        if (
            len(word) == 4
            and _YEAR.fullmatch(word)
            and not ((hit := self._hits.get(start + 1)) and hit.value.kind in ("unit", "daily"))
        ):
            return None
        if len(word) < 4 and word[0] != "0" and word.isdecimal():
            return Piece("number", start, start + 1, float(word))
        if not (digits := _NUMBER.fullmatch(word)):
            return None
        plain = f"0.{digits['lost_comma']}" if digits["lost_comma"] else word.replace(",", ".")
        value = float(plain.replace(".", "") if digits["thousands"] else plain)
        return Piece("number", start, start + 1, value, looks_like_mg="." in plain)

    def _word(self, position: int) -> str:
        return self._folded[position] if position < len(self._folded) else ""


def _weight(hit: Hit) -> tuple[int, bool, int]:
    """Of the phrases that begin at one word, the longest wins, and then the one with most context."""
    return hit.end, hit.value.kind != "filler", hit.outer_end - hit.outer_start
