"""Recognise misspelt words, without mistaking one real word for another."""

import re
from collections.abc import Iterable
from functools import lru_cache, partial

from es_psych_concepts.core.folding import Cache, fold
from es_psych_concepts.vocabulary import Vocabulary

from .inflection import forms
from .notation import INFLECTED

_SHORTEST_BY_SOUND = 5
_SHORTEST_BY_SLIP = 6
_HEAD = 4


class Speller:
    """Maps a word to a known word that sounds the same, or to a term of spelling.txt that is one slip away."""

    def __init__(self, vocabulary: Vocabulary, known: Iterable[str]) -> None:
        grammar = vocabulary.grammar
        self._sound = _sounds_of(tuple(grammar.sounds.items())).__getitem__
        listed = re.sub("//.*", "", vocabulary.files.get("spelling.txt", "")).split()
        self._real = {fold(form) for word in listed if word[0] == "!" for form in forms(INFLECTED + word[1:], grammar)}
        terms = [fold(form) for word in listed if word[0] != "!" for form in forms(INFLECTED + word, grammar)]
        self._by_sound = {self._sound(word): word for word in known if len(word) >= _SHORTEST_BY_SOUND}
        # Two words are one slip apart only if dropping at most a letter from each makes them the same.
        self._near: dict[str, tuple[str, ...]] = {}
        self._terms = {spelling: term for term in reversed(terms) for spelling in (self._sound(term), term)}
        for spelling in self._terms:
            for shorter in _shortened(spelling):
                self._near[shorter] = (spelling, *self._near.get(shorter, ()))
        # A slip leaves either a word's first letters or all its later ones as they are, which rules out most at once.
        self._heads = {spelling[:_HEAD] for spelling in self._terms}
        self._tails = {spelling[0] + spelling[_HEAD + more :] for spelling in self._terms for more in range(3)}

    def correct(self, word: str) -> str | None:
        if len(word) < _SHORTEST_BY_SOUND or word in self._real or not word.isalpha():
            return None
        sound = self._sound(word)
        if sound in self._by_sound or len(word) < _SHORTEST_BY_SLIP:
            return self._by_sound.get(sound)
        return self._term_near(sound) or (self._term_near(word) if word != sound else None)

    def may_be_term(self, spelling: str) -> bool:
        """A quick test that every word passes which is one slip from a term."""
        return spelling[:_HEAD] in self._heads or spelling[:1] + spelling[_HEAD + 1 :] in self._tails

    def _term_near(self, spelling: str) -> str | None:
        if not self.may_be_term(spelling):
            return None
        for shorter in filter(self._near.__contains__, _shortened(spelling)):
            for candidate in self._near[shorter]:
                if _one_slip_apart(spelling, candidate):
                    return self._terms[candidate]
        return None


@lru_cache(maxsize=4)
def _sounds_of(spellings: tuple[tuple[str, str], ...]) -> Cache[str, str]:
    """Each word as it sounds, worked out once for all of a language's spellers."""
    sounds = dict(spellings)
    letters = re.compile("|".join(sorted(sounds, key=len, reverse=True)) or "$^")
    return Cache(partial(letters.sub, lambda found: sounds[found[0]]))


def _shortened(word: str) -> list[str]:
    """The word, and the word without each letter but the first, in which people seldom slip."""
    return [word[:i] + word[i + 1 :] for i in range(len(word), 0, -1)]


def _one_slip_apart(a: str, b: str) -> bool:
    """A letter added, dropped or changed, or two swapped."""
    same = next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    a, b = a[same:], b[same:]
    return a[1:] == b or a == b[1:] or a[1:] == b[1:] or a[1::-1] + a[2:] == b
