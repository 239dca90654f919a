"""Which of a network's tests each word of a note passes."""

import re
from unicodedata import normalize

from es_psych_concepts.core.folding import FOLDED, MAX_CACHED_WORDS, fold
from es_psych_concepts.vocabulary import Vocabulary

from .inflection import forms
from .network import Tests
from .notation import ANY, CASED, FILLER, NUMBER, PREFIX, REGEX, SUFFIX, VERB, YEAR
from .spelling import Speller


class Lexicon(dict[str, Tests]):
    """From a word's text to the tests that it passes."""

    def __init__(self, vocabulary: Vocabulary, tests: dict[tuple[str, ...], int], correct_spelling: bool) -> None:
        """`tests` numbers each set of keys; a word passes the test if it has one of the keys."""
        by_key = dict.fromkeys((ANY, FILLER, NUMBER, YEAR), 0)
        for keys, test in tests.items():
            for key in keys:
                by_key[key] = by_key.get(key, 0) | 1 << test
        self._any = by_key.pop(ANY)
        self._filler = self._any | by_key.pop(FILLER)
        self._number = self._filler | by_key.pop(NUMBER)
        self._year = self._number | by_key.pop(YEAR)
        self._stops = frozenset(map(fold, vocabulary.grammar.gap_stops))
        self._forms: dict[str, Tests] = {}
        self._cased: dict[str, Tests] = {}
        self._prefixes: dict[str, list[tuple[str, Tests]]] = {}
        self._suffixes: dict[str, list[tuple[str, Tests]]] = {}
        self._expressions: list[tuple[re.Pattern[str], Tests]] = []
        spelled_out: list[str] = []
        for key in sorted(by_key):
            kind, word, passed = key[0], fold(key[1:]), by_key[key]
            if kind == PREFIX:
                self._prefixes.setdefault(word[:3], []).append((word, passed))
            elif kind == SUFFIX:
                self._suffixes.setdefault(word[-3:], []).append((word, passed))
            elif kind == CASED:
                self._cased[normalize("NFC", key[1:])] = passed
            elif kind == REGEX:
                self._expressions.append((re.compile(key[1:]), passed))
            else:
                folded = fold(" ".join(forms(key, vocabulary.grammar))).split()
                spelled_out += folded if kind != VERB else ()
                for form in folded:
                    self._forms[form] = self._forms[form] | passed if form in self._forms else passed
        self._speller = Speller(vocabulary, spelled_out) if correct_spelling else None

    def __missing__(self, text: str) -> Tests:
        if len(self) >= MAX_CACHED_WORDS:
            self.clear()
        word = FOLDED[text]
        if not word:
            return self.setdefault(text, 0)
        found = self._lookup(word)
        if not found and self._speller and (corrected := self._speller.correct(word)):
            found = self._lookup(corrected)
        found |= self._cased.get(normalize("NFC", text), 0)
        for suffix, tests in self._suffixes.get(word[-3:], ()):
            found |= tests if word.endswith(suffix) else 0
        for expression, tests in self._expressions:
            found |= tests if expression.search(text) else 0
        if word[:1].isdigit():
            passed = self._year if len(word) == 4 and "1900" < word < "2100" else self._number
        else:
            passed = self._filler if word[:1].isalpha() and word not in self._stops else self._any
        self[text] = passed = passed | found if found else passed
        return passed

    def _lookup(self, word: str) -> Tests:
        found = self._forms.get(word, 0)
        for prefix, tests in self._prefixes.get(word[:3], ()):
            found |= tests if word.startswith(prefix) else 0
        return found
