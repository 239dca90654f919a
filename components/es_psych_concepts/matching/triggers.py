"""Pick out the sentences in which some patterns may match, so that an automaton need not read the others."""

from bisect import bisect_right
from collections.abc import Callable, Iterable
from math import inf
from typing import NamedTuple

from es_psych_concepts.core.folding import Cache, fold, where
from es_psych_concepts.vocabulary import Vocabulary

from .inflection import forms
from .notation import CASED, EXACT, INFLECTED, PREFIX, SUFFIX, VERB, YEAR, Choice, Element, Pattern, Sequence, Word
from .spelling import Speller
from .words import Words

_SPELLED = (INFLECTED, EXACT, CASED, VERB)
_YEARS = frozenset(map(str, range(1901, 2100)))
# A year is as rare as a word of so many letters.
_RARE = 8


class _Need(NamedTuple):
    """A word with one of the keys and, if there are `partners`, one with those at most `reach` words from it."""

    keys: frozenset[str]
    partners: frozenset[str] = frozenset()
    reach: int = 0


class _Cover(NamedTuple):
    """Every match meets one of the needs, and has at most `width` words."""

    # A guess at how often notes have the keys. It is infinite if any word may do.
    commonness: float
    needs: tuple[_Need, ...]
    width: int


class Triggers:
    """A trigger is a word without which a pattern cannot match. Of each pattern, the two longest such words count."""

    def __init__(self, vocabulary: Vocabulary, patterns: Iterable[Pattern], correct_spelling: bool = False) -> None:
        self._grammar, self._covers = vocabulary.grammar, dict[Element, _Cover]()
        covers = [self._cover(pattern.elements) for pattern in patterns]
        self._needs_none = any(cover.commonness == inf for cover in covers)
        needs = {need for cover in covers for need in cover.needs}
        keys = {key for need in needs for key in need.keys}
        self._prefixes, self._suffixes = (tuple(fold(k[1:]) for k in keys if k[0] == kind) for kind in (PREFIX, SUFFIX))
        self._forms = Cache(self._spell)
        alone = {word for need in needs if not need.partners for word in self._forms[need.keys]}
        self._partners: dict[str, tuple[frozenset[str], int]] = {}
        for need in (need for need in needs if need.partners):
            for word in self._forms[need.keys] - alone:
                partners, reach = self._partners.get(word, (frozenset(), 0))
                self._partners[word] = partners | self._forms[need.partners], max(reach, need.reach)
        self._words, self._known = alone.union(self._partners), frozenset[str]().union(*self._forms.values())
        self._speller = Speller(vocabulary, self._known) if correct_spelling else None
        is_plain = not (self._prefixes or self._suffixes or correct_spelling)
        self._is_trigger: Callable[[str], bool] = (
            self._words.__contains__ if is_plain else Cache(self._test).__getitem__
        )

    def positions(self, words: Words) -> list[int]:
        folded, found = words.folded, []
        if self._needs_none:
            return list(range(len(folded)))
        for at in where(map(self._is_trigger, folded)):
            if folded[at] in self._partners:
                partners, reach = self._partners[folded[at]]
                if partners.isdisjoint(folded[max(0, at - reach) : at] + folded[at + 1 : at + reach + 1]):
                    continue
            found.append(at)
        return found

    def _spell(self, keys: frozenset[str]) -> frozenset[str]:
        spelled = (form for key in keys if key[0] in _SPELLED for form in forms(key, self._grammar))
        return frozenset(map(fold, spelled)).union(_YEARS if YEAR in keys else ())

    def _test(self, word: str) -> bool:
        if word in self._words or word.startswith(self._prefixes) or word.endswith(self._suffixes):
            return True
        speller = self._speller
        return bool(speller and speller.may_be_term(word) and word not in self._known and speller.correct(word))

    def _cover(self, elements: Sequence) -> _Cover:
        covers = list(map(self._cover_of, elements))
        ranked = sorted((n for n, each in enumerate(covers) if each.commonness < inf), key=lambda n: covers[n][0])
        width = sum(cover.width for cover in covers)
        if not ranked:
            return _Cover(inf, (), width)
        commonness, needs, _ = covers[ranked[0]]
        for other in ranked[1:2]:
            partners = frozenset[str]().union(*(need.keys for need in covers[other].needs))
            reach = sum(cover.width for cover in covers[min(ranked[:2]) : max(ranked[:2]) + 1]) - 1
            if not any(key[0] in (PREFIX, SUFFIX) for key in partners):
                needs = tuple(need if need.partners else _Need(need.keys, partners, reach) for need in needs)
        return _Cover(commonness, needs, width)

    def _cover_of(self, element: Element) -> _Cover:
        if element not in self._covers:
            cover = _Cover(inf, (), 0)
            if isinstance(element, Word):
                cover = _Cover(sum(map(_commonness, element.keys)), (_Need(element.key_set),), 1)
            elif isinstance(element, Choice):
                totals, needs, widths = zip(*map(self._cover, element.options), strict=True)
                cover = _Cover(sum(totals), sum(needs, ()), max(widths))
            self._covers[element] = cover if cover.commonness < inf else cover._replace(needs=())
        return self._covers[element]


def sentences_at(positions: Iterable[int], sentences: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Those that hold one of the positions, in order."""
    return [sentences[number - 1] for number in sorted({bisect_right(sentences, (at, inf)) for at in positions})]


def _commonness(key: str) -> float:
    if key == YEAR:
        return _RARE**-4
    return len(key[1:]) ** -4 if key[0] in (*_SPELLED, PREFIX, SUFFIX) else inf
