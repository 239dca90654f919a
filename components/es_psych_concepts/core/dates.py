"""Dates as people write them, alone in a cell or inside a note. The words are in assets/dates.json."""

import json
import re
from datetime import date
from typing import NamedTuple

import regex

from .paths import ASSETS

ORDERS = ("dmy", "mdy", "ymd")
# How ISO 8601-2 writes a year that is not stated.
NO_YEAR = "XXXX"
# A year of two digits may be an appointment's, so far ahead. Past that, it is of the century before.
YEARS_AHEAD = 5

_LANGUAGES = json.loads((ASSETS / "dates.json").read_text(encoding="utf-8"))
_MONTHS = {
    spelling: number
    for words in _LANGUAGES.values()
    for number, names in enumerate(words["months"], 1)
    for name in names.split()
    for spelling in (name, name[:3], name[:4])
}
_WEEKDAYS = {day[:length] for words in _LANGUAGES.values() for day in words["weekdays"].split() for length in (3, None)}
_JOINERS = frozenset(["de", "del", "of", "st", "nd", "rd", "th", "o", "ro"])
_LEAP_YEAR = "2000"
_PAIR = ("first", "second")
_YEAR = r"(?P<year>(?:19|20)\d\d)"
_DAY = r"(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_DAY_AND_MONTH = r"(?P<first>[0-2]?\d|3[01])/(?P<second>[0-2]?\d|3[01])(?!/)"
_FULL_DATE = re.compile(r"(?<![\d/.-])(\d\d?)([/.-])(\d\d?)\2(?:\d{4}|\d\d)(?![\d/])")


def month_number(word: str) -> int | None:
    """Of a month's folded name, whole or cut short."""
    return _MONTHS.get(word)


def calendar_day(year: str, month: str, day: str) -> date | None:
    """None if no calendar has it. The year may have two digits, and the month may be a folded name."""
    try:
        number = int(year)
        if len(year) == 2:
            latest = date.today().year + YEARS_AHEAD
            number = latest - (latest - number) % 100
        return date(number, _MONTHS.get(month) or int(month), int(day))
    except (ValueError, OverflowError):
        return None


def whole_date(text: str) -> dict[str, date]:
    """The day that a folded text with nothing else in it stands for, under each of the ORDERS that it fits."""
    if compact := re.fullmatch(r"((?:19|20)\d\d)([01]\d)(\d\d)(?:t?\d{4,6}z?)?|(\d\d)(\d\d)(\d{4})", text):
        text = "/".join(filter(None, compact.groups()))
    pieces = [piece for piece in re.findall(r"\d+|[a-z]+", text) if piece not in _JOINERS]
    if len(pieces) == 4 and pieces[0] in _WEEKDAYS:
        del pieces[0]
    if len(pieces) != 3:
        return {}
    if len(pieces[0]) == 4 and pieces[0].isdigit():
        only = "ymd"
    elif pieces[0] in _MONTHS or pieces[1] in _MONTHS:
        only = "mdy" if pieces[0] in _MONTHS else "dmy"
    else:
        # With a short year, 23-01-16 is as usual as 16-01-23. With slashes or dots, the year comes last.
        orders = ORDERS if "-" in text else ORDERS[:2]
        return {order: day for order in orders if (day := _in_order(pieces, order))}
    return dict.fromkeys(ORDERS, day) if (day := _in_order(pieces, only)) else {}


def _in_order(pieces: list[str], order: str) -> date | None:
    return calendar_day(*(pieces[order.index(letter)] for letter in "ymd"))


class Order(NamedTuple):
    """What is known of a note that tells how to read its 03/04/2021."""

    day_first: bool | None
    # The note's own date, as ISO text.
    written: str | None = None


class DatesInText:
    """`pattern` finds dates, parts of dates and times of day in text without accents, and `iso` reads its matches.

    It is for the `regex` module, ignoring case. What may stand before and after a date is for the caller to say.
    """

    def __init__(self, language: str, day_first: bool | None = None) -> None:
        words = _LANGUAGES[language]
        self._day_first: bool | None = words["day_first"] if day_first is None else day_first
        names = "|".join(sorted(" ".join(words["months"]).split(), key=len, reverse=True))
        month, of, on = rf"(?P<name>{names})(?!\p{{L}})\.?", rf"(?:,? (?:{words['of']}) |,? |[-/])", words["on"]
        forms = (
            rf"{_YEAR}(?P<mark>[-/])(?P<month>[01]?\d)(?:(?P=mark)(?P<day>[0-3]?\d))?",
            r"(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>\d{4}|\d\d)",
            rf"(?P<month>\d\d?)[-/]{_YEAR}",
            rf"(?<=\b(?:{on}) ){_DAY_AND_MONTH}|{_DAY_AND_MONTH}(?=: ?(?:\d|$))",
            rf"{_DAY}{of}{month}(?:{of}{_YEAR}|-(?P<year>\d\d))",
            rf"(?<=(?:{on}) ){_DAY}{of}{month}",
            rf"\d\d?:[0-5]\d|(?<=(?:{on}) )\d\d?(?:st|nd|rd|th)",
            rf"{month}(?: {_DAY}(?![\d/]))?{of}{_YEAR}",
            rf"{month}(?: '(?P<year>\d\d)| {_DAY}(?![\d/]))?",
            _YEAR,
        )
        self.pattern = f"(?:{'|'.join(forms)})"

    def order_in(self, text: str, given: str | None = None, written: str | None = None) -> Order:
        """A date such as 25/04/2022 shows how to read the others of its note.

        `given` is one of ORDERS. It is the order of an export's date column, so a language's own counts before it.
        """
        pairs = [(int(first), int(second)) for first, _, second in _FULL_DATE.findall(text)]
        orders = {first > second for first, second in pairs if min(first, second) <= 12 < max(first, second) <= 31}
        usual = {"dmy": True, "mdy": False}.get(given or "") if self._day_first is None else self._day_first
        return Order(orders.pop() if len(orders) == 1 else usual, written)

    def iso(self, match: "regex.Match[str]", order: Order) -> str | None:
        """As much as is sure: "2021", "2021-03" or "XXXX-03-14". None for a time, and "" for an impossible date."""
        if not (match["year"] or match["name"] or match["first"]):
            return None
        if not match["first"]:
            return _iso(match["year"], (match["name"] or "").lower() or match["month"], match["day"])
        month_first, day_first = (_iso(match["year"], *match.group(*names)) for names in (_PAIR, _PAIR[::-1]))
        if order.day_first is not None or not (month_first and day_first):
            return (day_first or month_first) if order.day_first else (month_first or day_first)
        earlier, later = sorted((month_first, day_first))
        # Nothing was measured after the note was written.
        is_settled = earlier == later or (order.written and earlier <= order.written < later)
        return earlier if is_settled else earlier[:4]


def _iso(year: str | None, month: str | None, day: str | None) -> str:
    if not (found := calendar_day(year or _LEAP_YEAR, month or "1", day or "1")):
        return ""
    iso = found.isoformat() if year else NO_YEAR + found.isoformat()[4:]
    return iso if day else iso[:7] if month else iso[:4]
