"""Compile entries of the stock EntityRuler's JSONL for the automaton, where they speak only of a token's text."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.vocabulary import Phrase

from .notation import ANY, CASED, EXACT, MARK, REGEX, Element, Pattern, Sequence, Word, choice, quoted, repeat
from .tokenizer import TOKEN

# The label of an exported look-alike. In the stock ruler it wins by being the longer match.
NO_MENTION = "NO_MENTION"
_COUNT = re.compile(r"\{(?:(?P<least>\d*),)?(?P<most>\d+)\}")
_MOST_REPEATS = 100
_KINDS = {"LOWER": EXACT, "TEXT": CASED, "ORTH": CASED}


@dataclass(frozen=True)
class AddedPhrase(Phrase):
    """Stands for an added entry, whose own id is kept in `text`."""

    @property
    def id(self) -> str:  # type: ignore[override]
        return self.text


def checked(entry: Any) -> dict[str, Any]:
    if not (
        isinstance(entry, Mapping)
        and isinstance(entry.get("label"), str)
        and isinstance(pattern := entry.get("pattern"), str | list)
        and (pattern.strip() if isinstance(pattern, str) else pattern and all(isinstance(t, dict) for t in pattern))
    ):
        raise UserError('An entry needs a "label", and a "pattern" that is a phrase or a list of token patterns.')
    if entry["label"] == NO_MENTION and not entry.get("excludes"):
        raise UserError(f'An entry labelled {NO_MENTION} needs "excludes", the concept whose matches it cancels.')
    return dict(entry)


def added_phrase(entry: Mapping[str, Any]) -> Phrase:
    excludes = entry["label"] == NO_MENTION
    return AddedPhrase(entry["excludes"] if excludes else entry["label"], entry.get("id") or "added", excludes)


def compile_entry(entry: Mapping[str, Any]) -> Pattern | None:
    """None if the entry needs spaCy's Matcher."""
    if isinstance(entry["pattern"], str):
        return Pattern(quoted(entry["pattern"]))
    first, end = entry.get("mention", (None, None))
    elements: list[Element] = []
    limits = list(entry.get("at_most", ()))
    for number, token in enumerate(entry["pattern"]):
        if limits and token.get("OP") == "*":
            token = token | {"OP": f"{{0,{limits.pop(0)}}}"}
        compiled = _token({key.upper(): value for key, value in token.items()})
        if compiled is None:
            return None
        elements += [MARK] * (number == first) + list(compiled) + [MARK] * (number + 1 == end)
    return Pattern(tuple(elements), entry.get("opens_clause", False), entry.get("closes_clause", False))


def _token(token: dict[str, Any]) -> Sequence | None:
    operator = str(token.pop("OP", "{1}"))
    count = _COUNT.fullmatch("{0,1}" if operator == "?" else operator)
    element = _element(token)
    if not count or element is None or int(count["most"]) > _MOST_REPEATS:
        return None
    most = int(count["most"])
    least = most if count["least"] is None else int(count["least"] or 0)
    return (element,) * least + ((repeat(element, most - least),) if most > least else ())


def _element(token: dict[str, Any]) -> Element | None:
    match list(token.items()):
        case []:
            return Word((ANY,))
        case [(attribute, str(text))] if attribute in _KINDS:
            return _one_of(_KINDS[attribute], (text,))
        case [(attribute, {"IN": [_, *_] as texts, **more})] if attribute in _KINDS and not more:
            return _one_of(_KINDS[attribute], tuple(texts))
        case [("TEXT" | "ORTH", {"REGEX": str(expression), **more})] if not more:
            try:
                re.compile(expression)
            except re.error as error:
                raise UserError(f"In the regular expression '{expression[:100]}': {error}.") from None
            return Word((REGEX + expression,))
    return None


@lru_cache(maxsize=20_000)
def _one_of(kind: str, texts: tuple[Any, ...]) -> Element | None:
    """Our tokenizer splits what the stock one keeps whole, so one token of an entry may become several words."""
    if not all(isinstance(text, str) and text.strip() for text in texts):
        return None
    return choice([tuple(Word((kind + word,)) for word in TOKEN.findall(text)) for text in texts])
