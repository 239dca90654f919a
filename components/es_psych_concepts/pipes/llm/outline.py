"""The items of an answer that is written as lines and lists, each with the headings above it."""

import re
from collections.abc import Callable, Iterator
from itertools import zip_longest
from typing import NamedTuple

from .reading import key_of, meaning_of, says_none, statuses_in

_BULLET = re.compile(r"^\s*(\d+[.)]|[-*•#]+)\s+")
_ITEM = re.compile(r"(?:\([^()]*\)|[^,;])+")
_FIELD_EDGE = re.compile(r"[():=,;|]|\s[-–—]\s")
# Headings with # come first, by their number.
_BOLD_LEVEL, _PLAIN_LEVEL = 7, 8


class Item(NamedTuple):
    headings: tuple[str, ...]
    fields: list[str]
    # The first field of its line, if it is not the line's first item.
    follows: str = ""


def items_of(answer: str, is_name: Callable[[str], bool]) -> Iterator[Item]:
    lines = [line for line in answer.splitlines() if key_of(line)]
    above: list[tuple[float, str]] = []
    follows_heading = False
    for raw, following in zip_longest(lines, lines[1:], fillvalue=""):
        line = _BULLET.sub("", raw).strip("* \t")
        title, colon, rest = line.partition(":")
        has_name = any(map(is_name, _FIELD_EDGE.split(title)))
        is_below_name = bool(above) and is_name(above[-1][1])
        if not key_of(rest) and (colon or (not (has_name or is_below_name) and _is_title(raw, line, following))):
            level = _level(raw)
            if follows_heading and above[-1][0] >= level:  # a heading straight below another is part of it
                above[-1] = level - 0.5, above[-1][1]
            above = [*(each for each in above if each[0] < level), (level, title)]
            follows_heading = True
            continue
        follows_heading, headings = False, tuple(heading for _, heading in above)
        if colon and not has_name and not all(map(meaning_of, filter(key_of, _FIELD_EDGE.split(rest)))):
            headings, line = (*headings, title), rest
        items: list[Item] = []
        for item in filter(key_of, _ITEM.findall(line)):
            fields = list(filter(key_of, _FIELD_EDGE.split(item)))
            if items and all(map(meaning_of, fields)):  # "insomnio: presente, familiar"
                items[-1].fields.extend(fields)
            else:
                items.append(Item(headings, fields, items[0].fields[0] if items else ""))
        yield from items


def _is_title(raw: str, line: str, following: str) -> bool:
    """For a line with no colon and no concept."""
    if not following:
        return False
    if _level(raw) < _PLAIN_LEVEL or (_BULLET.match(following) and not _BULLET.match(raw)):
        return True
    return statuses_in(line) is not None and not says_none(line)


def _level(raw: str) -> float:
    text = raw.lstrip()
    if text.startswith("#"):
        return len(text) - len(text.lstrip("#"))
    if text.startswith("**"):
        return _BOLD_LEVEL
    return _PLAIN_LEVEL + len(raw) - len(text) + bool(_BULLET.match(raw))
