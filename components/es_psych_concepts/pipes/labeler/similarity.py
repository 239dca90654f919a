"""The cosine between a stretch of text and each label, over the TF-IDF of unigrams and bigrams."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from es_psych_concepts.core.folding import fold
from es_psych_concepts.matching.inflection import forms
from es_psych_concepts.matching.notation import INFLECTED
from es_psych_concepts.matching.tokenizer import TOKEN
from es_psych_concepts.vocabulary import Vocabulary

# A window may be this many words longer than the label's wording.
SLACK = 2


class Window(NamedTuple):
    start: int
    end: int
    label: str
    score: float

    @property
    def places(self) -> set[tuple[int, str]]:
        return {(position, self.label) for position in range(self.start, self.end)}


@dataclass(frozen=True)
class Weights:
    """Inverse document frequencies. Terms of no label share `other`, so that a saved fit holds no word of any note."""

    of_term: dict[str, float]
    unseen: float
    other: float


class Wordings:
    """The labels' names as terms. A name with brackets or semicolons gives a wording for each part."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        named = [
            (concept.id, words)
            for concept in vocabulary.concepts.values()
            for part in (concept.name or concept.id).replace("(", ";").split(";")
            if (words := [word for word in TOKEN.findall(part.lower()) if word.isalnum()])
        ]
        self._base_forms = {
            fold(form): fold(word)
            for _, words in named
            for word in words
            for form in forms(INFLECTED + word, vocabulary.grammar)
        }
        self.labelled = [(label, self.words(map(fold, words))) for label, words in named]
        self.terms = {term for _, words in self.labelled for term in terms_of(words)}

    def words(self, folded: Iterable[str]) -> list[str]:
        """Folded words, each in the form that the labels have it, and "" for punctuation."""
        return [self._base_forms.get(word, word) if word.isalnum() else "" for word in folded]

    def weigh(self, texts: Iterable[list[str]]) -> Weights:
        """Smoothed IDF over the texts and the labels."""
        documents = [set(terms_of(words)) for words in (*texts, *(words for _, words in self.labelled))]
        frequency = Counter(term for document in documents for term in document)
        idf = {term: math.log((1 + len(documents)) / (1 + count)) + 1 for term, count in frequency.items()}
        others = [idf[term] for term in sorted(frequency.elements()) if term not in self.terms]
        unseen = math.log(1 + len(documents)) + 1
        other = sum(others) / len(others) if others else unseen
        return Weights({term: round(idf[term], 3) for term in sorted(self.terms)}, round(unseen, 3), round(other, 3))


def terms_of(words: list[str]) -> list[str]:
    words = list(filter(None, words))
    return words + [f"{first} {second}" for first, second in pairwise(words)]


class Similarity:
    def __init__(self, wordings: Wordings, weights: Weights) -> None:
        self._labelled = wordings.labelled
        self._idf = {term: weights.of_term.get(term, weights.unseen) for term in wordings.terms}
        self._other = weights.other
        self._vectors = [self._unit_vector(words) for _, words in self._labelled]
        self._index: dict[str, list[tuple[int, float]]] = {}
        for number, vector in enumerate(self._vectors):
            for term, weight in vector.items():
                self._index.setdefault(term, []).append((number, weight))

    def _unit_vector(self, words: list[str]) -> dict[str, float]:
        vector = {term: count * self._idf.get(term, self._other) for term, count in Counter(terms_of(words)).items()}
        length = math.hypot(*vector.values())
        return {term: weight / length for term, weight in vector.items()}

    def of_section(self, words: list[str]) -> dict[str, float]:
        """The study's form: the whole text against each label."""
        cosines: dict[int, float] = {}
        for term, weight in self._unit_vector(words).items():
            for number, label_weight in self._index.get(term, ()):
                cosines[number] = cosines.get(number, 0) + weight * label_weight
        return {
            self._labelled[number][0]: round(cosines[number], 6) for number in sorted(cosines, key=cosines.__getitem__)
        }

    def windows(self, words: list[str], floor: float) -> Iterator[Window]:
        """The short stretches of a sentence whose cosine with a label reaches the floor."""
        shared: dict[int, float] = {}
        for term in dict.fromkeys(terms_of(words)):
            for number, weight in self._index.get(term, ()):
                shared[number] = shared.get(number, 0) + weight * weight
        for number, squares in shared.items():
            # No window can do better than one that holds the shared terms and nothing else.
            if round(math.sqrt(squares), 6) >= floor:
                yield from (window for window in self._windows_for(number, words) if window.score >= floor)

    def _windows_for(self, number: int, words: list[str]) -> Iterator[Window]:
        (label, wording), vector = self._labelled[number], self._vectors[number]
        anchors = [position for position, word in enumerate(words) if word in vector]
        most = len(wording) + SLACK
        for index, start in enumerate(anchors):
            for last in anchors[index : index + most]:
                if last - start < 2 * most and sum(map(bool, window := words[start : last + 1])) <= most:
                    cosine = sum(weight * vector.get(term, 0) for term, weight in self._unit_vector(window).items())
                    yield Window(start, last + 1, label, round(cosine, 6))
