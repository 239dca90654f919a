"""Choose which of the amounts near a measure's name is its value.

Only words that the language lists may stand between the two, so the number of an unknown neighbour is never taken.
"""

from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from .measures import Measure
from .scanner import Item

GRADE_STEP = 0.33
_NOTHING = Item("end", "", 0, 0)
# Roles that say what the next amount is, and so that it is not the value.
_MARKERS = ("limit", "change", "origin", "reference")


class Choice(NamedTuple):
    first: Item
    last: Item
    number: float | None = None
    flag: str | None = None


def item_at(items: list[Item], index: int) -> Item:
    return items[index] if 0 <= index < len(items) else _NOTHING


def is_linked(item: Item, measure: Measure) -> bool:
    return item.role not in ("unknown", "name", "break", "giver") or item.text in measure.links and item.role != "name"


def linked(items: list[Item], measure: Measure) -> list[Item]:
    return list(takewhile(lambda item: is_linked(item, measure), items))


def after_name(items: list[Item], measure: Measure) -> Choice | None:
    """The first amount that is a value or, failing that, the first that is flagged."""
    flagged = None
    for choice in _choices(items, measure):
        if choice.flag in (None, "out_of_range"):
            return choice
        flagged = flagged or choice
    return flagged or _out_of_maximum(items, measure)


def before_name(items: list[Item], measure: Measure) -> Choice | None:
    """As in "50 mg of riluzole" and "scored 38 on the ALSFRS-R". What stands before the amount must not be its name."""
    leads = len(list(takewhile(lambda item: item.role == "lead", reversed(items))))
    amount, previous = item_at(items, len(items) - leads - 1), item_at(items, len(items) - leads - 2)
    is_free = previous.role in ("giver", "break") or leads and previous.role in ("end", "lead") or previous.text == ","
    if amount.role == "amount" and (is_free or previous.role == "end" and amount.unit):
        return convert(amount, measure)
    return None


def convert(amount: Item, measure: Measure, header_unit: str | None = None) -> Choice | None:
    """The amount in the measure's unit, or None if it is an amount of something else."""
    unit = amount.unit or header_unit
    if unit is not None and unit not in measure.factors:
        return None
    choice = Choice(amount, amount)
    if unit is None and measure.needs_unit:
        return choice._replace(flag="no_unit")
    if amount.denominator is not None and not _fits_denominator(amount, measure):
        return choice._replace(flag="other_scale")
    number = abs(amount.number) if measure.kind == "magnitude" else amount.number
    if amount.step and measure.kind == "grade":
        number += amount.step * GRADE_STEP
    elif amount.step > 0:
        return choice._replace(flag="inexact")
    return with_number(choice, number * measure.factors.get(unit or "", 1), measure)


def with_number(choice: Choice, number: float, measure: Measure) -> Choice:
    if measure.minimum <= number <= measure.maximum:
        return choice._replace(number=round(number, measure.decimals), flag=None)
    return choice._replace(number=None, flag="out_of_range")


def _fits_denominator(amount: Item, measure: Measure) -> bool:
    if measure.kind == "dose":  # 20/10 mg is a combination of two drugs
        return amount.unit is not None and amount.number > (amount.denominator or 0)
    return measure.kind in ("score", "grade") and measure.maximum in (amount.denominator, float("inf"))


def _choices(items: list[Item], measure: Measure) -> Iterator[Choice]:
    marker = header_unit = None
    index = -1
    while (index := index + 1) < len(items):
        item = items[index]
        if not (is_linked(item, measure) or _is_value_line(items, index)):
            return
        if item.role in _MARKERS:
            marker = marker if marker == "limit" else item.role
        elif item.role == "unit":
            header_unit = item.unit
        elif item.text in ",(;" or item.role == "date" or item.role in ("target", "arrow") and marker != "limit":
            marker = None
        elif item.role == "amount":
            is_pair = item_at(items, index + 1).role in ("dash", "target") and marker != "origin"
            last = index + 2 if is_pair and _ends_range(items, index) else index
            if choice := _judge(items, index, last, marker, header_unit, measure):
                yield choice
            index, marker = last, None


def _ends_range(items: list[Item], index: int) -> bool:
    first, joiner, second = (item_at(items, index + step) for step in range(3))
    is_tight = joiner.role == "target" or (first.end == joiner.start) == (joiner.end == second.start)
    return second.role == "amount" and first.unit in (None, second.unit) and joiner.text != "at" and is_tight


def _judge(
    items: list[Item], index: int, last: int, marker: str | None, header_unit: str | None, measure: Measure
) -> Choice | None:
    amount = items[index]._replace(unit=items[last].unit)
    if marker in ("change", "origin") or marker == "reference" and "%" not in (amount.unit, header_unit):
        return None
    if _is_something_else(items, index, last, measure) or not (choice := convert(amount, measure, header_unit)):
        return None
    is_combination = measure.kind == "dose" and items[last].number < amount.number and items[index + 1].role == "dash"
    if marker == "limit" or last > index and not is_combination:
        return Choice(items[index - 1] if items[index - 1].role == "limit" else amount, items[last], flag="inexact")
    return choice._replace(last=items[last])


def _is_something_else(items: list[Item], index: int, last: int, measure: Measure) -> bool:
    """Whether the amount's own neighbours show it to be a date, a count, a rate, a change or another name's value."""
    amount, previous = items[index], item_at(items, index - 1)
    following, next_but_one = item_at(items, last + 1), item_at(items, last + 2)
    is_bare = amount.unit is None
    if is_bare and amount.denominator and amount.denominator <= 31 and previous.text in ("on", "el"):
        return True
    if following.role in ("arrow", "difference") and next_but_one.role != "origin":
        return True
    if measure.kind == "dose":
        if is_bare and "amount" in (following.role, next_but_one.role if following.text == "x" else ""):
            return True
    elif following.role == "per" and next_but_one.role == "link":
        return True
    owner = next_but_one if following.text in ("of", "de") else following
    return (
        previous.text in (",", ";")
        and previous.role != "end"
        and owner.role != "break"
        and not is_linked(owner, measure)
    )


def _is_value_line(items: list[Item], index: int) -> bool:
    """A value may stand alone on the line below its name. The 1 of "1. Speech" does not."""
    amount = item_at(items, index + 1)
    is_whole = amount.unit or amount.denominator or item_at(items, index + 2).text in ("\n", "")
    return (
        items[index].text == "\n"
        and item_at(items, index - 1).text in (":", "")
        and amount.role == "amount"
        and bool(is_whole)
    )


def _out_of_maximum(items: list[Item], measure: Measure) -> Choice | None:
    """A denominator such as /48 says what a score is, whatever words stand before it. /4 and /10 say too little."""
    for index, item in enumerate(takewhile(lambda item: item.role != "break", items)):
        if measure.kind == "score" and item.denominator == measure.maximum > 31:
            return None if item_at(items, index - 1).role in _MARKERS else convert(item, measure)
    return None
