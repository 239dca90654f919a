"""Tell the scores that a note quotes from an earlier time from those of its own day."""

from collections import Counter
from datetime import date
from itertools import groupby

from es_psych_concepts.core.dates import month_number

from ..clues import Clue, longest
from .totals import AT_FIRST, BECOMES, DATE, EARLIER, MOMENTS, Score

# How many words may stand between a moment and the name after it, as in "al ingreso con un YMRS".
_BEFORE_NAME = 2
_NEAR = 5


def earlier_ones(scores: list[Score], clues: list[Clue], words: list[str], today: date | None) -> dict[Score, Clue]:
    """Each earlier score, with the words that show it."""
    moments = longest(clue for clue in clues if clue.kind in MOMENTS)
    starting, ending = {each.start: each for each in moments}, {each.end: each for each in moments}
    counts, earlier, taken = Counter(score.scale.id for score in scores), {}, set()
    for name, group in groupby(scores, lambda score: score.name):
        own = list(group)
        numbers = [score.number for score in own]
        openings = [max(name.sentence[0] + 1, name.start - _BEFORE_NAME), *(each.end + 1 for each in numbers)]
        before = [_last(ending, name, opening, each.start) for opening, each in zip(openings, numbers, strict=False)]
        if (first := before[0]) and first.start < name.start and (first in taken or words[first.start - 1] == "desde"):
            before[0] = None
        after = [starting.get(each.end + (words[each.end : each.end + 1] == ["("])) for each in numbers]
        # In "35 al ingreso y 6 al alta" the moments follow their scores. In "7 (previo 19)" they do not.
        own_after = [None if each in before else each for each in after]
        chosen = after if after[-1] and not before[0] else [a or b for a, b in zip(before, own_after, strict=True)]
        taken.update(chosen)
        for score, moment, following in zip(own, chosen, [*before[1:], None], strict=True):
            if following and following.kind == BECOMES:
                earlier[score] = following
            elif moment and _is_earlier(moment, words, today, counts[score.scale.id] > 1):
                earlier[score] = moment
    return earlier


def _last(ending: dict[int, Clue], name: Clue, start: int, end: int) -> Clue | None:
    """Far from both the name and the total, a word such as "previo" belongs to an item."""
    near = (at for at in range(end, start - 1, -1) if at in ending and not name.end + _NEAR < at < end - _NEAR)
    return next(map(ending.get, near), None)


def _is_earlier(moment: Clue, words: list[str], today: date | None, has_another: bool) -> bool:
    if moment.kind == DATE:
        parts = {int(word) if word.isdecimal() else month_number(word) for word in words[moment.start : moment.end]}
        return today is None or not parts <= {None, today.day, today.month, today.year, today.year % 100}
    return moment.kind == EARLIER or moment.kind == AT_FIRST and has_another
