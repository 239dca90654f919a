"""Read each of a note's dates in the light of the one before it."""

from collections.abc import Mapping
from datetime import date

from es_psych_concepts.matching.words import Words

from ..clues import Clue, longest
from .calendar import SINCE_THEN, UNKNOWN, WRITTEN, date_of, has_year

# How many words back "desde entonces" finds its date, a paragraph keeps its year, and a chronology keeps its year.
_THEN, _PARAGRAPH, _CHRONOLOGY = 25, 40, 150
_SERIES_MARKS = frozenset(("y", ",", "-"))


def resolved(clues: list[Clue], words: Words, today: date | None, numbers: Mapping[str, int]) -> dict[Clue, str | None]:
    """The date that each clue gives, or None."""
    dates: dict[Clue, str | None] = {}
    last, last_day = None, None
    for when in longest(sorted(clues, key=lambda clue: clue.kind == UNKNOWN)):
        own = words.folded[when.start : when.end]
        day = date_of(when, own, today, numbers)
        if last and when.kind == SINCE_THEN:
            day = last_day if when.start - last.end <= _THEN and when.sentence[0] <= last.sentence[1] else None
        elif last and last_day and when.kind == WRITTEN:
            if _is_in_series(last, when, words):
                when, day = last._replace(end=when.end), dates.pop(last)
            elif (
                day and not has_year(own) and int(last_day[:4]) < int(day[:4]) - 1 and _is_one_story(last, when, words)
            ):
                dates[when] = None
                continue
        dates[when], last, last_day = day, when, day
    return dates


def _is_in_series(last: Clue, when: Clue, words: Words) -> bool:
    """In "2011 y 2016", what follows is about both, and began with the first."""
    is_next = last.sentence == when.sentence and when.start == last.end + 1 and words.folded[last.end] in _SERIES_MARKS
    return is_next and last.kind == WRITTEN and words.folded[when.start].isdecimal()


def _is_one_story(last: Clue, when: Clue, words: Words) -> bool:
    """In "En 2015 enviudó y en marzo recayó", March is not the last one."""
    distance = when.start - last.end
    if last.start == last.sentence[0] and when.start == when.sentence[0]:
        return distance <= _CHRONOLOGY
    return distance <= _PARAGRAPH and words.line_breaks.keys().isdisjoint(range(last.end, when.start + 1))
