"""Which of a network's tests each word of a note passes."""

import re
from unicodedata import normalize

import numpy
from numpy.typing import NDArray

from es_psych_concepts.core.folding import FOLDED, MAX_CACHED_WORDS, fold
from es_psych_concepts.vocabulary import Vocabulary

from .inflection import forms
from .network import Network, Numbers
from .notation import ANY, CASED, FILLER, NUMBER, PREFIX, REGEX, SUFFIX, VERB, YEAR
from .spelling import Speller

Keys = tuple[str, ...]
_EDGE = "#edge"
_MARK, _STOP, _FILLER = (ANY, _EDGE), (ANY,), (ANY, FILLER)
_NUMBER, _YEAR = (ANY, FILLER, NUMBER), (ANY, FILLER, NUMBER, YEAR)


class Lexicon(dict[str, int]):
    """From a word's text to its *kind*, a number. Words of one kind have the same keys, so they pass the same tests."""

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
        self._kinds: dict[Keys, int] = {}
        # By kind: a bit for each test, whether a clause ends beside such a word, and the openings that it passes.
        self._bits = numpy.zeros((64, network.test_count // 8 + 1), numpy.uint8)
        self.is_edge = numpy.zeros(64, bool)
        self._opening_counts = numpy.zeros(64, numpy.int64)
        self._openings: list[bytes] = []
        self._opening_tests = network.tests.take(network.openings)

    def __missing__(self, text: str) -> int:
        if len(self) >= MAX_CACHED_WORDS:
            self.clear()
        word = FOLDED[text]
        keys = self._lookup(word)
        if not keys and self._speller and (corrected := self._speller.correct(word)):
            keys = self._lookup(corrected)
        if text in self._shorthand:
            keys += self._lookup(self._shorthand[text])
        if self._cased:
            keys += self._cased.get(text if text.isascii() else normalize("NFC", text), ())
        if word[-3:] in self._suffixes:
            keys += tuple(key for suffix, key in self._suffixes[word[-3:]] if word.endswith(suffix))
        if self._expressions and word:
            keys += tuple(key for expression, key in self._expressions if expression.search(text))
        if word[:1].isalpha():
            keys += self._plain.get(word, _FILLER)
        elif word[:1].isdigit():
            keys += _YEAR if len(word) == 4 and "1900" < word < "2100" else _NUMBER
        else:
            keys += _MARK if word else (_EDGE,)
        self[text] = kind = self._kinds[keys] if keys in self._kinds else self._add_kind(keys)
        return kind

    def _lookup(self, word: str) -> Keys:
        keys = self._forms.get(word, ())
        if word[:3] in self._prefixes:
            keys += tuple(key for prefix, key in self._prefixes[word[:3]] if word.startswith(prefix))
        return keys

    def _add_kind(self, keys: Keys) -> int:
        kind, network = len(self._kinds), self._network
        if kind == len(self._bits):
            self._bits, self.is_edge, self._opening_counts = (
                numpy.concatenate([each, each]) for each in (self._bits, self.is_edge, self._opening_counts)
            )
        passed = numpy.zeros(network.test_count, bool)
        passed[network.always_passed] = True
        for key in keys:
            if key in network.passed_by:
                passed[network.passed_by[key]] = True
        self._bits[kind, : (len(passed) + 7) // 8] = numpy.packbits(passed, bitorder="little")
        openings = network.openings[passed.take(self._opening_tests)]
        self._openings.append(openings.tobytes())
        self.is_edge[kind], self._opening_counts[kind], self._kinds[keys] = _EDGE in keys, len(openings), kind
        return kind

    def openings(self, kinds: Numbers) -> tuple[Numbers, Numbers]:
        """The openings that words of these kinds pass, one after another, and how many each word has."""
        joined = b"".join(map(self._openings.__getitem__, kinds.tolist()))
        return numpy.frombuffer(joined, numpy.int64), self._opening_counts.take(kinds)

    def rows(self, kinds: Numbers) -> Numbers:
        """Where the bits of each kind begin."""
        return kinds * (self._bits.shape[1] * 8)

    def passing(self, bits: Numbers) -> NDArray[numpy.intp]:
        """The indices of those that are set. Each is the sum of a word's row and a test."""
        return (self._bits.take(bits >> 3) >> (bits.astype(numpy.uint8) & 7) & 1).view(bool).nonzero()[0]
