"""Choose which of the numbers near a scale's name are its totals.

Only listed words may stand between a name and its total, so the number of an unknown neighbour is never taken.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from es_psych_concepts.matching.words import Words
from es_psych_concepts.vocabulary.scales import Scale

from ..clues import Clue, longest

# scales/words.txt says what each means.
NOW, EARLIER, AT_FIRST, BECOMES, DATE = MOMENTS = ("now", "earlier", "at_first", "becomes", "date")
KINDS = (*MOMENTS, "link", "total", "points", "out_of", "no_total", "lead", "disowns")
# How many words from its name a total may stand: straight after it, and after a list of items.
REACH, ITEMS_REACH = 40, 260
_FEWEST_ITEMS = 2
_MAX_DIGITS = 5
_IN_SERIES = ("y", "e", "/", ",")
_LONGEST_ABBREVIATION = 3


class Number(NamedTuple):
    start: int
    end: int
    value: float
    out_of: float | None
    # Whether a denominator or a word such as "puntos" shows that it is a score.
    is_marked: bool


class Score(NamedTuple):
    name: Clue
    scale: Scale
    number: Number


class Totals:
    def __init__(self, words: Words, names: list[Clue], clues: list[Clue], headings: list[int]) -> None:
        self._words, self._names, self._headings = words, names, headings
        self._lines = sorted(words.line_breaks)
        self._in_names = in_names = {position for name in names for position in range(name.start, name.end)}
        free = [clue for clue in clues if in_names.isdisjoint(range(clue.start, clue.end))]
        self._after = {clue.start: clue for clue in longest(c for c in free if c.kind in ("link", "total", *MOMENTS))}
        self._ends = {(clue.kind, clue.start): clue.end for clue in clues}
        self._starts = {(clue.kind, clue.end): clue.start for clue in reversed(clues)}
        self._no_total = {at: clue.end for clue in free if clue.kind in ("no_total", DATE) for at in range(*clue[:2])}
        self._used: set[int] = set()

    def scores(self, scales: Mapping[str, Scale]) -> list[Score]:
        found = list(self._in_columns(scales))
        done = {score.name for score in found}
        for names in self._series():
            if done.isdisjoint(names):
                found += self._in_turn(names, scales)
                done.update(names)
        limits = [name.start for name in self._names[1:]] + [len(self._words)]
        for name, limit in zip(self._names, limits, strict=True):
            if (scale := scales.get(name.kind)) and name not in done and ("disowns", name.start) not in self._starts:
                numbers = self._before(name, scale) or self._following(name, scale, limit)
                # A 1 straight after the name may number the first item.
                if not numbers or numbers[0].value == 1 and not numbers[0].is_marked:
                    numbers = self._after_items(name, scale, limit) or numbers
                self._used.update(at for number in numbers for at in range(number.start, number.end))
                found += [Score(name, scale, each) for each in numbers if each.out_of or each.value >= name.weight]
        return sorted(found, key=lambda score: score.number.start)

    def _word(self, position: int) -> str:
        return self._words.folded[position] if 0 <= position < len(self._words) else ""

    def _value(self, position: int) -> float | None:
        digits = self._word(position).replace(",", ".")
        return float(digits) if len(digits) <= _MAX_DIGITS and digits.replace(".", "", 1).isdecimal() else None

    def _ends_line(self, end: int) -> bool:
        return end >= len(self._words) or end in self._words.line_breaks

    def _is_range(self, start: int) -> bool:
        is_joined = self._word(start + 1) == "-" and all(map(self._words.is_joined, (start + 1, start + 2)))
        return is_joined and None not in (self._value(start), self._value(start + 2))

    def _number(self, start: int, scale: Scale) -> Number | None:
        """With its denominator and its unit. None if it is no number, or one of something else."""
        if (value := self._value(start)) is None or start in self._no_total or start in self._used:
            return None
        if self._is_range(start) or self._is_range(start - 2) and start - 2 not in self._in_names:
            return None
        end, out_of = self._ends.get(("points", start + 1), start + 1), None
        if after := self._ends.get(("out_of", end)):
            if (out_of := self._value(after)) not in scale.maxima:
                return None
            end = self._ends.get(("points", after + 1), after + 1)
        return Number(start, end, value, out_of, end > start + 1)

    def _before(self, name: Clue, scale: Scale) -> list[Number]:
        """As in "obtiene 14 puntos en la escala de Hamilton"."""
        if (lead := self._starts.get(("lead", name.start))) is not None:
            for start in range(max(name.sentence[0], lead - 5), lead):
                number = self._number(start, scale)
                if number and number.end == lead and (number.is_marked or ("total", start) in self._starts):
                    return [number]
                if ("out_of", start + 1) in self._ends:
                    break
        return []

    def _following(self, name: Clue, scale: Scale, limit: int) -> list[Number]:
        """The first total, and further ones that the note places at another moment."""
        numbers: list[Number] = []
        bracketed: list[Number] = []
        position, at_moment, on_new_line = name.end, False, False
        while position < min(limit, name.end + REACH):
            on_new_line |= position in self._words.line_breaks
            if number := self._number(position, scale):
                position = number.end
                if on_new_line and not (number.is_marked or self._ends_line(position + (self._word(position) == "."))):
                    break
                if self._word(number.start - 1) + self._word(position) in ("()", "[]") and not number.is_marked:
                    bracketed.append(number)
                elif not numbers or at_moment or self._moment_follows(position):
                    numbers.append(number)
                    at_moment = False
                else:
                    break
            elif position in self._no_total:
                at_moment |= (DATE, position) in self._ends
                position = self._no_total[position]
            elif self._value(position) is not None and self._word(position + 1) == "/":
                position += 3
            elif (clue := self._after.get(position)) and not (numbers and on_new_line and clue.kind not in MOMENTS):
                position, at_moment = clue.end, at_moment or clue.kind in MOMENTS
            else:
                break
        # After a name in full, a number in brackets is a reference to a paper.
        is_short = name.end - name.start <= _LONGEST_ABBREVIATION and self._word(name.start - 1) != "("
        return numbers or [each for each in bracketed if is_short and each.start == name.end + 1]

    def _moment_follows(self, position: int) -> bool:
        clue = self._after.get(position + (self._word(position) == "("))
        return bool(clue and clue.kind in MOMENTS and not self._ends_line(position) and clue.kind != BECOMES)

    def _after_items(self, name: Clue, scale: Scale, limit: int) -> list[Number]:
        """The total under a list of items or subscales, within the same section."""
        heading = bisect_left(self._headings, name.end)
        items = 0
        for position in range(name.end, min(limit, name.end + ITEMS_REACH, *self._headings[heading : heading + 1])):
            clue = self._after.get(position)
            closes = clue and clue.kind == "total" and clue.weight and items >= _FEWEST_ITEMS
            if clue and closes and (numbers := self._following(clue, scale, limit)):
                return numbers[:1]
            items += self._value(position) is not None
        return []

    def _series(self) -> list[list[Clue]]:
        """Names that share their numbers, as in "PHQ-9 y GAD-7 de 14 y 9"."""
        runs: list[list[Clue]] = []
        for name in self._names:
            if runs and name.start == runs[-1][-1].end + 1 and self._word(name.start - 1) in _IN_SERIES:
                runs[-1].append(name)
            else:
                runs.append([name])
        return [run for run in runs if len({name.kind for name in run}) > 1]

    def _in_turn(self, names: list[Clue], scales: Mapping[str, Scale]) -> Iterator[Score]:
        first = names[-1].end
        while (clue := self._after.get(first)) and first < names[-1].end + REACH:
            first = clue.end
        places = range(first, first + 2 * len(names), 2)
        if all(self._word(at - 1) in _IN_SERIES for at in places[1:]):
            values = [value for at in places if (value := self._value(at)) is not None and at not in self._no_total]
            for name, at, value in zip(names, places, values, strict=True) if len(values) == len(names) else ():
                if name.kind in scales:
                    yield Score(name, scales[name.kind], Number(at, at + 1, value, None, False))

    def _in_columns(self, scales: Mapping[str, Scale]) -> Iterator[Score]:
        """A line of names over lines that have a number for each, after a date or a moment at most."""
        for line, group in groupby(self._names, lambda name: bisect_left(self._lines, name.start + 1)):
            names = list(group)
            if len(names) < 2 or any(self._value(a.end) is not None or self._word(a.end) == ":" for a in names):
                continue
            edges = [*self._lines[line : line + ITEMS_REACH], len(self._words)]
            for start, end in zip(edges, edges[1:], strict=False):
                cells = [at for at in range(start, end) if at not in self._no_total and self._word(at).isalnum()]
                cells = [at for at in cells if at not in self._after]
                if len(cells) != len(names) or any(self._value(at) is None for at in cells):
                    break
                for name, at in zip(names, cells, strict=True):
                    if (scale := scales.get(name.kind)) and (number := self._number(at, scale)):
                        self._used.add(at)
                        yield Score(name, scale, number)
