"""From the strength that follows a drug's name to the amount that is taken each time."""

from .amounts import Choice, convert, with_number
from .choice import after_name, linked
from .measures import Measure, unit_named
from .scanner import Item, item_at

# More tablets than this are a supply, not a dose.
_MOST_TABLETS = 8


def per_administration(choice: Choice, items: list[Item], measure: Measure) -> Choice:
    if choice.number is None:
        return choice
    before = [item for item in items if item.end <= choice.first.start and item.role != "lead" and item.text != "x"]
    rest = linked([item for item in items if item.start >= choice.last.end], measure)
    for index, item in enumerate(rest):
        if item.role == "change" and (later := after_name(rest[index:], measure)) and later.number is not None:
            return later
    if item_at(rest, 0).role == "per" and _litres(item_at(rest, 1)):
        return _of_liquid(choice, choice.number, rest, measure)
    count = item_at(before, len(before) - 1)
    if count.role == "amount" and count.unit in (None, "count", "tablet") and _count(count) <= _MOST_TABLETS:
        return with_number(choice._replace(first=count), choice.number * _count(count), measure)
    return _of_tablets(choice, choice.number, rest, measure)


def tablets_of(before_name: list[Item]) -> list[Item]:
    """The count in "half a tablet of baclofen 10 mg", if there is one."""
    count, lead = (item_at(before_name, len(before_name) - back) for back in (2, 1))
    return [count] if count.unit == "tablet" and lead.role == "lead" else []


def _of_tablets(choice: Choice, strength: float, rest: list[Item], measure: Measure) -> Choice:
    """In "10 mg, take 2 tablets" the dose is 20 mg. "20 mg = 2 tablets" and "20 mg (2 tablets)" state it already."""
    for index, count in enumerate(rest):
        if count.role == "amount" and count.unit == "tablet" and _count(count) <= _MOST_TABLETS:
            earlier, joint = item_at(rest, index - 2), item_at(rest, index - 1)
            if joint.text in ("=", "("):
                return (convert(earlier, measure) if earlier.role == "amount" else None) or choice
            if joint.role == "dash" and earlier.role == "amount" and not earlier.unit:
                return Choice(choice.first, count, flag="inexact")
            return with_number(choice._replace(last=count), strength * _count(count), measure)
    return choice


def _of_liquid(choice: Choice, strength: float, rest: list[Item], measure: Measure) -> Choice:
    """In "50 mg/10 mL, take 5 mL" the dose is 25 mg."""
    for item in rest[2:]:
        if item.role == "amount" and _litres(item):
            return with_number(choice._replace(last=item), strength * _litres(item) / _litres(rest[1]), measure)
        if item.role == "amount" and item.unit and (stated := convert(item, measure)):
            return stated
    return choice._replace(last=rest[1]) if rest[1].role == "amount" else Choice(choice.first, rest[1], flag="inexact")


def _litres(item: Item) -> float:
    unit = unit_named(item.unit or "")
    return unit.factor * (item.number if item.role == "amount" else 1) if unit.base == "L" else 0


def _count(item: Item) -> float:
    return item.number / (item.denominator or 1)
