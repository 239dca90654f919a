"""Pick out the sentences in which some patterns may match, so that an automaton need not read the others."""

from bisect import bisect_right
from collections.abc import Iterable
from math import inf

from es_psych_concepts.core.folding import Cache, fold, where
from es_psych_concepts.vocabulary import Vocabulary

from .inflection import forms
from .notation import CASED, EXACT, INFLECTED, PREFIX, SUFFIX, VERB, YEAR, Choice, Element, Pattern, Sequence, Word
from .spelling import Speller
from .words import Words

# Keys of which every match has one, after a guess at how often notes have them.
_Cover = tuple[float, frozenset[str]]
_ANYTHING: _Cover = inf, frozenset()
_SPELLED = (INFLECTED, EXACT, CASED, VERB)
# A year or an abbreviation in capitals is as rare as a word of so many letters.
_RARE = 8


class Triggers:
    """A trigger is a word without which a pattern cannot match. Of each pattern, the longest such words are taken."""

    def __init__(self, vocabulary: Vocabulary, patterns: Iterable[Pattern], correct_spelling: bool = False) -> None:
        self._covers: dict[Element, _Cover] = {}
        covers = [self._cover(pattern.elements) for pattern in patterns]
        self._needs_none = _ANYTHING in covers
        keys = {key for _, each in covers for key in each}
        spelled = {key: forms(key, vocabulary.grammar) for key in keys if key[0] in _SPELLED}
        self._words = {fold(form) for each in spelled.values() for form in each}
        self._prefixes, self._suffixes = (tuple(fold(k[1:]) for k in keys if k[0] == kind) for kind in (PREFIX, SUFFIX))
        self._has_years = YEAR in keys
        self._speller = Speller(vocabulary, self._words) if correct_spelling else None
        self._is_trigger = Cache(self._test)

    def positions(self, words: Words) -> list[int]:
        if self._needs_none:
            return list(range(len(words)))
        return list(where(map(self._is_trigger.__getitem__, words.folded)))

    def _test(self, word: str) -> bool:
        if word in self._words or word.startswith(self._prefixes) or word.endswith(self._suffixes):
            return True
        if self._speller and self._speller.may_be_term(word):
            return self._speller.correct(word) is not None
        return self._has_years and len(word) == 4 and word.isdecimal()

    def _cover(self, elements: Sequence) -> _Cover:
        return min(map(self._cover_of, elements), key=lambda cover: cover[0], default=_ANYTHING)

    def _cover_of(self, element: Element) -> _Cover:
        if element not in self._covers:
            options = [_ANYTHING]
            if isinstance(element, Word):
                options = [(_commonness(key), frozenset([key])) for key in element.keys]
            elif isinstance(element, Choice):
                options = list(map(self._cover, element.options))
            total = sum(commonness for commonness, _ in options)
            keys = frozenset[str]().union(*(each for _, each in options))
            self._covers[element] = _ANYTHING if total == inf else (total, keys)
        return self._covers[element]


def sentences_at(positions: Iterable[int], sentences: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Those that hold one of the positions, in order."""
    return [sentences[number - 1] for number in sorted({bisect_right(sentences, (at, inf)) for at in positions})]


def _commonness(key: str) -> float:
    if key == YEAR or key[0] == CASED and key.isupper():
        return _RARE**-4
    return len(key[1:]) ** -4 if key[0] in (*_SPELLED, PREFIX, SUFFIX) else inf
