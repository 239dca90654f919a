"""Split the text around a mention into dates, amounts and words."""

import json
from collections.abc import Iterable
from typing import Any, NamedTuple

import regex

from es_psych_concepts.core.dates import DatesInText, Order
from es_psych_concepts.core.paths import ASSETS

from .measures import known_units, unit_named

_NUMBER = r"(?:\d+(?:[.,]\d+)*|\.\d+)"
# A smaller number in words, with no unit, more often counts something than measures it.
_LEAST_BARE_NUMBER = 13


class Item(NamedTuple):
    """`role` is "date", "amount", "unit", one of the lists under "roles" in the language's file, or "unknown"."""

    role: str
    text: str
    start: int
    end: int
    number: float = 0
    # The + or - after a muscle grade.
    step: int = 0
    denominator: float | None = None
    unit: str | None = None
    # None for a time, and "" for a date that no calendar has.
    iso: str | None = None
    is_lower_case: bool = True


def item_at(items: list[Item], index: int) -> Item:
    return items[index] if 0 <= index < len(items) else Item("end", "", 0, 0)


class Scanner:
    def __init__(self, language: str, further_units: Iterable[str], day_first: bool | None) -> None:
        data = json.loads((ASSETS / "values" / f"{language}.json").read_text(encoding="utf-8"))
        self.dates = DatesInText(language, day_first)
        self._thousands: str = data["thousands"]
        self._counts = _spelled_numbers(data)
        self._roles = {word.replace("_", " "): role for role, words in data["roles"].items() for word in words.split()}
        self._roles["\n"] = "break"
        self._counted = {word: kind for kind, words in data["counted"].items() for word in words.split()}
        self._roles |= {word: "lead" if kind == "tablet" else "counted" for word, kind in self._counted.items()}
        units = _any_of([*known_units(), *further_units])
        counted = rf"{units}|{_any_of(self._counted)}"
        spelled = _any_of(self._counts)
        self._item = regex.compile(
            rf"(?P<date>{self.dates.pattern}(?!\d|[.,]\d| ?{units}))"
            rf"|(?:(?P<number>(?:(?<![\w%)])[-+])?{_NUMBER})(?P<step>[+-](?![\w>]))?"
            rf"(?:(?: ?/ ?| (?:{data['out_of']}) )(?P<denominator>{_NUMBER})(?![-/]\d))?"
            rf"|(?<!(?:{data['longer_number']}) )(?P<count>{spelled})(?! (?:{data['longer_number']})\b)"
            rf"(?: (?:{data['out_of']}) (?P<denominator>{spelled}))?)"
            rf"(?:[ -]?(?P<unit>{counted})|(?P<glued>(?!x\d)\p{{L}}+))?"
            rf"|(?P<phrase>{_any_of(word for word in self._roles if not word.isalpha() and len(word) > 1)})"
            rf"|(?P<unit>{units})|\p{{L}}[\p{{L}}\d]*|[^ ]",
            regex.IGNORECASE,
        )

    def scan(self, text: str, start: int, end: int, order: Order) -> list[Item]:
        items: list[Item] = []
        for match in self._item.finditer(text, start, max(start, end)):
            item = self._read(match, order)
            if whole := items and _with_part(items[-1], item):
                items[-1] = whole
            else:
                items.append(item)
        return items

    def _read(self, match: "regex.Match[str]", order: Order) -> Item:
        word = match[0].lower()
        item = Item(self._roles.get(word, "unknown"), word, match.start(), match.end(), is_lower_case=word == match[0])
        if match["date"]:
            return item._replace(role="date", iso=self.dates.iso(match, order))
        unit = (match["unit"] or match["glued"] or "").lower()
        item = item._replace(unit=unit_named(self._counted.get(unit, unit)).symbol or None)
        if match["count"]:
            number, out_of = (self._counts.get((match[name] or "").lower()) for name in ("count", "denominator"))
            is_count = not out_of and (number or 0) < _LEAST_BARE_NUMBER
            item = item._replace(unit=item.unit or ("count" if is_count else None))
            return item._replace(role="amount", number=float(number or 0), denominator=out_of)
        if not match["number"]:
            return item._replace(role="unit") if unit else item
        return item._replace(
            role="amount",
            number=self._number(match["number"]),
            step={"+": 1, "-": -1}.get(match["step"], 0),
            denominator=self._number(match["denominator"]) if match["denominator"] else None,
        )

    def _number(self, text: str) -> float:
        """Either mark is a decimal point, unless it is the language's own for thousands and parts groups of three."""
        if regex.fullmatch(rf"-?[1-9]\d{{0,2}}(?:\{self._thousands}\d{{3}})+(?:[.,]\d\d?)?", text):
            text = text.replace(self._thousands, "")
        return float(text.replace(",", ".")) if text.count(",") + text.count(".") < 2 else float("nan")


def _spelled_numbers(data: dict[str, Any]) -> dict[str, float]:
    numbers = {word: number for number, word in enumerate(data["numbers"].split())}
    ones = [(word, number) for word, number in numbers.items() if 0 < number < 10]
    for tens, ten in enumerate(data["tens"].split(), 2):
        numbers[ten] = 10 * tens
        numbers |= {ten + joint + word: 10 * tens + number for word, number in ones for joint in data["tens_joints"]}
    return {**numbers, **data["fractions"]}


def _with_part(whole: Item, part: Item) -> Item | None:
    """11 stone 4 and 154 lb 8 oz are one amount each."""
    if whole.role != "amount" or part.role != "amount" or part.denominator:
        return None
    unit = unit_named(whole.unit or "")
    if not unit.part or part.unit not in (None, unit.part):
        return None
    share = part.number * unit_named(unit.part).factor / unit.factor
    return whole._replace(number=whole.number + share, end=part.end) if 0 <= share < 1 else None


def _any_of(words: Iterable[str]) -> str:
    """The longest of the words that stands here, and is not the start of a longer one."""
    options = (
        regex.escape(word, literal_spaces=True) for word in sorted(set(words), key=lambda word: (-len(word), word))
    )
    return rf"(?:(?:{'|'.join(options)})(?!(?<=\p{{L}})\p{{L}}))"
