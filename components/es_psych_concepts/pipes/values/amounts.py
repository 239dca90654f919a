"""From an amount as it is written to a number in its measure's unit and range."""

import math
from typing import NamedTuple

from .measures import Measure
from .scanner import Item

GRADE_STEP = 0.33


class Choice(NamedTuple):
    """The items that give a value, with that value or the reason why there is none."""

    first: Item
    last: Item
    number: float | None = None
    flag: str | None = None


def convert(amount: Item, measure: Measure, header_unit: str | None = None) -> Choice | None:
    """None if it is an amount of something else."""
    unit = amount.unit or header_unit
    is_other = amount.number < measure.bare_minimum if unit is None else unit not in measure.factors
    if is_other:
        return None
    choice = Choice(amount, amount)
    if unit is None and measure.needs_unit:
        return choice._replace(flag="no_unit")
    if amount.denominator is not None and not _fits_denominator(amount, measure):
        return choice._replace(flag="other_scale")
    number = abs(amount.number) if measure.kind == "magnitude" else amount.number
    if measure.kind == "grade":
        number += amount.step * GRADE_STEP
    elif amount.step > 0:
        return choice._replace(flag="inexact")
    return with_number(choice, number * measure.factors.get(unit or "", 1), measure)


def with_number(choice: Choice, number: float, measure: Measure) -> Choice:
    if math.isfinite(number) and measure.minimum <= number <= measure.maximum:
        return choice._replace(number=round(number, measure.decimals), flag=None)
    return choice._replace(number=None, flag="out_of_range")


def _fits_denominator(amount: Item, measure: Measure) -> bool:
    if measure.kind == "dose":  # 20/10 mg is a combination of two drugs
        return amount.unit is not None and amount.number > (amount.denominator or 0)
    return measure.kind in ("score", "grade") and measure.maximum in (amount.denominator, math.inf)
