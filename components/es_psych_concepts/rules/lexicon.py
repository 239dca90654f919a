"""Which keys of a set of patterns each word of a note has."""

import re
from collections.abc import Iterable
from unicodedata import normalize

from ..text.words import MAX_CACHED_WORDS, fold
from ..vocabulary import Vocabulary
from .inflection import forms
from .notation import ANY, CASED, FILLER, NUMBER, PREFIX, REGEX, SUFFIX, VERB, YEAR
from .spelling import Speller

Keys = frozenset[str]


class Lexicon(dict[str, Keys]):
    """From a word's text to its keys. Words with the same keys share one set, so the automaton sees them as one."""

    def __init__(self, vocabulary: Vocabulary, keys: Iterable[str], correct_spelling: bool) -> None:
        self._stops = frozenset(map(fold, vocabulary.grammar.gap_stops))
        self._forms: dict[str, list[str]] = {}
        self._cased: dict[str, list[str]] = {}
        self._prefixes: dict[str, list[tuple[str, str]]] = {}
        self._suffixes: dict[str, list[tuple[str, str]]] = {}
        self._expressions: list[tuple[re.Pattern[str], str]] = []
        self._shared: dict[Keys, Keys] = {}
        spelled_out = []
        for key in sorted(keys):
            kind, word = key[0], fold(key[1:])
            if kind == PREFIX:
                self._prefixes.setdefault(word[:3], []).append((word, key))
            elif kind == SUFFIX:
                self._suffixes.setdefault(word[-3:], []).append((word, key))
            elif kind == CASED:
                self._cased.setdefault(normalize("NFC", key[1:]), []).append(key)
            elif kind == REGEX:
                self._expressions.append((re.compile(key[1:]), key))
            elif kind != "#":
                folded = fold(" ".join(forms(key, vocabulary.grammar))).split()
                spelled_out += folded if kind != VERB else ()
                for form in folded:
                    self._forms.setdefault(form, []).append(key)
        self._speller = Speller(vocabulary, spelled_out) if correct_spelling else None

    def __missing__(self, text: str) -> Keys:
        if len(self) >= MAX_CACHED_WORDS:
            self.clear()
        word = fold(text)
        found = self._lookup(word)
        if not found and self._speller and (corrected := self._speller.correct(word)):
            found = self._lookup(corrected)
        found += [key for suffix, key in self._suffixes.get(word[-3:], ()) if word.endswith(suffix)]
        found += [key for expression, key in self._expressions if expression.search(text)]
        found += [ANY, *self._cased.get(normalize("NFC", text), ())]
        if word[:1].isdigit():
            found += [NUMBER, FILLER, YEAR] if len(word) == 4 and "1900" < word < "2100" else [NUMBER, FILLER]
        elif word[:1].isalpha() and word not in self._stops:
            found.append(FILLER)
        keys = frozenset(found)
        self[text] = keys = self._shared.setdefault(keys, keys)
        return keys

    def _lookup(self, word: str) -> list[str]:
        prefixes = [key for prefix, key in self._prefixes.get(word[:3], ()) if word.startswith(prefix)]
        return [*self._forms.get(word, ()), *prefixes]
