"""Patterns as a network of places, each of which waits for one word (Glushkov's construction), held in arrays."""

from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

import numpy
from numpy.typing import NDArray

from .notation import Choice, Pattern, Sequence, Word

Numbers = NDArray[numpy.int64]
# A test is a set of keys, and a word passes it if it has one of them. This test is passed even by the end of the text.
ALWAYS = 0
# A path through the network is one number: its next word, and how many words lie before the mention's start and end.
NEXT_WORD, BEFORE_START, BEFORE_END = 32, 16, 0
_IN_PART = (
    1 << NEXT_WORD | 1 << BEFORE_START | 1 << BEFORE_END,
    1 << NEXT_WORD | 1 << BEFORE_END,
    1 << NEXT_WORD,
)
# Patterns share at most so many of their first words, and sharing at most doubles the places.
_MERGED_WORDS = 16


class Tests(NamedTuple):
    """Where some tests stand in a row that has a bit for each."""

    bytes: Numbers
    masks: NDArray[numpy.uint8]


class Network:
    """Place `n` is the end of pattern `n`.

    Patterns that open with the same test share their first place, an *opening*. Most openings come to nothing at the
    second word, so each has a further test, `second_tests`, which a word passes if it can follow there at all.
    The places that may follow place `n` are the `counts[n]` in `following` that end at `ends[n]`.
    """

    def __init__(self, patterns: list[Pattern]) -> None:
        self.pattern_count = len(patterns)
        self._numbers: dict[frozenset[str], int] = {}
        # By place: its test, what it adds to a path, and the places that may follow it.
        self._places: list[tuple[int, int, tuple[int, ...]]] = [(ALWAYS, 0, ())] * len(patterns)
        shared: dict[tuple[int, int, bool], set[int]] = {}
        for number, pattern in enumerate(patterns):
            places: tuple[int, ...] = (number,)
            for part, advance in reversed(list(zip(pattern.parts, _IN_PART, strict=True))):
                places = self._add(part, places, advance)
            for test, advance, after in map(self._places.__getitem__, places):
                shared.setdefault((test, advance, pattern.opens_clause), set()).update(after)
        self._merged: dict[frozenset[int], int] = {}
        self._most_places = 2 * len(self._places)
        openings = [(test, advance, self._merge(after)) for (test, advance, _), after in shared.items()]
        self.openings = numpy.arange(len(self._places), len(self._places) + len(shared))
        self.needs_edge = numpy.array([opens_clause for _, _, opens_clause in shared], bool)
        self._places += openings

        tests, advances, following = zip(*self._places, strict=True) if self._places else ((), (), ())
        self.tests, self.advances = _numbers(tests), _numbers(advances)
        self.counts = _numbers(list(map(len, following)))
        self.ends, self.following = self.counts.cumsum(), _numbers(list(chain.from_iterable(following)))
        self.following_tests = _as_bits(self.tests.take(self.following))
        self.test_count = len(self._numbers) + 1 + len(shared)
        self.second_tests = _as_bits(numpy.arange(self.test_count - len(self._places), self.test_count))
        self.passed_by, self.always_passed = self._index(list(shared.values()), tests)
        del self._places, self._numbers, self._merged

    def _add(self, elements: Sequence, after: tuple[int, ...], advance: int) -> tuple[int, ...]:
        """Add places for the elements, to be followed by `after`, and return those that come first."""
        for element in reversed(elements):
            if isinstance(element, Word):
                test = self._numbers.setdefault(element.key_set, len(self._numbers) + 1)
                self._places.append((test, advance, after))
                after = (len(self._places) - 1,)
            elif isinstance(element, Choice):
                after = tuple({place for option in element.options for place in self._add(option, after, advance)})
        return after

    def _merge(self, places: Iterable[int], depth: int = 0) -> tuple[int, ...]:
        """Places that are reached together and wait for the same word become one, so that one path serves them all."""
        if depth > _MERGED_WORDS or len(self._places) > self._most_places:
            return tuple(places)
        alike: dict[tuple[int, int], list[int]] = {}
        for place in places:
            alike.setdefault(self._places[place][:2], []).append(place)
        kept = alike.pop((ALWAYS, 0), [])
        for (test, advance), group in alike.items():
            if len(group) > 1 and (key := frozenset(group)) not in self._merged:
                after = self._merge({each for place in group for each in self._places[place][2]}, depth + 1)
                self._merged[key] = len(self._places)
                self._places.append((test, advance, after))
            kept.append(self._merged[key] if len(group) > 1 else group[0])
        return tuple(kept)

    def _index(self, seconds: list[set[int]], tests: tuple[int, ...]) -> tuple[dict[str, Numbers], Numbers]:
        """The tests that each key passes, and those that need no key."""
        implied = [[test] for test in range(len(self._numbers) + 1)]
        for second_test, places in enumerate(seconds, len(implied)):
            for test in set(map(tests.__getitem__, places)):
                implied[test].append(second_test)
        passed_by: dict[str, list[int]] = {}
        for keys, test in self._numbers.items():
            for key in keys:
                passed_by.setdefault(key, []).extend(implied[test])
        return {key: _numbers(passed) for key, passed in passed_by.items()}, _numbers(implied[ALWAYS])


def spread(counts: Numbers, ends: Numbers) -> tuple[Numbers, Numbers]:
    """Every index of some stretches of an array, one after another, and for each the number of its stretch."""
    origins = numpy.arange(len(counts)).repeat(counts)
    indices = (ends - counts.cumsum()).take(origins)
    indices += numpy.arange(len(indices))
    return indices, origins


def _as_bits(tests: Numbers) -> Tests:
    return Tests(tests >> 3, (1 << (tests & 7)).astype(numpy.uint8))


def _numbers(values: tuple[int, ...] | list[int]) -> Numbers:
    return numpy.array(values, numpy.int64)
