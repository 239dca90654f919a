"""From the words that say when, to a date at their precision: "2021", "2021-03" or "2021-03-14"."""

from collections.abc import Mapping
from datetime import date, timedelta

from es_psych_concepts.core.dates import calendar_day, month_number

from ..clues import Clue

TODAY, SINCE_THEN, WRITTEN, UNKNOWN = "today", "since_then", "written", "unknown"
# The days or the months in one of each unit, and how many characters of a date it keeps.
_DAYS = {"hours_ago": (1 / 24, 10), "days_ago": (1, 10), TODAY: (1, 10), "weeks_ago": (7, 7)}
_MONTHS = {"months_ago": (1, 7), "years_ago": (12, 4), "years_and_a_half_ago": (12, 4)}
KINDS = (*_DAYS, *_MONTHS, "weekday", "weekend", WRITTEN, "in_year", SINCE_THEN, UNKNOWN)
_LONGEST_LIFE = 110
# Early in May, "en mayo" may as well be last year's.
_LATE_IN_MONTH = 15


def date_of(clue: Clue, words: list[str], today: date | None, numbers: Mapping[str, int]) -> str | None:
    """None if the words give no date, or one that is impossible or still to come."""
    if clue.kind == WRITTEN:
        return _written(words, today, None)
    if today is None or today.year <= _LONGEST_LIFE:
        return None
    if clue.kind == "in_year":
        return _written(words, today, today.year - clue.weight)
    if clue.kind == "weekday":
        days = (today.isoweekday() - clue.weight) % 7
        return (today - timedelta(days)).isoformat() if days else None
    if clue.kind == "weekend":
        months = {(today - timedelta(today.isoweekday() % 7 + back)).isoformat()[:7] for back in (0, 1)}
        return months.pop() if len(months) == 1 else None
    if (count := _count(words, numbers, clue.weight)) is None:
        return None
    if clue.kind in _DAYS:
        unit, length = _DAYS[clue.kind]
        return (today - timedelta(int(count * unit))).isoformat()[:length]
    if clue.kind in _MONTHS:
        unit, length = _MONTHS[clue.kind]
        back = count * unit + 6 * (clue.kind == "years_and_a_half_ago")
        year, month = divmod(today.year * 12 + today.month - 1 - back, 12)
        return f"{year}-{month + 1:02}"[:length] if today.year - year <= _LONGEST_LIFE else None
    return None


def has_year(words: list[str]) -> bool:
    return _parts(words)[0] is not None


def _count(words: list[str], numbers: Mapping[str, int], default: int) -> int | None:
    for word in words:
        if word[0].isdigit():
            return int(word) if word.isdecimal() and len(word) <= 3 else None
    return sum(numbers.get(word, 0) for word in words) or default


def _parts(words: list[str]) -> tuple[str | None, str | None, str | None]:
    """The year, the month and the day."""
    pieces = [word for word in words if word[0].isdigit() or month_number(word)]
    named = [index for index, piece in enumerate(pieces) if piece.isalpha()]
    if named:
        at = named[-1]
        if len(pieces) == at + 3:  # marzo 19 de 2019
            return pieces[-1], pieces[at], pieces[-2]
        day = pieces[at - 1] if at and pieces[at - 1].isdigit() else None
        return (pieces[at + 1] if pieces[at + 1 :] else None), pieces[at], day
    if len(pieces) == 3:
        year, month, day = pieces if len(pieces[0]) == 4 else pieces[::-1]
        return year, month, day
    if len(pieces) == 2:
        return (pieces[1], pieces[0], None) if len(pieces[1]) == 4 else (None, pieces[1], pieces[0])
    return (pieces[0] if pieces else None), None, None


def _written(words: list[str], today: date | None, given_year: int | None) -> str | None:
    year, month, day = _parts(words)
    year = year or (str(given_year) if given_year else None)
    if year is None and today and month:
        year = str(today.year)
        if not (found := calendar_day(year, month, day or "1")):
            return None
        if not day and found.month == today.month and today.day < _LATE_IN_MONTH:
            return None
        year = str(today.year - (found > today))
    if not year or len(year) not in (2, 4) or not (found := calendar_day(year, month or "1", day or "1")):
        return None
    latest = today or date.today()
    if found > latest or latest.year - found.year > _LONGEST_LIFE:
        return None
    return found.isoformat()[: 10 if day else 7 if month else 4]
