"""Spell a vocabulary's phrases out as plain words that they match."""

import random
from collections.abc import Iterable
from functools import cache

from es_psych_concepts.matching.inflection import forms
from es_psych_concepts.matching.notation import (
    CASED,
    EXACT,
    INFLECTED,
    NUMBER,
    PREFIX,
    VERB,
    YEAR,
    Choice,
    Element,
    Notation,
    Repeat,
    Sequence,
    Word,
)
from es_psych_concepts.vocabulary import Phrase, Vocabulary

MAX_WORDS = 8
_DRAWS_PER_OPTION = 6
_MAX_OPTIONS = 12
_REPEAT_CHANCE = 0.25
_STAND_INS = {NUMBER: ["2", "10"], YEAR: ["2015"]}


class _Unspellable(Exception):
    """A wildcard, for which no word is known."""


class Wordings:
    """`known` are real words. The grammar's tables also yield forms that are none, so only known ones are drawn."""

    def __init__(self, vocabulary: Vocabulary, known: Iterable[str] = (), seed: int = 0) -> None:
        self._notation = Notation(vocabulary)
        self._grammar = vocabulary.grammar
        self._known = set(known)
        self._random = random.Random(seed)
        self._spellings = cache(self._spellings_of)

    def of(self, phrase: Phrase) -> list[str]:
        """Some wordings of the phrase, shortest first. A line of many terms gives more than a line of one."""
        elements = self._notation.parse(phrase.text).elements
        found = []
        for _ in range(_DRAWS_PER_OPTION * min(_MAX_OPTIONS, 1 + phrase.text.count("|"))):
            try:
                words = self._spell(elements)
            except _Unspellable:
                continue
            if len(words) <= MAX_WORDS:
                found.append(" ".join(words))
        return sorted(dict.fromkeys(found), key=lambda text: text.count(" "))

    def _spell(self, elements: Sequence) -> list[str]:
        return [word for element in elements for word in self._spell_one(element)]

    def _spell_one(self, element: Element) -> list[str]:
        if isinstance(element, Word):
            if not (options := [spellings for key in element.keys if (spellings := self._spellings(key))]):
                raise _Unspellable
            return [self._random.choice(self._random.choice(options))]
        if isinstance(element, Repeat):
            try:
                return self._spell_one(element.element) if self._random.random() < _REPEAT_CHANCE else []
            except _Unspellable:
                return []
        return self._spell(self._random.choice(element.options)) if isinstance(element, Choice) else []

    def _spellings_of(self, key: str) -> list[str]:
        kind, word = key[0], key[1:]
        if kind in (INFLECTED, VERB, EXACT, CASED):
            return [word, *sorted(self._known.intersection(forms(key, self._grammar)) - {word})]
        if kind == PREFIX:
            return sorted(each for each in self._known if each.startswith(word))
        return _STAND_INS.get(key, [])
