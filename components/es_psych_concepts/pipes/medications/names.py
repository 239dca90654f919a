"""Find the names of drugs."""

import re
from dataclasses import replace
from typing import NamedTuple

from es_psych_concepts.core.folding import Cache, fold
from es_psych_concepts.matching.numbering import ByWord
from es_psych_concepts.matching.spelling import Speller
from es_psych_concepts.matching.tokenizer import TOKEN
from es_psych_concepts.matching.words import Words
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.vocabulary.medications import FOLDER, Ingredient, ingredients_of, source_of

_LOOK_ALIKES = f"{FOLDER}/look_alikes.txt"
# Shorter words are too often one letter from another word.
_SHORTEST_BY_SOUND, _SHORTEST_BY_SLIP = 6, 9
# A misspelt name still begins or ends like some name. Only such words are worth the speller's time.
_EDGE = 4


class Name(NamedTuple):
    words: list[str]
    # A brand may hold two.
    ingredients: tuple[Ingredient, ...]
    is_depot: bool
    # An abbreviation, or a brand that is also a word.
    is_unsure: bool


class Names:
    def __init__(self, vocabulary: Vocabulary) -> None:
        names: dict[tuple[str, ...], Name] = {}
        by_sound: set[str] = set()
        by_slip: set[str] = set()
        for row in ingredients_of(vocabulary).values():
            for text in (row.id, *row.names, *row.brands, *row.depot_brands, *row.unsure_names):
                words = TOKEN.findall(fold(text))
                others = names[key].ingredients if (key := tuple(words)) in names else ()
                ingredients = others if row in others else (*others, row)
                names[key] = name = Name(words, ingredients, text in row.depot_brands, text in row.unsure_names)
                if len(words) == 1 and not name.is_unsure:
                    by_sound.update(words)
                    by_slip.update(words if len(text) >= _SHORTEST_BY_SLIP else ())
        self._by_first_word: dict[str, list[Name]] = {}
        for name in sorted(names.values(), key=lambda name: -len(name.words)):
            self._by_first_word.setdefault(name.words[0], []).append(name)
        self._heads, self._tails = {word[:_EDGE] for word in self._by_first_word}, {word[-_EDGE:] for word in by_sound}
        self._long_tails = {word[-_EDGE - 1 :] for word in by_sound}
        real = re.sub("//.*", "", source_of(vocabulary, _LOOK_ALIKES).files[_LOOK_ALIKES]).split()
        spelling = " ".join([*sorted(by_slip), *(f"!{word}" for word in real)])
        self._speller = Speller(replace(vocabulary, files={"spelling.txt": spelling}), sorted(by_sound))
        self._first_words = Cache(self._first_word)
        self._begins_name = ByWord(self._begin_names)

    def _begin_names(self, texts: list[str], folded: list[str]) -> list[bool]:
        heads, tails = self._heads, self._tails
        return [(word[:_EDGE] in heads or word[-_EDGE:] in tails) and bool(self._first_words[word]) for word in folded]

    def _first_word(self, word: str) -> str:
        """The word as the table spells it, if a name begins with it, and else nothing."""
        if word in self._by_first_word:
            return word
        # In a long word, one slip near the beginning leaves more of the end whole.
        is_far = len(word) >= _SHORTEST_BY_SLIP and word[-_EDGE - 1 :] not in self._long_tails
        if len(word) < _SHORTEST_BY_SOUND or (is_far and word[:_EDGE] not in self._heads):
            return ""
        corrected = self._speller.correct(word) or ""
        return next((each for each in (corrected, corrected.removesuffix("s")) if each in self._by_first_word), "")

    def find(self, words: Words) -> list[tuple[int, Name]]:
        """The longest name at each position where one begins."""
        folded, found, end = words.folded, [], 0
        for start in self._begins_name.true_in(words.texts):
            for name in self._by_first_word[self._first_words[folded[start]]] if start >= end else ():
                if name.words[1:] == folded[start + 1 : start + len(name.words)]:
                    found.append((start, name))
                    end = start + len(name.words)
                    break
        return found
