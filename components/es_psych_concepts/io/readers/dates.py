"""Dates in their usual spellings. Whether the day or the month comes first is settled for a whole column at once."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import date, timedelta
from functools import lru_cache

from es_psych_concepts.core.dates import ORDERS, YEARS_AHEAD, whole_date
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.folding import fold

from .names import KNOWN, is_null

_MAX_LENGTH = 80
_TOO_MANY_FOR_CHANCE = 10
_NO_DATE = frozenset(KNOWN["no_date"].split(" | "))
_TIME = re.compile(r"(?:t|[\s,:-]+(?:a las? )?)\d{1,2}[:h]\d\d.*|\s\d\d?\.\d\d(?:\.\d+)*(?: [ap]m)?$")
# Excel counts days from 1899-12-30. Smaller counts are left unread: SAS, Stata and R count from 1960 or 1970.
_EXCEL_EPOCH, _EXCEL_DAYS = date(1899, 12, 30), range(30_000, 60_000)
DAYS_FROM_1900_TO_1904 = 1462
# Databases write 1900-01-01 and 9999-12-31 for "no date", or the day from which they count.
_PLACEHOLDERS = frozenset(map(date.fromisoformat, KNOWN["placeholder_dates"].split()))
_SHORT_PLACEHOLDER = re.compile(r"\s*(?:0?1\W(?:0?1|ene|jan)\W+00|(?:31\W(?:12|dic|dec)|12\W31)\W+99|00-01-01)\b", re.I)
_OUT_OF_RANGE = re.compile(r"\b(?:000[01]|1753|1899|1900|9999)\b")
_EARLIEST, _LATEST = date(1900, 1, 2), date(2099, 12, 31)


def is_blank(text: str) -> bool:
    return is_null(text, _NO_DATE)


def is_placeholder(text: str) -> bool:
    """With a short year, 1900 and 9999 would pass for 2000 and 1999."""
    days = readings(text).values()
    is_far_ahead = any(day.year > date.today().year + YEARS_AHEAD for day in days)
    return is_far_ahead or bool(_SHORT_PLACEHOLDER.match(text)) or not _PLACEHOLDERS.isdisjoint(days)


def is_day_count(text: str) -> bool:
    return bool(re.fullmatch(r"\d{5}([.,]\d+)?", text))


@lru_cache(maxsize=64)  # a row's date is looked at several times
def readings(text: str) -> dict[str, date]:
    """The date that the text stands for under each order that it fits. A time of day is dropped."""
    return _readings(_TIME.sub("", fold(text).strip())) if len(text) <= _MAX_LENGTH else {}


@lru_cache(maxsize=20_000)
def _readings(text: str) -> dict[str, date]:
    if counted := _counted(text):
        return dict.fromkeys(ORDERS, counted)
    return {order: day for order, day in whole_date(text).items() if _EARLIEST <= day <= _LATEST}


def _counted(text: str) -> date | None:
    """Excel's count of days, or Unix time in seconds or milliseconds."""
    if is_day_count(text) and int(text[:5]) in _EXCEL_DAYS:
        return _EXCEL_EPOCH + timedelta(days=int(text[:5]))
    if re.fullmatch(r"1[0-8]\d{8}(\d{3})?", text):
        return date(1970, 1, 1) + timedelta(seconds=int(text[:10]))
    return None


def settle_order(cells: Iterable[tuple[str, str]], column: str) -> str:
    """The one order that fits a column, given each cell's place and text. Never a guess."""
    possible = set(ORDERS)
    doubts: dict[frozenset[str], str] = {}
    narrowed = ""
    # The dates that have only one reading, and the years of the others under each order.
    plain: Counter[date] = Counter()
    years: dict[str, set[int]] = {order: set() for order in ORDERS}
    filled = readable = False
    for place, text in cells:
        found = readings(text)
        filled, readable = filled or not (is_blank(text) or _OUT_OF_RANGE.search(text)), readable or bool(found)
        if not found or _SHORT_PLACEHOLDER.match(text):
            continue
        if len(found) == len(ORDERS) and len(set(found.values())) == 1:
            plain[found["ymd"]] += 1
            continue
        for order, day in found.items():
            years[order].add(day.year)
        example = f"{text.strip()} ({place})"
        if possible.isdisjoint(found):
            raise UserError(
                f"The dates in '{column}' mix two orders: {narrowed} and {example}. Give --date-order dmy (day first) "
                "or mdy (month first); dates that do not fit are then listed and left empty."
            )
        if not possible <= found.keys():
            possible, narrowed = possible & found.keys(), example
        doubts |= {frozenset([a, b]): example for a in found for b in found if found[a] != found[b]}
    if filled and not readable:
        raise UserError(f"No cell of '{column}' is a whole date. Name another with --date-column, or give it 'none'.")
    if narrowed and not doubts and _looks_swapped(plain):
        raise UserError(
            f"In '{column}', dates such as {narrowed} are text, and all the others fall on days 1 to 12. Excel does "
            "that when it opens a file in the wrong order, and swaps day and month. Use the original export, or give "
            "--date-order to take the dates as they are."
        )
    # Nearly every date like 16-01-23 also fits the year first, but its days would then scatter it over the years.
    if any(len(years[order]) < len(years["ymd"]) for order in possible):
        possible.discard("ymd")
    for orders, example in doubts.items():
        if orders <= possible:
            raise UserError(
                f"Every date in '{column}' fits more than one order, such as {example}. "
                "Give --date-order dmy (day first), mdy (month first) or ymd (year first)."
            )
    return min(possible)


def _looks_swapped(dates: Counter[date]) -> bool:
    """Whether they keep to the days that could be months, and spread over the months as days would."""
    is_spread = dates.total() >= _TOO_MANY_FOR_CHANCE and len({each.month for each in dates}) > 2
    return is_spread and all(each.day <= 12 for each in dates)
