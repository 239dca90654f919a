"""What the span models learn from: the sentences of gold notes and a vocabulary's phrases, varied without end."""

import random
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from heapq import nsmallest
from itertools import pairwise
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span

from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.keys import MENTIONS_KEY
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.matching.passages import Passage, is_word, passages
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.pipes.trained.guesses import Guess
from es_psych_concepts.vocabulary import Phrase

from ..synthesis.generation import language_settings
from ..synthesis.wordings import Wordings

# How often a sample is varied in each way.
_PART, _FRAME, _JOIN, _TYPO, _NO_ACCENTS, _OPPOSITE = 0.3, 0.3, 0.2, 0.3, 0.25, 0.35
_MIN_TYPO_LENGTH = 6
_WORDINGS_PER_CONCEPT = 150


class Sample(NamedTuple):
    words: Passage
    labels: tuple[Guess, ...] = ()

    def part(self, start: int, end: int) -> "Sample":
        """With what lies here of each label."""
        labels = (Guess(max(each.start, start) - start, min(each.end, end) - start, each.label) for each in self.labels)
        return Sample(self.words[start:end], tuple(label for label in labels if label.start < label.end))

    def then(self, other: "Sample") -> "Sample":
        shift = len(self.words)
        moved = (Guess(each.start + shift, each.end + shift, each.label) for each in other.labels)
        return Sample(self.words + other.words, (*self.labels, *moved))


def samples_of(notes: Sequence[GoldNote], nlp: Language) -> list[Sample]:
    """The notes' sentences, as the pipeline cuts them."""
    samples = []
    for note, doc in zip(notes, nlp.pipe(note.text for note in notes), strict=True):
        spans = (doc.char_span(each.start, each.end, each.label, alignment_mode="expand") for each in note.spans)
        samples += _samples(doc, filter(None, spans))
    return samples


def _samples(doc: Doc, spans: Iterable[Span]) -> list[Sample]:
    position, found = words_of(doc).position, list(passages(doc))
    ends = [first + len(words) for first, words in found]
    labels = defaultdict(list)
    for span in spans:
        start, end = position(span.start), position(span.end)
        labels[bisect_left(ends, start + 1)].append((start, end, span.label_))
    return [
        Sample(words, tuple(Guess(s - first, e - first, label) for s, e, label in labels[number])).part(0, len(words))
        for number, (first, words) in enumerate(found)
    ]


class _Phrases:
    """A vocabulary's phrases and look-alikes spelled out. The rules label each when it is first drawn."""

    def __init__(self, nlp: Language, known: Iterable[str], seed: int) -> None:
        self._nlp, self._random = nlp, random.Random(seed)
        self._labelled = cache(self._label)
        opposites = language_settings(vocabulary_of(nlp))["opposites"]
        self._opposites = {word: normal for words, normal in opposites.items() for word in words.split()}
        wordings = Wordings(vocabulary_of(nlp), known, seed)
        by_concept: dict[str, list[tuple[str, Phrase]]] = defaultdict(list)
        for phrase in vocabulary_of(nlp).phrases:
            by_concept[phrase.concept] += [(text, phrase) for text in wordings.of(phrase)]
        # Short wordings are written more often, and are less often ungrammatical.
        self._options = [
            nsmallest(_WORDINGS_PER_CONCEPT, options, key=lambda each: len(each[0].split()) * self._random.random())
            for options in by_concept.values()
            if options
        ]

    def draw(self) -> list[Sample]:
        """Concepts take equal turns. A wording that the rules do not read as its phrase gives nothing."""
        if not self._options:
            return []
        text, phrase = self._random.choice(self._random.choice(self._options))
        words = text.split()
        faults = [position for position, word in enumerate(words) if word in self._opposites]
        # "Poor sleep" teaches that "sleep" is a mention, unless "good sleep" is there to show that it is none.
        if len(faults) == 1 and not phrase.excludes and self._random.random() < _OPPOSITE:
            words[faults[0]] = self._random.choice(self._opposites[words[faults[0]]])
            text, phrase = " ".join(filter(None, words)), replace(phrase, excludes=True)
        return self._labelled(text, phrase)

    def _label(self, text: str, phrase: Phrase) -> list[Sample]:
        doc, lineage = self._nlp(text), vocabulary_of(self._nlp).lineage
        is_found = any(phrase.concept in lineage(span.label_) for span in doc.spans[MENTIONS_KEY])
        return _samples(doc, doc.spans[MENTIONS_KEY]) if is_found != phrase.excludes else []


class SampleStream:
    """Shuffled sentences, among which `phrase_share` of the samples are the vocabulary's phrases."""

    def __init__(self, sentences: Sequence[Sample], nlp: Language, phrase_share: float, seed: int) -> None:
        # Most of a real note is no mention, and most of a synthetic one is.
        self._sentences = [*sentences, *(sample for sample in sentences if not sample.labels)]
        self._random = random.Random(seed)
        self._phrases = _Phrases(nlp, (word for sample in sentences for word in sample.words), seed)
        self._phrase_share = phrase_share
        self._settings = language_settings(vocabulary_of(nlp))

    def __iter__(self) -> Iterator[Sample]:
        plain = self._plain()
        for sample in plain:
            while self._chance(_JOIN):
                sample = sample.then(self._words(self._random.choice(self._settings["joiners"]))).then(next(plain))
            yield self._mistyped(sample)

    def _plain(self) -> Iterator[Sample]:
        while True:
            for sentence in self._random.sample(self._sentences, len(self._sentences)):
                yield self._clause(sentence) if self._chance(_PART) else sentence
                while self._chance(self._phrase_share):
                    yield from map(self._framed, self._phrases.draw())

    def _framed(self, phrase: Sample) -> Sample:
        """Among words such as cues, which are no part of the mention."""
        if not self._chance(_FRAME):
            return phrase
        before, after = self._random.choice(self._settings["frames"]).split("{}")
        return self._words(before).then(phrase).then(self._words(after))

    def _clause(self, sample: Sample) -> Sample:
        """A mention alone, or what lies between two marks, as in the field of a form."""
        marks = [
            position
            for position, word in enumerate(sample.words)
            if not is_word(word) and not any(each.start <= position < each.end for each in sample.labels)
        ]
        places = [(start + 1, end) for start, end in pairwise([-1, *marks, len(sample.words)]) if start + 1 < end]
        outermost = [
            (each.start, each.end)
            for each in sample.labels
            if all(
                each.start <= other.start and other.end <= each.end for other in filter(each.overlaps, sample.labels)
            )
        ]
        return sample.part(*self._random.choice(places + outermost))

    def _mistyped(self, sample: Sample) -> Sample:
        words = [fold(word) or word for word in sample.words] if self._chance(_NO_ACCENTS) else list(sample.words)
        long = [position for position, word in enumerate(words) if len(word) >= _MIN_TYPO_LENGTH]
        if long and self._chance(_TYPO):
            position = self._random.choice(long)
            word = words[position]
            i, letter = self._random.randrange(1, len(word) - 1), self._random.choice(word)
            slip = self._random.choice([word[i + 1] + word[i], word[i], letter + word[i : i + 2], letter + word[i + 1]])
            words[position] = word[:i] + slip + word[i + 2 :]
        return Sample(tuple(words), sample.labels)

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    @staticmethod
    def _words(text: str) -> Sample:
        return Sample(tuple(text.split()))
