"""Split the text around a mention into dates, amounts and words."""

import datetime
import json
from collections.abc import Iterable
from typing import NamedTuple

import regex

from ..paths import ASSETS
from .measures import known_units, unit_named

_NUMBER = r"(?:\d+(?:[.,]\d+)*|\.\d+)"
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_CENTURY_PIVOT = 69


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
    # None for a time or a date without a year, and "" for one that no calendar has.
    iso: str | None = None
    is_lower_case: bool = True


def item_at(items: list[Item], index: int) -> Item:
    return items[index] if 0 <= index < len(items) else Item("end", "", 0, 0)


class Scanner:
    def __init__(self, language: str, further_units: Iterable[str]) -> None:
        data = json.loads((ASSETS / "values" / f"{language}.json").read_text(encoding="utf-8"))
        self._day_first: bool = data["day_first"]
        self._thousands: str = data["thousands"]
        self._counts: dict[str, float] = data["counts"]
        self._months = {name: number for number, names in enumerate(data["months"], 1) for name in names.split()}
        self._roles = {word.replace("_", " "): role for role, words in data["roles"].items() for word in words.split()}
        self._roles["\n"] = "break"
        self._counted = {word: kind for kind, words in data["counted"].items() for word in words.split()}
        self._roles |= {word: "lead" if kind == "tablet" else "counted" for word, kind in self._counted.items()}
        units = _any_of([*known_units(), *further_units])
        counted = rf"{units}|{_any_of(self._counted)}"
        month, of = rf"(?P<name>{_any_of(self._months)})\.?", rf"(?:,? (?:{data['of']}) |,? |[-/])"
        day = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
        dates = (
            rf"{_YEAR}(?P<mark>[-/])(?P<month>[01]?\d)(?:(?P=mark)(?P<day>[0-3]?\d))?",
            r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)",
            rf"(?P<month>\d\d?)[-/]{_YEAR}",
            rf"{day}{of}{month}(?:{of}{_YEAR}|-(?P<year>\d\d))",
            rf"(?<=(?:{data['on']}) ){day}{of}{month}",
            r"\d\d?:[0-5]\d",
            rf"{month}(?: {day}(?![\d/]))?{of}{_YEAR}",
            rf"{month}(?: '(?P<year>\d\d)| {day}(?![\d/]))?",
            _YEAR,
        )
        self._item = regex.compile(
            rf"(?P<date>(?:{'|'.join(dates)})(?!\d|[.,]\d| ?{units}))"
            rf"|(?:(?P<number>(?:(?<![\w%)])-)?{_NUMBER})(?P<step>[+-](?![\w>]))?"
            rf"(?:(?: ?/ ?| (?:{data['out_of']}) )(?P<denominator>{_NUMBER})(?![-/]\d))?"
            rf"|(?P<count>{_any_of(self._counts)}))"
            rf"(?:[ -]?(?P<unit>{counted})|(?P<glued>(?!x\d)\p{{L}}+))?"
            rf"|(?P<phrase>{_any_of(word for word in self._roles if not word.isalpha() and len(word) > 1)})"
            rf"|(?P<unit>{units})|\p{{L}}[\p{{L}}\d]*|[^ ]",
            regex.IGNORECASE,
        )

    def scan(self, text: str, start: int, end: int) -> list[Item]:
        return [self._read(match) for match in self._item.finditer(text, start, max(start, end))]

    def _read(self, match: "regex.Match[str]") -> Item:
        word = match[0].lower()
        item = Item(self._roles.get(word, "unknown"), word, match.start(), match.end(), is_lower_case=word == match[0])
        if match["date"]:
            return item._replace(role="date", iso=self._iso(match))
        unit = (match["unit"] or match["glued"] or "").lower()
        item = item._replace(unit=unit_named(self._counted.get(unit, unit)).symbol or None)
        if match["count"]:
            return item._replace(role="amount", number=self._counts[match["count"].lower()], unit=item.unit or "count")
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

    def _iso(self, match: "regex.Match[str]") -> str | None:
        if not match["year"]:
            return None
        year = int(match["year"])
        year += 0 if year > 99 else 2000 if year < _CENTURY_PIVOT else 1900
        month, day = self._months.get((match["name"] or "").lower(), match["month"]), match["day"]
        if match["first"]:
            month, day = (match["second"], match["first"]) if self._day_first else (match["first"], match["second"])
            if int(month) > 12:
                month, day = day, month
        try:
            iso = datetime.date(year, int(month or 1), int(day or 1)).isoformat()
        except ValueError:
            return ""
        return iso if day else iso[:7] if month else iso[:4]


def _any_of(words: Iterable[str]) -> str:
    """The longest of the words that stands here, and is not the start of a longer one."""
    options = (
        regex.escape(word, literal_spaces=True) for word in sorted(set(words), key=lambda word: (-len(word), word))
    )
    return rf"(?:(?:{'|'.join(options)})(?!(?<=\p{{L}})\p{{L}}))"
