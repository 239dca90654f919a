"""Match thousands of patterns in one pass.

spaCy's Matcher tries every pattern at every token. Here a word opens only the patterns that it and the next word fit,
and all open paths of a note advance together, in NumPy. No pattern is unbounded, so time is linear.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, islice, repeat
from typing import Any, Generic, NamedTuple, TypeVar

import numpy
from numpy.typing import NDArray

from .lexicon import Lexicon
from .network import BEFORE_START, NEXT_WORD, Network, Numbers, spread
from .notation import Notation, Pattern
from .numbering import current_numbering

T = TypeVar("T")
# Paths are taken so many at a time, which keeps the arrays small.
_BLOCK = 4096
# Gaps let several paths reach one place. They are merged only past so many for each word, since that takes a sort.
_MANY_PATHS = 8
_COUNT = (1 << BEFORE_START) - 1
_NO_WORD = numpy.zeros(1, numpy.int64)


class Match(NamedTuple, Generic[T]):
    start: int
    end: int
    value: T
    # The whole stretch that matched, context included.
    outer_start: int
    outer_end: int


class Search(NamedTuple):
    """One note's words, and the stretches of them that no match may leave."""

    texts: list[str]
    sentences: Sequence[tuple[int, int]]
    # Where a clause opens although no punctuation shows it.
    edges: Collection[int] = ()


class Automaton(Generic[T]):
    """Finds every match of its patterns, each of which stands for a value."""

    def __init__(self, notation: Notation, rules: list[tuple[Pattern, T]], correct_spelling: bool = False) -> None:
        # What a pattern needs elsewhere in the text is looked for in the same pass, as a pattern without a value.
        needs = list(dict.fromkeys(pattern.needs for pattern, _ in rules if pattern.needs))
        self._network = Network([*(pattern for pattern, _ in rules), *(Pattern((need,)) for need in needs)])
        self._lexicon = Lexicon(notation.vocabulary, self._network, correct_spelling)
        self._values = [value for _, value in rules]
        self._closes = numpy.array([pattern.closes_clause for pattern, _ in rules] + [False] * len(needs), bool)
        # For each pattern, the one that must match too. Most need only themselves, and a need needs what none is.
        own = [len(rules) + needs.index(each.needs) if each.needs else n for n, (each, _) in enumerate(rules)]
        self._needs = numpy.array(own + [-1] * len(needs), numpy.int64) if needs else None

    def find(self, texts: list[str], start: int, end: int) -> list[Match[T]]:
        """The matches within one sentence, `texts[start:end]`."""
        return self.find_in(texts, [(start, end)])

    def find_in(self, texts: list[str], sentences: Sequence[tuple[int, int]]) -> list[Match[T]]:
        """The matches within each of the sentences, in the order of the text."""
        return self.find_each([Search(texts, sentences)])[0]

    def find_each(self, searches: Sequence[Search], anchored: bool = False) -> list[list[Match[T]]]:
        """The same for several notes, which is quicker. If `anchored`, a match must begin where a sentence does."""
        if not any(search.sentences for search in searches):
            return [[] for _ in searches]
        batch = _Batch(searches)
        kinds = self._lexicon.kinds.of(batch.numbering, batch.words).astype(numpy.int64)
        is_edge = self._lexicon.is_edge.take(kinds)
        opens = batch.is_marked.copy()
        opens[1:] |= is_edge[:-1]
        found = self._run(kinds, opens, batch.starts if anchored else numpy.arange(1, len(kinds) - 1))
        if not found.size:
            return [[] for _ in searches]
        firsts, ends, numbers, paths = found
        kept = (is_edge | batch.is_marked).take(ends) >= self._closes.take(numbers)
        notes, firsts, ends = batch.notes.take(firsts), batch.positions.take(firsts), batch.positions.take(ends)
        if self._needs is not None:
            seen = numpy.zeros((len(searches), len(self._needs) + 1), bool)
            seen[notes, numbers] = True
            kept &= seen[notes, self._needs[numbers]]
        firsts, paths = firsts[kept], paths[kept]
        columns = (
            (firsts + (paths >> BEFORE_START & _COUNT)).tolist(),
            (firsts + (paths & _COUNT)).tolist(),
            map(self._values.__getitem__, numbers[kept].tolist()),
            firsts.tolist(),
            ends[kept].tolist(),
        )
        matches: Iterator[Any] = map(tuple.__new__, repeat(Match), zip(*columns, strict=True))
        return [list(islice(matches, count)) for count in numpy.bincount(notes[kept], minlength=len(searches)).tolist()]

    def _run(self, kinds: Numbers, opens: NDArray[numpy.bool_], openers: Numbers) -> Numbers:
        """A column for each match that begins at one of `openers`, in order: its start, end, pattern and path."""
        rows, ended = self._lexicon.rows(kinds), []
        places, paths = _in_blocks(partial(self._open, rows, opens), kinds.take(openers), openers)
        while len(places):
            if len(places) > _MANY_PATHS * len(kinds) + _BLOCK:
                places, paths = numpy.unique((places, paths), axis=1)
            places, paths = _in_blocks(partial(self._step, rows), places, paths)
            (done,) = (places < self._network.pattern_count).nonzero()
            ended.append((places.take(done), paths.take(done)))
        if not ended:
            return numpy.empty((4, 0), numpy.int64)
        numbers, paths = map(numpy.concatenate, zip(*ended, strict=True))
        lengths = numpy.arange(1, len(ended) + 1).repeat([len(each) for each, _ in ended])
        found = numpy.array(((paths >> NEXT_WORD) - lengths, paths >> NEXT_WORD, numbers, paths))
        found = found.take(numpy.lexsort(found[::-1]), axis=1)
        is_new = numpy.ones(len(paths), bool)
        is_new[1:] = (found[:, 1:] != found[:, :-1]).any(axis=0)
        return found.compress(is_new, axis=1)

    def _open(
        self, rows: Numbers, opens: NDArray[numpy.bool_], kinds: Numbers, openers: Numbers
    ) -> tuple[Numbers, Numbers]:
        places, origins = self._lexicon.opened_by(kinds, opens.take(openers))
        passed = self._lexicon.passing(rows[1:].take(openers).take(origins), self._network.second_tests, places)
        return places.take(passed), openers.take(origins.take(passed)) << NEXT_WORD

    def _step(self, rows: Numbers, places: Numbers, paths: Numbers) -> tuple[Numbers, Numbers]:
        network = self._network
        paths = paths + network.advances.take(places)
        indices, origins = spread(network.counts.take(places), network.ends.take(places))
        passed = self._lexicon.passing(rows.take(paths >> NEXT_WORD).take(origins), network.following_tests, indices)
        return network.following.take(indices.take(passed)), paths.take(origins.take(passed))


class _Batch:
    """The numbers of the words to be searched. An empty word, which no pattern can cross, parts the sentences."""

    def __init__(self, searches: Sequence[Search]) -> None:
        self.numbering = current_numbering()
        texts = [self.numbering.of(search.texts) if search.sentences else _NO_WORD[:0] for search in searches]
        lengths = numpy.array([len(each) for each in texts])
        offsets = (lengths + 1).cumsum() - lengths - 1
        # The first sentence is an empty one, so that every other has an empty word before it too.
        sentences = chain([(0, 0)], *(search.sentences for search in searches))
        starts, ends = numpy.fromiter(chain.from_iterable(sentences), numpy.int64).reshape(-1, 2).T
        notes = numpy.array([0, *range(len(searches))]).repeat([1, *(len(search.sentences) for search in searches)])
        ends = numpy.minimum(ends, lengths.take(notes))
        counts = numpy.maximum(ends - starts, 0) + 1
        # For each word: its position in its note, that note, and whether the search gave an edge before it.
        self.positions, origins = spread(counts, ends + 1)
        self.notes = notes.take(origins)
        indices = offsets.take(self.notes) + self.positions
        self.words = numpy.concatenate([part for each in texts for part in (each, _NO_WORD)]).take(indices)
        self.words[counts.cumsum() - 1] = 0
        self.starts = (counts.cumsum() - counts)[counts > 1]
        marked = numpy.zeros(offsets[-1] + lengths[-1] + 1, bool)
        searched = (each for each in zip(offsets.tolist(), searches, strict=True) if each[1].sentences)
        marked[[offset + edge for offset, search in searched for edge in search.edges]] = True
        self.is_marked = marked.take(indices)


def _in_blocks(
    work: Callable[[Numbers, Numbers], tuple[Numbers, Numbers]], a: Numbers, b: Numbers
) -> Iterable[Numbers]:
    if len(a) <= _BLOCK:
        return work(a, b)
    done = [work(a[first : first + _BLOCK], b[first : first + _BLOCK]) for first in range(0, len(a), _BLOCK)]
    return map(numpy.concatenate, zip(*done, strict=True))
