"""Pick out the sentences in which some patterns may match, so that an automaton need not read the others."""

from bisect import bisect_right
from collections import abc
from collections.abc import Iterable
from math import inf
from typing import NamedTuple

from es_psych_concepts.core.folding import Cache, fold
from es_psych_concepts.vocabulary import Vocabulary

from .inflection import forms
from .notation import CASED, EXACT, INFLECTED, PREFIX, SUFFIX, VERB, YEAR, Choice, Element, Pattern, Sequence, Word
from .numbering import ByWord
from .spelling import Speller
from .words import Words

_SPELLED = (INFLECTED, EXACT, CASED, VERB)
_YEARS = frozenset(map(str, range(1901, 2100)))
# Years and abbreviations are as rare as a word of so many letters.
_SHORT = 6


# Some keys, and how far from a trigger a word with one of them must stand at most.
_Partner = tuple[frozenset[str], int]


class _Need(NamedTuple):
    """A word with one of the keys, and near it a word for each of the partners."""

    keys: frozenset[str]
    partners: tuple[_Partner, ...] = ()


class _Cover(NamedTuple):
    """Every match meets one of the needs, and has at most `width` words."""

    # A guess at how often notes have the keys. It is infinite if any word may do.
    commonness: float
    needs: tuple[_Need, ...]
    width: int


class Triggers:
    """A trigger is the rarest word without which a pattern cannot match, with the next two rarest near it."""

    def __init__(self, vocabulary: Vocabulary, patterns: Iterable[Pattern], correct_spelling: bool = False) -> None:
        self._grammar, self._covers = vocabulary.grammar, dict[Element, _Cover]()
        self._joiners = {fold(word) for word in vocabulary.grammar.line_joiners if len(word) < _SHORT}
        covers = [self._cover(pattern.elements) for pattern in patterns]
        self._needs_none = any(cover.commonness == inf for cover in covers)
        needs = {need for cover in covers for need in cover.needs}
        keys = {key for need in needs for key in need.keys}
        self._prefixes, self._suffixes = (tuple(fold(k[1:]) for k in keys if k[0] == kind) for kind in (PREFIX, SUFFIX))
        self._forms = Cache(self._spell)
        alone = {word for need in needs if not need.partners for word in self._forms[need.keys]}
        # For each word that does not count alone, the sets of partners of which it needs one.
        self._partners: dict[str, set[tuple[_Partner, ...]]] = {}
        for need in (need for need in needs if need.partners):
            spelled = tuple((self._forms[partners], reach) for partners, reach in need.partners)
            for word in self._forms[need.keys] - alone:
                self._partners.setdefault(word, set()).add(spelled)
        self._words, self._known = alone.union(self._partners), frozenset[str]().union(*self._forms.values())
        self._speller = Speller(vocabulary, self._known) if correct_spelling else None
        # Any of a word's first partners, as far off as any may stand. Most words fail this quick test.
        self._any_partner = {word: _either({each[0] for each in sets}) for word, sets in self._partners.items()}
        self._is_trigger = ByWord(self._test)

    def positions(self, words: Words) -> list[int]:
        folded = words.folded
        if self._needs_none:
            return list(range(len(folded)))
        found = self._is_trigger.true_in(words.texts)
        return [at for at in found if folded[at] not in self._partners or self._has_partners(folded, at)]

    def _has_partners(self, folded: list[str], at: int) -> bool:
        partners, reach = self._any_partner[folded[at]]
        if partners.isdisjoint(folded[at - reach if at > reach else 0 : at + reach + 1]):
            return False
        for each in self._partners[folded[at]]:
            for partners, reach in each:
                if partners.isdisjoint(folded[max(0, at - reach) : at] + folded[at + 1 : at + reach + 1]):
                    break
            else:
                return True
        return False

    def _spell(self, keys: frozenset[str]) -> frozenset[str]:
        spelled = (form for key in keys if key[0] in _SPELLED for form in forms(key, self._grammar))
        return frozenset(map(fold, spelled)).union(_YEARS if YEAR in keys else ())

    def _test(self, texts: list[str], folded: list[str]) -> list[bool]:
        is_plain = not (self._prefixes or self._suffixes or self._speller)
        return list(map(self._words.__contains__ if is_plain else self._may_trigger, folded))

    def _may_trigger(self, word: str) -> bool:
        if word in self._words or word.startswith(self._prefixes) or word.endswith(self._suffixes):
            return True
        speller = self._speller
        return bool(speller and speller.may_be_term(word) and word not in self._known and speller.correct(word))

    def _commonness(self, key: str) -> float:
        """Marks and words such as "de" are common. Of the others, the longer are rarer."""
        if key == YEAR:
            return _SHORT**-4
        if key[0] not in (*_SPELLED, PREFIX, SUFFIX):
            return inf
        return 1 if fold(key[1:]) in self._joiners or not key[1].isalnum() else max(len(key[1:]), _SHORT) ** -4

    def _cover(self, elements: Sequence) -> _Cover:
        covers = list(map(self._cover_of, elements))
        ranked = sorted((n for n, each in enumerate(covers) if each.commonness < inf), key=lambda n: covers[n][0])
        width = sum(cover.width for cover in covers)
        if not ranked:
            return _Cover(inf, (), width)
        commonness, needs, _ = covers[ranked[0]]
        for other in ranked[1:3]:
            keys = frozenset[str]().union(*(need.keys for need in covers[other].needs))
            reach = sum(cover.width for cover in covers[min(ranked[0], other) : max(ranked[0], other) + 1]) - 1
            if not any(key[0] in (PREFIX, SUFFIX) for key in keys):
                needs = tuple(_Need(need.keys, (*need.partners, (keys, reach))) for need in needs)
        return _Cover(commonness, needs, width)

    def _cover_of(self, element: Element) -> _Cover:
        if element not in self._covers:
            cover = _Cover(inf, (), 0)
            if isinstance(element, Word):
                cover = _Cover(sum(map(self._commonness, element.keys)), (_Need(element.key_set),), 1)
            elif isinstance(element, Choice):
                totals, needs, widths = zip(*map(self._cover, element.options), strict=True)
                cover = _Cover(sum(totals), sum(needs, ()), max(widths))
            self._covers[element] = cover if cover.commonness < inf else cover._replace(needs=())
        return self._covers[element]


def _either(partners: set[_Partner]) -> _Partner:
    sets, reaches = zip(*partners, strict=True)
    return sets[0] if len(sets) == 1 else frozenset[str]().union(*sets), max(reaches)


def sentences_at(positions: Iterable[int], sentences: abc.Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """Those that hold one of the positions, in order."""
    return [sentences[number - 1] for number in sorted({bisect_right(sentences, (at, inf)) for at in positions})]
