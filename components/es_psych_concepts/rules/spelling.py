"""Recognise misspelt words, without mistaking one real word for another."""

import re
from collections.abc import Iterable

from ..text.words import fold
from ..vocabulary import Vocabulary
from .inflection import forms
from .notation import INFLECTED

_SHORTEST_BY_SOUND = 5
_SHORTEST_BY_SLIP = 6


class Speller:
    """Maps a word to a known word that sounds the same, or to a term of spelling.txt that is one slip away."""

    def __init__(self, vocabulary: Vocabulary, known: Iterable[str]) -> None:
        grammar = vocabulary.grammar
        self._sounds = grammar.sounds
        self._letters = re.compile("|".join(sorted(self._sounds, key=len, reverse=True)) or "$^")
        listed = re.sub("//.*", "", vocabulary.files.get("spelling.txt", "")).split()
        self._real = {fold(form) for word in listed if word[0] == "!" for form in forms(INFLECTED + word[1:], grammar)}
        terms = [fold(form) for word in listed if word[0] != "!" for form in forms(INFLECTED + word, grammar)]
        self._by_sound = {self._sound(word): word for word in known if len(word) >= _SHORTEST_BY_SOUND}
        # One slip leaves either the first three letters or the last three, and never the very first, in place.
        self._near: dict[str, list[tuple[str, str]]] = {}
        for term in terms:
            for handle in _handles(sound := self._sound(term)):
                self._near.setdefault(handle, []).append((sound, term))

    def _sound(self, word: str) -> str:
        return self._letters.sub(lambda letters: self._sounds[letters[0]], word)

    def correct(self, word: str) -> str | None:
        if len(word) < _SHORTEST_BY_SOUND or word in self._real or not word.isalpha():
            return None
        sound = self._sound(word)
        if sound in self._by_sound or len(word) < _SHORTEST_BY_SLIP:
            return self._by_sound.get(sound)
        for handle in _handles(sound):
            for candidate, term in self._near.get(handle, ()):
                if abs(len(candidate) - len(sound)) < 2 and _one_slip_apart(sound, candidate):
                    return term
        return None


def _handles(sound: str) -> tuple[str, str]:
    return sound[:3], f"{sound[:1]}-{sound[-3:]}"


def _one_slip_apart(a: str, b: str) -> bool:
    """A letter added, dropped or changed, or two swapped."""
    same = next((i for i, (x, y) in enumerate(zip(a, b, strict=False)) if x != y), min(len(a), len(b)))
    a, b = a[same:], b[same:]
    return a[1:] == b or a == b[1:] or a[1:] == b[1:] or a[1::-1] + a[2:] == b
