"""Split the text around a mention into dates, amounts and words."""

import datetime
import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import regex

from es_psych_concepts.core.paths import ASSETS

from .measures import known_units, unit_named

_NUMBER = r"(?:\d+(?:[.,]\d+)*|\.\d+)"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY_AND_MONTH = r"(?P<first>[0-2]?\d|3[01])/(?P<second>[0-2]?\d|3[01])(?!/)"
_CENTURY_PIVOT = 69
_LEAP_YEAR = 2000
# A smaller number in words, with no unit, more often counts something than measures it.
_LEAST_BARE_NUMBER = 13
# How ISO 8601-2 writes a year that is not stated.
NO_YEAR = "XXXX"
_FULL_DATE = regex.compile(r"(?<![\d/.-])(\d\d?)([/.-])(\d\d?)\2(?:\d{4}|\d\d)(?![\d/])")


class Item(NamedTuple):
    """`role` is "date", "amount", "unit", one of the lists under "roles" in the language's file, or "unknown"."""

    role: str
    text: str
    start: int
    end: int
    number: float = 0
    # The + or - after a muscle grade.
    step: int = 0
    denominator: float | None = None
    unit: str | None = None
    # None for a time, and "" for a date that no calendar has.
    iso: str | None = None
    is_lower_case: bool = True


def item_at(items: list[Item], index: int) -> Item:
    return items[index] if 0 <= index < len(items) else Item("end", "", 0, 0)


class Scanner:
    def __init__(self, language: str, further_units: Iterable[str], day_first: bool | None) -> None:
        data = json.loads((ASSETS / "values" / f"{language}.json").read_text(encoding="utf-8"))
        self._day_first: bool = data["day_first"] if day_first is None else day_first
        self._thousands: str = data["thousands"]
        self._counts = _spelled_numbers(data)
        self._months = {name: number for number, names in enumerate(data["months"], 1) for name in names.split()}
        self._roles = {word.replace("_", " "): role for role, words in data["roles"].items() for word in words.split()}
        self._roles["\n"] = "break"
        self._counted = {word: kind for kind, words in data["counted"].items() for word in words.split()}
        self._roles |= {word: "lead" if kind == "tablet" else "counted" for word, kind in self._counted.items()}
        units = _any_of([*known_units(), *further_units])
        counted = rf"{units}|{_any_of(self._counted)}"
        month, of = rf"(?P<name>{_any_of(self._months)})\.?", rf"(?:,? (?:{data['of']}) |,? |[-/])"
        spelled = _any_of(self._counts)
        day = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
        dates = (
            rf"{_YEAR}(?P<mark>[-/])(?P<month>[01]?\d)(?:(?P=mark)(?P<day>[0-3]?\d))?",
            r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)",
            rf"(?P<month>\d\d?)[-/]{_YEAR}",
            rf"(?<=\b(?:{data['on']}) ){_DAY_AND_MONTH}|{_DAY_AND_MONTH}(?=: ?(?:\d|$))",
            rf"{day}{of}{month}(?:{of}{_YEAR}|-(?P<year>\d\d))",
            rf"(?<=(?:{data['on']}) ){day}{of}{month}",
            rf"\d\d?:[0-5]\d|(?<=(?:{data['on']}) )\d\d?(?:st|nd|rd|th)",
            rf"{month}(?: {day}(?![\d/]))?{of}{_YEAR}",
            rf"{month}(?: '(?P<year>\d\d)| {day}(?![\d/]))?",
            _YEAR,
        )
        self._item = regex.compile(
            rf"(?P<date>(?:{'|'.join(dates)})(?!\d|[.,]\d| ?{units}))"
            rf"|(?:(?P<number>(?:(?<![\w%)])[-+])?{_NUMBER})(?P<step>[+-](?![\w>]))?"
            rf"(?:(?: ?/ ?| (?:{data['out_of']}) )(?P<denominator>{_NUMBER})(?![-/]\d))?"
            rf"|(?<!(?:{data['longer_number']}) )(?P<count>{spelled})(?! (?:{data['longer_number']})\b)"
            rf"(?: (?:{data['out_of']}) (?P<denominator>{spelled}))?)"
            rf"(?:[ -]?(?P<unit>{counted})|(?P<glued>(?!x\d)\p{{L}}+))?"
            rf"|(?P<phrase>{_any_of(word for word in self._roles if not word.isalpha() and len(word) > 1)})"
            rf"|(?P<unit>{units})|\p{{L}}[\p{{L}}\d]*|[^ ]",
            regex.IGNORECASE,
        )

    def is_day_first(self, text: str) -> bool:
        """A date such as 25/04/2022 shows how to read the others of its note."""
        pairs = [(int(first), int(second)) for first, _, second in _FULL_DATE.findall(text)]
        orders = {first > second for first, second in pairs if min(first, second) <= 12 < max(first, second) <= 31}
        return orders.pop() if len(orders) == 1 else self._day_first

    def scan(self, text: str, start: int, end: int, day_first: bool) -> list[Item]:
        items: list[Item] = []
        for match in self._item.finditer(text, start, max(start, end)):
            item = self._read(match, day_first)
            if whole := items and _with_part(items[-1], item):
                items[-1] = whole
            else:
                items.append(item)
        return items

    def _read(self, match: "regex.Match[str]", day_first: bool) -> Item:
        word = match[0].lower()
        item = Item(self._roles.get(word, "unknown"), word, match.start(), match.end(), is_lower_case=word == match[0])
        if match["date"]:
            return item._replace(role="date", iso=self._iso(match, day_first))
        unit = (match["unit"] or match["glued"] or "").lower()
        item = item._replace(unit=unit_named(self._counted.get(unit, unit)).symbol or None)
        if match["count"]:
            number, out_of = (self._counts.get((match[name] or "").lower()) for name in ("count", "denominator"))
            is_count = not out_of and (number or 0) < _LEAST_BARE_NUMBER
            item = item._replace(unit=item.unit or ("count" if is_count else None))
            return item._replace(role="amount", number=float(number or 0), denominator=out_of)
        if not match["number"]:
            return item._replace(role="unit") if unit else item
        return item._replace(
            role="amount",
            number=self._number(match["number"]),
            step={"+": 1, "-": -1}.get(match["step"], 0),
            denominator=self._number(match["denominator"]) if match["denominator"] else None,
        )

    def _number(self, text: str) -> float:
        """Either mark is a decimal point, unless it is the language's own for thousands and parts groups of three."""
        if regex.fullmatch(rf"-?[1-9]\d{{0,2}}(?:\{self._thousands}\d{{3}})+(?:[.,]\d\d?)?", text):
            text = text.replace(self._thousands, "")
        return float(text.replace(",", ".")) if text.count(",") + text.count(".") < 2 else float("nan")

    def _iso(self, match: "regex.Match[str]", day_first: bool) -> str | None:
        if not (match["year"] or match["name"] or match["first"]):
            return None
        year = int(match["year"] or _LEAP_YEAR)
        year += 0 if year > 99 else 2000 if year < _CENTURY_PIVOT else 1900
        month, day = self._months.get((match["name"] or "").lower(), match["month"]), match["day"]
        if match["first"]:
            month, day = (match["second"], match["first"]) if day_first else (match["first"], match["second"])
            if int(month) > 12:
                month, day = day, month
        try:
            iso = datetime.date(year, int(month or 1), int(day or 1)).isoformat()
        except ValueError:
            return ""
        iso = iso if match["year"] else NO_YEAR + iso[4:]
        return iso if day else iso[:7] if month else iso[:4]


def _spelled_numbers(data: dict[str, Any]) -> dict[str, float]:
    numbers = {word: number for number, word in enumerate(data["numbers"].split())}
    ones = [(word, number) for word, number in numbers.items() if 0 < number < 10]
    for tens, ten in enumerate(data["tens"].split(), 2):
        numbers[ten] = 10 * tens
        numbers |= {ten + joint + word: 10 * tens + number for word, number in ones for joint in data["tens_joints"]}
    return {**numbers, **data["fractions"]}


def _with_part(whole: Item, part: Item) -> Item | None:
    """11 stone 4 and 154 lb 8 oz are one amount each."""
    if whole.role != "amount" or part.role != "amount" or part.denominator:
        return None
    unit = unit_named(whole.unit or "")
    if not unit.part or part.unit not in (None, unit.part):
        return None
    share = part.number * unit_named(unit.part).factor / unit.factor
    return whole._replace(number=whole.number + share, end=part.end) if 0 <= share < 1 else None


def _any_of(words: Iterable[str]) -> str:
    """The longest of the words that stands here, and is not the start of a longer one."""
    options = (
        regex.escape(word, literal_spaces=True) for word in sorted(set(words), key=lambda word: (-len(word), word))
    )
    return rf"(?:(?:{'|'.join(options)})(?!(?<=\p{{L}})\p{{L}}))"
