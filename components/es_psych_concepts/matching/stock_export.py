"""Write phrases as token patterns for the stock EntityRuler and spaCy's Matcher.

A token pattern cannot choose between runs of words, so such a phrase becomes several. To keep them few, an optional
run becomes "any of its words, in any order", which matches a little more than the phrase does.
"""

import re
from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import Any, NamedTuple

from es_psych_concepts.core.folding import fold
from es_psych_concepts.vocabulary import Vocabulary

from .inflection import forms
from .notation import (
    ANY,
    CASED,
    EXACT,
    FILLER,
    INFLECTED,
    NUMBER,
    PREFIX,
    SUFFIX,
    VERB,
    YEAR,
    Choice,
    Notation,
    Pattern,
    Repeat,
    Sequence,
    Word,
)
from .stock_import import NO_MENTION

Token = dict[str, Any]
# spaCy's Matcher takes time exponential in the n of {0,n}, so longer runs are written with *.
_MOST_COUNTED = 3
_ACCENTED = {"a": "[aá]", "e": "[eé]", "i": "[ií]", "o": "[oó]", "u": "[uúü]", "n": "[nñ]"}


class _Slot(NamedTuple):
    """One word that has any of the keys or, if `optional_up_to` is set, from none to that many."""

    keys: frozenset[str]
    optional_up_to: int = 0


_Run = tuple[_Slot, ...]


def export_phrases(vocabulary: Vocabulary) -> Iterator[dict[str, Any]]:
    """The stock ruler ignores the keys other than label, pattern and id; ours reads them back."""
    notation, exporter = Notation(vocabulary), Exporter(vocabulary)
    for phrase in vocabulary.phrases:
        pattern = notation.parse(phrase.text)
        entry: dict[str, Any] = {"label": phrase.concept, "id": phrase.id}
        if phrase.excludes:
            entry |= {"label": NO_MENTION, "excludes": phrase.concept}
        entry |= {anchor: True for anchor in ("opens_clause", "closes_clause") if getattr(pattern, anchor)}
        yield from (entry | variant for variant in exporter.variants(pattern))


class Exporter:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._grammar = vocabulary.grammar
        self._token = cache(self._make_token)

    def variants(self, pattern: Pattern) -> Iterator[dict[str, Any]]:
        """Each token `pattern`, with the range of its tokens that is the `mention`, and the limit of each `*`."""
        for before, core, after in product(*map(_runs, pattern.parts)):
            slots = (*before, *core, *after)
            variant: dict[str, Any] = {"pattern": list(map(self._token, slots))}
            if before or after:
                variant["mention"] = [len(before), len(before) + len(core)]
            if limits := [slot.optional_up_to for slot in slots if slot.optional_up_to > _MOST_COUNTED]:
                variant["at_most"] = limits
            yield variant

    def _make_token(self, slot: _Slot) -> Token:
        most = slot.optional_up_to
        operator = "*" if most > _MOST_COUNTED else "?" if most == 1 else f"{{0,{most}}}"
        return self._test(slot.keys) | ({"OP": operator} if most else {})

    def _test(self, keys: frozenset[str]) -> Token:
        if ANY in keys:
            return {"TEXT": {"REGEX": r"^[^.!?\r\n]"}}
        spelled = {form for key in keys if key[0] in (INFLECTED, EXACT, VERB) for form in forms(key, self._grammar)}
        words = sorted(spelled.union(map(fold, spelled)))
        others = [self._expression(key) for key in sorted(keys) if key[0] not in (INFLECTED, EXACT, VERB)]
        if not others:
            return {"LOWER": words[0] if len(words) == 1 else {"IN": words}}
        listed = [f"(?i:{'|'.join(map(re.escape, words))})"] if words else []
        return {"TEXT": {"REGEX": f"^(?:{'|'.join(listed + others)})$"}}

    def _expression(self, key: str) -> str:
        letters = "".join(_ACCENTED.get(letter, letter) for letter in fold(key[1:]))
        stops = "|".join(self._grammar.gap_stops)
        by_key = {NUMBER: r"\d.*", YEAR: r"(?:19|20)\d\d", FILLER: rf"(?!(?i:{stops})$)\w.*"}
        by_kind = {CASED: re.escape(key[1:]), PREFIX: f"(?i:{letters}).*", SUFFIX: f".*(?i:{letters})"}
        return by_key.get(key) or by_kind[key[0]]


def _runs(elements: Sequence) -> list[_Run]:
    return [sum(pieces, ()) for pieces in product(*map(_alternatives, elements))]


def _alternatives(element: Any) -> list[_Run]:
    if isinstance(element, Word):
        return [(_Slot(frozenset(element.keys)),)]
    if isinstance(element, Repeat):
        keys, longest = _loosened(element.element)
        return [(_Slot(keys, longest * element.most),)]
    return _merged([run for option in element.options for run in _runs(option)])


def _loosened(element: Any) -> tuple[frozenset[str], int]:
    """Every key in the element, and the most words that it can match."""
    if not isinstance(element, Choice):
        return frozenset(element.keys), 1
    options = [[_loosened(each) for each in option] for option in element.options]
    keys = frozenset(key for option in options for each, _ in option for key in each)
    return keys, max(sum(length for _, length in option) for option in options)


def _merged(runs: list[_Run]) -> list[_Run]:
    """Runs that differ in one word become one."""
    for position in range(max(map(len, runs))):
        groups: dict[tuple[Any, ...], _Run] = {}
        for run in runs:
            if position >= len(run) or run[position].optional_up_to:
                groups[run] = run
                continue
            rest = run[:position], run[position + 1 :]
            keys = run[position].keys | groups.get(rest, run)[position].keys
            groups[rest] = (*rest[0], _Slot(keys), *rest[1])
        runs = list(groups.values())
    return runs
