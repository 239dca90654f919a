"""Which of a network's tests each word of a note passes."""

import re
from unicodedata import normalize

import numpy
from numpy.typing import NDArray

from es_psych_concepts.core.folding import fold
from es_psych_concepts.vocabulary import Vocabulary

from .inflection import forms
from .network import Network, Numbers, Tests, spread
from .notation import ANY, CASED, FILLER, NUMBER, PREFIX, REGEX, SUFFIX, VERB, YEAR
from .numbering import ByWord
from .spelling import Speller

Keys = tuple[str, ...]
_EDGE = "#edge"
_MARK, _STOP, _FILLER = (ANY, _EDGE), (ANY,), (ANY, FILLER)
_NUMBER, _YEAR = (ANY, FILLER, NUMBER), (ANY, FILLER, NUMBER, YEAR)


class Lexicon:
    """Gives each word its *kind*, a number. Words of one kind have the same keys, so they pass the same tests."""

    def __init__(self, vocabulary: Vocabulary, network: Network, correct_spelling: bool) -> None:
        grammar, self._network = vocabulary.grammar, network
        stops, edges = (set(map(fold, words)) for words in (grammar.gap_stops, grammar.clause_edges))
        self._plain = {w: (_STOP if w in stops else _FILLER) + (_EDGE,) * (w in edges) for w in stops | edges}
        self._shorthand = {short: fold(word) for word, shorts in grammar.shorthand.items() for short in shorts}
        self._forms: dict[str, Keys] = {}
        self._cased: dict[str, Keys] = {}
        self._prefixes: dict[str, list[tuple[str, str]]] = {}
        self._suffixes: dict[str, list[tuple[str, str]]] = {}
        self._expressions: list[tuple[re.Pattern[str], str]] = []
        spelled_out: list[str] = []
        for key in sorted(network.passed_by.keys() - _YEAR):
            kind, word = key[0], fold(key[1:])
            if kind == PREFIX:
                self._prefixes.setdefault(word[:3], []).append((word, key))
            elif kind == SUFFIX:
                self._suffixes.setdefault(word[-3:], []).append((word, key))
            elif kind == CASED:
                self._cased[normalize("NFC", key[1:])] = (key,)
            elif kind == REGEX:
                self._expressions.append((re.compile(key[1:]), key))
            else:
                folded, own = fold(" ".join(forms(key, grammar))).split(), (key,)
                spelled_out += folded if kind != VERB else ()
                for form in folded:
                    self._forms[form] = self._forms.get(form, ()) + own
        self._speller = Speller(vocabulary, spelled_out) if correct_spelling else None
        self._listed = self._forms.keys() | self._plain.keys() | set(map(fold, (*self._shorthand, *self._cased)))
        self.kinds = ByWord(self._kinds_of)
        self._kinds: dict[Keys, int] = {}
        # By kind: a bit for each test, and whether a clause ends beside such a word.
        self._bits = numpy.zeros((64, network.test_count // 8 + 1), numpy.uint8)
        self.is_edge = numpy.zeros(64, bool)
        # The openings that each kind passes lie together, with those that need a clause's edge last. A kind has two
        # counts and ends: without those, and with them.
        self._openings, self._opening_total = numpy.zeros(64, numpy.int64), 0
        self._counts, self._ends = numpy.zeros((64, 2), numpy.int64), numpy.zeros((64, 2), numpy.int64)
        self._all_openings = network.openings[network.needs_edge.argsort(kind="stable")]
        self._opening_tests = network.tests.take(self._all_openings)
        self._free_count = numpy.count_nonzero(~network.needs_edge)
        self._filler = self._add_kind(_FILLER)

    def _kinds_of(self, texts: list[str], folded: list[str]) -> list[int]:
        """Most new words can only be fillers, which a few quick tests show."""
        listed, prefixes, suffixes, speller = self._listed, self._prefixes, self._suffixes, self._speller
        return [
            self._kind(text, word)
            if word in listed
            or not word.isalpha()
            or self._expressions
            or (prefixes and word[:3] in prefixes)
            or (suffixes and word[-3:] in suffixes)
            or (speller and speller.correct(word))
            else self._filler
            for text, word in zip(texts, folded, strict=True)
        ]

    def _kind(self, text: str, word: str) -> int:
        keys = self._lookup(word)
        if not keys and self._speller and (corrected := self._speller.correct(word)):
            keys = self._lookup(corrected)
        if text in self._shorthand:
            keys += self._lookup(self._shorthand[text])
        if self._cased:
            keys += self._cased.get(text if text.isascii() else normalize("NFC", text), ())
        if word[-3:] in self._suffixes:
            keys += tuple([key for suffix, key in self._suffixes[word[-3:]] if word.endswith(suffix)])
        if self._expressions and word:
            keys += tuple(key for expression, key in self._expressions if expression.search(text))
        if word[:1].isalpha():
            keys += self._plain.get(word, _FILLER)
        elif word[:1].isdigit():
            keys += _YEAR if len(word) == 4 and "1900" < word < "2100" else _NUMBER
        else:
            keys += _MARK if word else (_EDGE,)
        return self._kinds[keys] if keys in self._kinds else self._add_kind(keys)

    def _lookup(self, word: str) -> Keys:
        keys = self._forms.get(word, ())
        if word[:3] in self._prefixes:
            keys += tuple(key for prefix, key in self._prefixes[word[:3]] if word.startswith(prefix))
        return keys

    def _add_kind(self, keys: Keys) -> int:
        kind, network = len(self._kinds), self._network
        if kind == len(self._bits):
            self._bits, self.is_edge, self._counts, self._ends = (
                numpy.concatenate([each, each]) for each in (self._bits, self.is_edge, self._counts, self._ends)
            )
        passed = numpy.zeros(network.test_count, bool)
        passed[network.always_passed] = True
        for key in keys:
            if key in network.passed_by:
                passed[network.passed_by[key]] = True
        self._bits[kind, : (len(passed) + 7) // 8] = numpy.packbits(passed, bitorder="little")
        self.is_edge[kind], self._kinds[keys] = _EDGE in keys, kind
        (opened,) = passed.take(self._opening_tests).nonzero()
        start, free, count = self._opening_total, int(opened.searchsorted(self._free_count)), len(opened)
        self._opening_total = end = start + count
        if end > len(self._openings):
            self._openings = numpy.resize(self._openings, 2 * end)
        self._openings[start:end] = self._all_openings.take(opened)
        self._counts[kind], self._ends[kind] = (free, count), (start + free, end)
        return kind

    def opened_by(self, kinds: Numbers, at_edge: NDArray[numpy.bool_]) -> tuple[Numbers, Numbers]:
        """The openings that these words pass, one after another, each with the index of its word."""
        cells = 2 * kinds + at_edge
        indices, origins = spread(self._counts.take(cells), self._ends.take(cells))
        return self._openings.take(indices), origins

    def rows(self, kinds: Numbers) -> Numbers:
        """Where the bytes of each kind begin."""
        return kinds * self._bits.shape[1]

    def passing(self, rows: Numbers, tests: Tests, indices: Numbers) -> NDArray[numpy.intp]:
        """Which of the words pass, given each one's row and the index of its test. It uses up `rows`."""
        rows += tests.bytes.take(indices)
        return (self._bits.take(rows) & tests.masks.take(indices) != 0).nonzero()[0]
