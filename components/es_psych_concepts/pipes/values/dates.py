"""The date that is a mention's value, and the date on which a value was measured."""

from es_psych_concepts.core.dates import NO_YEAR

from .amounts import Choice
from .scanner import Item, item_at


def first_date(items: list[Item]) -> Choice | None:
    for item in items:
        if item.iso is not None and NO_YEAR not in item.iso:
            return Choice(item, item, flag=None if item.iso else "out_of_range")
    return None


def date_after(items: list[Item], unit: str | None) -> str | None:
    """As in "38/48 on 3/4/2021", but not "38, down from 3/4/2021" or "38 3/4/2021: 41"."""
    for index, item in enumerate(items):
        if item.role == "date":
            return None if item_at(items, index + 1).text == ":" else _stated(items, index)
        if item.text in ",;|" or item.role in ("change", "origin", "limit", "comparison", "now"):
            return None
        if item.role == "amount" and (item.unit in (None, unit) or item_at(items, index - 1).role == "copula"):
            return None
    return None


def date_before(items: list[Item], name: tuple[int, int]) -> str | None:
    """A date between the name and the value, or one that heads the value or its sentence."""
    for index in reversed(range(len(items))):
        if items[index].role == "date":
            heads = ":" in (item_at(items, index + 1).text, item_at(items, index + 2).text)
            up_to_name = [item for item in items[index + 1 :] if item.start < name[0]]
            adjoins = items[index].start < name[0] and all(
                _is_filler(item) and item.text not in ",;" for item in up_to_name
            )
            opens = all(map(_is_filler, items[:index]))
            is_between = items[index].start >= name[1] and all(item.role != "origin" for item in items[:index])
            return _stated(items, index) if heads or adjoins or opens or is_between else None
    return None


def _stated(items: list[Item], index: int) -> str | None:
    """A month on its own is a date in "in May" and "(May)", but not in "may need"."""
    is_verb = items[index].text.isalpha() and item_at(items, index + 1).role in ("end", "unknown", "origin")
    is_led = item_at(items, index - 1).role in ("lead", "earlier")
    return None if is_verb and not is_led else items[index].iso or None


def _is_filler(item: Item) -> bool:
    return item.role in ("lead", "link", "now", "earlier", "counted")
