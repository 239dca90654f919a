"""The date that is a mention's value, and the date on which a value was measured."""

from .amounts import Choice
from .scanner import Item, item_at


def first_date(items: list[Item]) -> Choice | None:
    for item in items:
        if item.iso is not None:
            return Choice(item, item, flag=None if item.iso else "out_of_range")
    return None


def date_after(items: list[Item]) -> str | None:
    """As in "38/48 on 3/4/2021", but not "38, down from 3/4/2021" or "38 3/4/2021: 41"."""
    for index, item in enumerate(items):
        if item.role == "date":
            return None if item_at(items, index + 1).text == ":" else item.iso or None
        if item.text in ",;|" or item.role in ("change", "origin", "limit", "comparison"):
            return None
        if item.role == "amount" and (not item.unit or item_at(items, index - 1).role == "copula"):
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
            return (items[index].iso or None) if heads or adjoins or opens or is_between else None
    return None


def _is_filler(item: Item) -> bool:
    return item.role in ("lead", "link", "counted")
