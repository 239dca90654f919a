"""The phrases that come closest to a sentence that they do not match."""

import math
from collections import defaultdict
from typing import NamedTuple

from es_psych_concepts.core.folding import fold
from es_psych_concepts.matching.automaton import Automaton
from es_psych_concepts.matching.notation import Choice, Notation, Pattern, Sequence, Word
from es_psych_concepts.vocabulary import Phrase, Vocabulary

_SHORTEST_TELLING = 4


class NearMiss(NamedTuple):
    phrase: Phrase
    # The positions of the sentence's words that the phrase has.
    positions: list[int]


class NearMisses:
    def __init__(self, vocabulary: Vocabulary) -> None:
        notation = Notation(vocabulary)
        self._patterns = {each: notation.parse(each.text) for each in vocabulary.phrases if not each.excludes}
        self._keys: dict[int, frozenset[str]] = {}
        every_key = {key for pattern in self._patterns.values() for key in self._keys_in(pattern.elements)}
        self._words = Automaton(notation, [(Pattern((Word((key,)),)), key) for key in every_key], correct_spelling=True)
        self._stops = frozenset(map(fold, vocabulary.grammar.gap_stops))

    def _keys_in(self, elements: Sequence) -> frozenset[str]:
        """The keys of a pattern's real words, without those that stand for any word or number."""
        for element in elements:
            if id(element) not in self._keys:
                if isinstance(element, Choice):
                    keys = frozenset().union(*map(self._keys_in, element.options))
                else:
                    keys = frozenset(key for key in getattr(element, "keys", ()) if not key.startswith("#"))
                self._keys[id(element)] = keys
        return frozenset().union(*(self._keys[id(element)] for element in elements))

    def find(self, texts: list[str], positions: list[int], concept: str | None) -> tuple[list[NearMiss], list[int]]:
        """The phrases that have any of these words, the closest first, and the words that no phrase has."""
        telling = [i for i in positions if len(texts[i]) >= _SHORTEST_TELLING and texts[i].isalpha()]
        telling = [i for i in telling if fold(texts[i]) not in self._stops]
        keys = {i: {match.value for match in self._words.find(texts, i, i + 1)} for i in telling}
        shared: defaultdict[Phrase, list[int]] = defaultdict(list)
        users: defaultdict[int, set[str]] = defaultdict(set)
        for phrase, pattern in self._patterns.items():
            own = self._keys_in(pattern.elements)
            for position in (position for position in telling if not own.isdisjoint(keys[position])):
                users[position].add(phrase.concept)
                if concept in (None, phrase.concept):
                    shared[phrase].append(position)

        def closeness(miss: NearMiss) -> tuple[float, int]:
            """A word that few concepts use tells more. Of equals, the shorter phrase is easier to read."""
            return sum(1 / math.sqrt(len(users[i])) for i in miss.positions), -len(miss.phrase.text)

        misses = sorted(map(NearMiss._make, shared.items()), key=closeness, reverse=True)
        return misses, [position for position in telling if not keys[position]]
