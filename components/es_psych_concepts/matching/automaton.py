"""Match thousands of patterns in one pass.

spaCy's Matcher tries every pattern at every token. Here a word opens only the patterns that it and the next word fit,
and all open paths of a note advance together, in NumPy. No pattern is unbounded, so time is linear.
"""

from collections.abc import Collection, Sequence
from itertools import repeat
from typing import Generic, NamedTuple, TypeVar

import numpy

from .lexicon import Lexicon
from .network import BEFORE_START, NEXT_WORD, Network, Numbers
from .notation import Notation, Pattern

T = TypeVar("T")
# A long note is taken in blocks of words, which keeps the arrays small.
_BLOCK = 2048
# Gaps let several paths reach one place. They are merged only when there are many, since that takes a sort.
_MANY_PATHS = 4 * _BLOCK
_COUNT = (1 << BEFORE_START) - 1


class Match(NamedTuple, Generic[T]):
    start: int
    end: int
    value: T
    # The whole stretch that matched, context included.
    outer_start: int
    outer_end: int


class Automaton(Generic[T]):
    """Finds every match of its patterns, each of which stands for a value."""

    def __init__(self, notation: Notation, rules: list[tuple[Pattern, T]], correct_spelling: bool = False) -> None:
        # What a pattern needs elsewhere in the text is looked for in the same pass, as a pattern without a value.
        needs = list(dict.fromkeys(pattern.needs for pattern, _ in rules if pattern.needs))
        self._network = Network([*(pattern for pattern, _ in rules), *(Pattern((need,)) for need in needs)])
        self._lexicon = Lexicon(notation.vocabulary, self._network, correct_spelling)
        self._values = [value for _, value in rules]
        hidden = [False] * len(needs)
        self._opens = numpy.array([pattern.opens_clause for pattern, _ in rules] + hidden, bool)
        self._closes = numpy.array([pattern.closes_clause for pattern, _ in rules] + hidden, bool)
        # For each pattern, the one that must match too. Most need only themselves, and a need needs what none is.
        own = [len(rules) + needs.index(each.needs) if each.needs else n for n, (each, _) in enumerate(rules)]
        self._needs = numpy.array(own + [-1] * len(needs), numpy.int64) if needs else None

    def find(self, texts: list[str], start: int, end: int) -> list[Match[T]]:
        """The matches within one sentence, `texts[start:end]`."""
        return self.find_in(texts, [(start, end)])

    def find_in(
        self,
        texts: list[str],
        sentences: Sequence[tuple[int, int]],
        *,
        anchored: bool = False,
        edges: Collection[int] = (),
    ) -> list[Match[T]]:
        """The matches within each of the sentences, in the order of the text.

        If `anchored`, only those that begin where a sentence does. A clause opens at each of `edges`.
        """
        # An empty word, which no pattern can cross, stands before each sentence and after the last.
        words, starts, shifts = [""], [], []
        for start, end in sentences:
            starts.append(len(words))
            shifts.append(start - len(words))
            words += texts[start:end]
            words.append("")
        if len(words) == len(starts) + 1:
            return []
        kinds = numpy.fromiter(map(self._lexicon.__getitem__, words), numpy.int64, len(words))
        openers = numpy.array(starts).clip(max=len(words) - 2) if anchored else numpy.arange(1, len(words) - 1)
        rows = self._lexicon.rows(kinds)
        blocks = [self._run(kinds, rows, openers[at : at + _BLOCK]) for at in range(0, len(openers), _BLOCK)]
        found = numpy.concatenate(blocks, axis=1)
        if not found.size:
            return []
        found = found.take(numpy.lexsort(found[::-1]), axis=1)
        firsts, numbers, paths = found
        ends = paths >> NEXT_WORD
        shift = numpy.array(shifts).take(numpy.searchsorted(starts, firsts, "right") - 1)
        opened, closed = self._lexicon.is_edge[kinds[firsts - 1]], self._lexicon.is_edge[kinds[ends]]
        if edges:
            is_edge = numpy.zeros(len(texts) + 1, bool)
            is_edge[list(edges)] = True
            opened, closed = opened | is_edge[firsts + shift], closed | is_edge[ends + shift]
        kept = (opened >= self._opens[numbers]) & (closed >= self._closes[numbers])
        kept[1:] &= (found[:, 1:] != found[:, :-1]).any(axis=0)
        if self._needs is not None:
            seen = numpy.zeros(len(self._needs) + 1, bool)
            seen[numbers] = True
            kept &= seen[self._needs[numbers]]
        (chosen,) = kept.nonzero()
        chosen = chosen[numpy.lexsort((ends[chosen], firsts[chosen]))]
        outer_starts, paths = (firsts + shift)[chosen], paths[chosen]
        columns = (
            (outer_starts + (paths >> BEFORE_START & _COUNT)).tolist(),
            (outer_starts + (paths & _COUNT)).tolist(),
            map(self._values.__getitem__, numbers[chosen].tolist()),
            outer_starts.tolist(),
            (ends + shift)[chosen].tolist(),
        )
        return list(map(tuple.__new__, repeat(Match), zip(*columns, strict=True)))  # type: ignore[arg-type]

    def _run(self, kinds: Numbers, rows: Numbers, openers: Numbers) -> Numbers:
        """Three rows: the first word of each match that begins at one of `openers`, its pattern, and its path."""
        network, lexicon = self._network, self._lexicon
        places, counts = lexicon.openings(kinds.take(openers))
        paths = openers.repeat(counts)
        passed = lexicon.passing(rows.take(paths + 1) + network.second_tests.take(places))
        places, paths = places.take(passed), paths.take(passed) << NEXT_WORD
        steps = []
        while len(places):
            paths += network.advances.take(places)
            if len(places) > _MANY_PATHS:
                places, paths = numpy.unique((places, paths), axis=1)
            places, paths = network.follow(places, paths)
            passed = lexicon.passing(rows.take(paths >> NEXT_WORD) + network.tests.take(places))
            places, paths = places.take(passed), paths.take(passed)
            steps.append((places, paths))
        if not steps:
            return numpy.empty((3, 0), numpy.int64)
        places, paths = map(numpy.concatenate, zip(*steps, strict=True))
        lengths = numpy.arange(1, len(steps) + 1).repeat([len(each) for each, _ in steps])
        (ended,) = (places < network.pattern_count).nonzero()
        paths = paths.take(ended)
        return numpy.array(((paths >> NEXT_WORD) - lengths.take(ended), places.take(ended), paths))
