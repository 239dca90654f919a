"""Choose which of the amounts near a measure's name is its value.

Only words that the language lists may stand between the two, so the number of an unknown neighbour is never taken.
"""

from collections.abc import Iterator
from itertools import takewhile

from .amounts import Choice, convert
from .measures import Measure
from .scanner import Item, item_at

# Roles that say what the next amount is, and so that it is not the value.
_LIMITS = ("limit", "comparison")
_MARKERS = (*_LIMITS, "change", "difference", "origin", "reference")
_CHANGES = ("change", "difference")
_LAST_DAY = 31
# How many times its lower end a range of changes may come to.
_WIDEST_RANGE = 5


def is_linked(item: Item, measure: Measure) -> bool:
    return item.role not in ("unknown", "name", "break", "joiner") or item.text in measure.links


def linked(items: list[Item], measure: Measure) -> list[Item]:
    return list(takewhile(lambda item: is_linked(item, measure), items))


def after_name(items: list[Item], measure: Measure) -> Choice | None:
    """The first amount that is a value or, failing that, the first that is flagged."""
    flagged = None
    for choice in _choices(items, measure):
        if choice.flag in (None, "out_of_range"):
            return choice
        flagged = flagged or choice
    return flagged or _by_denominator(items, measure) or _as_predicate(items, measure)


def before_name(items: list[Item], measure: Measure) -> Choice | None:
    """As in "50 mg of riluzole" and "scored 38 on the ALSFRS-R". What stands before the amount must not be its name."""
    leads = len(list(takewhile(lambda item: item.role == "lead", reversed(items))))
    amount, previous = item_at(items, len(items) - leads - 1), item_at(items, len(items) - leads - 2)
    is_free = previous.role in ("joiner", "verb", "end", "lead") or previous.text == "," or previous.unit == "count"
    return convert(amount, measure) if amount.role == "amount" and is_free and (leads or amount.unit) else None


def _choices(items: list[Item], measure: Measure) -> Iterator[Choice]:
    marker = header_unit = None
    index = -1
    while (index := index + 1) < len(items):
        item = items[index]
        if not (is_linked(item, measure) or _is_value_line(items, index)):
            return
        if item.role in _MARKERS:
            marker = marker if marker in _LIMITS else item.role
        elif item.role == "unit":
            header_unit = item.unit
        elif item.text in ",(;" or item.role == "date" or (item.role in ("target", "arrow") and marker not in _LIMITS):
            marker = None
        elif item.role == "amount":
            last = index + 2 if _opens_range(items, index, marker) else index
            if choice := _judge(items, index, last, marker, header_unit, measure):
                yield choice
            index, marker = last, None


def _opens_range(items: list[Item], index: int, marker: str | None) -> bool:
    """Neither "from 42 to 38" nor "down 3 to 35" is one, but "down 3 to 4 points" is."""
    first, joint, second = (item_at(items, index + step) for step in range(3))
    if marker == "origin" or (marker in _CHANGES and second.number > _WIDEST_RANGE * first.number):
        return False
    is_even_dash = joint.role == "dash" and (first.end == joint.start) == (joint.end == second.start)
    return (is_even_dash or joint.role == "target") and second.role == "amount" and first.unit in (None, second.unit)


def _judge(
    items: list[Item], index: int, last: int, marker: str | None, header_unit: str | None, measure: Measure
) -> Choice | None:
    amount, previous = items[index]._replace(unit=items[last].unit), item_at(items, index - 1)
    if marker in (*_CHANGES, "origin") or (marker == "reference" and "%" not in (amount.unit, header_unit)):
        return None
    if _is_something_else(items, index, last, measure) or not (choice := convert(amount, measure, header_unit)):
        return None
    # 10-20 mg is a range, and 20-10 mg a combination of two drugs.
    is_combination = measure.kind == "dose" and items[last].number < amount.number and items[index + 1].role == "dash"
    if marker in _LIMITS or (last > index and not is_combination):
        return Choice(previous if previous.role in _LIMITS else amount, items[last], flag="inexact")
    return choice._replace(last=items[last])


def _is_something_else(items: list[Item], index: int, last: int, measure: Measure) -> bool:
    """Whether the amount's own neighbours show it to be a date, a count, a rate, a change or another name's value."""
    previous, following, next_but_one = item_at(items, index - 1), item_at(items, last + 1), item_at(items, last + 2)
    is_bare = items[last].unit is None
    if is_bare and previous.role == "lead" and (items[index].denominator or 0) not in (0, measure.maximum):
        return True
    if is_bare and previous.role == "counted":  # visit 3, week 12
        return True
    if following.role in ("arrow", "difference", "comparison"):
        return True
    if measure.kind == "dose" and is_bare and (next_but_one if following.text == "x" else following).role == "amount":
        return True
    if measure.kind != "dose" and following.role == "per" and next_but_one.role == "counted":
        return True
    if previous.text == ";" and item_at(items, index - 2).role != "amount":
        return True
    owner = next_but_one if following.role == "lead" else following
    is_owned = owner.role == "name" or (owner.role == "unknown" and not is_linked(owner, measure))
    return is_owned and (previous.text in (",", ";") or (previous.role == "verb" and measure.kind == "dose"))


def _is_value_line(items: list[Item], index: int) -> bool:
    """A value may stand alone on the line below its name. The 1 of "1. Speech" does not."""
    previous, amount, following = (item_at(items, index + step) for step in (-1, 1, 2))
    is_whole = bool(amount.unit or amount.denominator) or following.text in ("\n", "")
    return items[index].text == "\n" and previous.text in (":", "") and amount.role == "amount" and is_whole


def _by_denominator(items: list[Item], measure: Measure) -> Choice | None:
    """A denominator such as /48 says what a score is, whatever words stand before it. /4 may be part of a date."""
    for index, item in enumerate(takewhile(lambda item: item.role != "break", items)):
        if measure.kind == "score" and measure.maximum > _LAST_DAY and item.denominator == measure.maximum:
            return None if item_at(items, index - 1).role in _MARKERS else convert(item, measure)
    return None


def _as_predicate(items: list[Item], measure: Measure) -> Choice | None:
    """As in "FVC with a poor seal was 55%": the amount has the right unit, and no other subject can own its verb."""
    copulas = 0
    for index, item in enumerate(items):
        copulas += item.role == "copula"
        if item.role == "amount":
            is_stated = item_at(items, index - 1).role in ("copula", "target") and item.unit and measure.kind != "dose"
            return next(_choices(items[index:], measure), None) if is_stated else None
        is_other_subject = item.role == "unknown" and not (item.text.isalpha() and item.is_lower_case)
        if is_other_subject or copulas > 1 or item.role in ("break", "joiner", *_LIMITS) or item.text in ",;:":
            return None
    return None
