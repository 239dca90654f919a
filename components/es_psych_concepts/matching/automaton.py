"""Match thousands of patterns in one pass.

spaCy's Matcher tries every pattern at every token. This is a deterministic automaton that is built as words arrive, so
a word costs one dictionary look-up however many patterns there are. No pattern is unbounded, so time is linear.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import reduce
from itertools import compress
from operator import and_, attrgetter, getitem, itemgetter, or_
from typing import Generic, NamedTuple, TypeVar

from es_psych_concepts.core.folding import FOLDED, Cache, where

from .lexicon import Lexicon
from .network import START, STRIDE, Network, Tests
from .notation import Notation, Pattern

T = TypeVar("T")
_MAX_STATES = 50_000
# Stands between sentences, and passes no test.
_BREAK = ""
_AWAITED, _FINISHED, _SECOND = attrgetter("awaited"), attrgetter("finished"), itemgetter(1)


class Match(NamedTuple, Generic[T]):
    start: int
    end: int
    value: T
    # The whole stretch that matched, context included.
    outer_start: int
    outer_end: int


class _State(dict[Tests, "_State"]):
    """The places that a run of words has just passed. As a dict, it gives the state after one more word."""

    __slots__ = ("_next", "_places", "_states", "awaited", "finished")

    def __init__(self, places: tuple[int, ...], states: "_States") -> None:
        self[0] = self  # never read: it keeps the state true
        self._places, self._states = places, states
        self._next: tuple[int, ...] = ()
        self.awaited: Tests = reduce(or_, map(states.network.tests_after.__getitem__, places), 0)
        self.finished = self._upcoming()[: bisect_left(self._next, STRIDE)] if self.awaited & 1 else None

    def _upcoming(self) -> tuple[int, ...]:
        if not self._next:
            first, *others = map(self._states.network.places_after.__getitem__, self._places)
            self._next = tuple(sorted(set(first).union(*others))) if others else first
        return self._next

    def __missing__(self, passed: Tests) -> "_State":
        upcoming, left = self._upcoming(), passed
        taken: tuple[int, ...] = ()
        while left:
            test = left.bit_length() - 1
            left ^= 1 << test
            taken += upcoming[bisect_left(upcoming, test * STRIDE) : bisect_left(upcoming, (test + 1) * STRIDE)]
        self[passed] = state = self._states[taken]
        return state


class _States(dict[tuple[int, ...], _State]):
    def __init__(self, network: Network) -> None:
        self.network = network

    def __missing__(self, places: tuple[int, ...]) -> _State:
        self[places] = state = _State(places, self)
        return state


class Automaton(Generic[T]):
    """Finds every match of its patterns, each of which stands for a value."""

    def __init__(self, notation: Notation, rules: list[tuple[Pattern, T]], correct_spelling: bool = False) -> None:
        self._rules = [(value, pattern.opens_clause, pattern.closes_clause) for pattern, value in rules]
        self._edges = frozenset(map(FOLDED.__getitem__, notation.vocabulary.grammar.clause_edges))
        self._network = Network([pattern for pattern, _ in rules])
        self._lexicon = Lexicon(notation.vocabulary, self._network.tests, correct_spelling)
        self._states = _States(self._network)
        self._openings = Cache(self._open)

    def find(self, texts: list[str], start: int, end: int) -> list[Match[T]]:
        """The matches within one sentence, `texts[start:end]`."""
        return self.find_in(texts, [(start, end)])

    def find_at(self, texts: list[str], start: int, end: int) -> list[Match[T]]:
        """The matches that begin at `start`."""
        if not self._openings[texts[start]]:
            return []
        return [match for match in self.find(texts, start, end) if match.outer_start == start]

    def find_in(self, texts: list[str], sentences: Iterable[tuple[int, int]]) -> list[Match[T]]:
        """The matches within each of the sentences, in the order of the text."""
        words, positions = [_BREAK], [-1]
        for start, end in sentences:
            words += [*texts[start:end], _BREAK]
            positions += [*range(start, end), -1]
        tests = list(map(self._lexicon.__getitem__, words))
        matches = []
        for first, length, finished in self._run(words, tests):
            start, end = positions[first], positions[first] + length
            for number in finished:
                value, opens_clause, closes_clause = self._rules[number]
                if opens_clause and not self._is_edge(words[first - 1]):
                    continue
                if closes_clause and not self._is_edge(words[first + length]):
                    continue
                if number not in self._network.contexts:
                    matches.append(Match(start, end, value, start, end))
                    continue
                for opening, closing in self._network.mentions(number, tests[first : first + length]):
                    matches.append(Match(start + opening, start + closing, value, start, end))
        return sorted(matches, key=itemgetter(3))

    def _run(self, words: list[str], tests: list[Tests]) -> Iterator[tuple[int, int, tuple[int, ...]]]:
        """Advance from every word at once, so that the loops over words run in C."""
        if len(self._states) > _MAX_STATES:
            self._states.clear()
            self._openings.clear()
        opened = list(map(self._openings.__getitem__, words))
        states, firsts, length = list(filter(None, opened)), list(where(opened)), 1
        while states:
            for first, finished in filter(_SECOND, zip(firsts, map(_FINISHED, states), strict=True)):
                yield first, length, finished
            passed = list(map(and_, map(_AWAITED, states), map(tests[length:].__getitem__, firsts)))
            states = list(map(getitem, compress(states, passed), filter(None, passed)))
            firsts, length = list(compress(firsts, passed)), length + 1

    def _open(self, word: str) -> _State | None:
        passed = self._network.tests_after[START] & self._lexicon[word]
        return self._states[START,][passed] if passed else None

    def _is_edge(self, text: str) -> bool:
        return not text[:1].isalnum() or FOLDED[text] in self._edges
