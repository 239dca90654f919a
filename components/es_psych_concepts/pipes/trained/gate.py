"""From the models' guesses to the mentions of the engine `trained`."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from spacy.tokens import Doc, Span

from es_psych_concepts.matching.automaton import Automaton
from es_psych_concepts.matching.notation import Notation
from es_psych_concepts.matching.passages import passages
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.vocabulary import Phrase

from ..base import VocabularyPipe
from .guesses import read_scored, write_scored

TRAINED = "trained"
RULES = "rules"
# A note of up to so many words and marks is a field, such as a reason for the visit. It nearly always names a symptom,
# which the short lines of a long note, with its headings and names, do not.
MAX_FIELD_LENGTH = 7


class Candidate(NamedTuple):
    span: Span
    score: float
    is_in_field: bool
    is_in_short_sentence: bool


class Thresholds(NamedTuple):
    """The scores that a guess needs. Prose has far more words that are no mention, so it has its own."""

    in_fields: float
    in_prose: float
    # Concepts that need more than that.
    raised: dict[str, float]

    def passes(self, candidate: Candidate) -> bool:
        shared = self.in_fields if candidate.is_in_field else self.in_prose
        return candidate.score >= max(shared, self.raised.get(candidate.span.label_, 0))


class Gate(VocabularyPipe):
    """`psych_trained`: turns the models' guesses into mentions. A guess gets the mean of the models' scores.

    `psych-concepts train hybrid` chooses the parameters on labelled notes.

    Extensions:
        doc.spans["trained"]: The guesses that pass, for the merge. Their scores are in its `attrs["scores"]`.

    Parameters:
        vocabulary: A vocabulary's name or folder. No guess passes on one of its exclusions.
        models: The span groups that hold the guesses.
        in_fields, in_prose: The score that a guess needs in a note of a few words, and in any other.
        raised: A higher score for single concepts.

    Example:
        >>> import es_psych_concepts
        >>> nlp = es_psych_concepts.load()
        >>> gate = nlp.add_pipe("psych_trained", "trained", before="merge", config={"models": ["spancat"]})
        >>> doc = nlp.make_doc("Cuenta ovejas")
        >>> write_scored(doc, "spancat", [(Span(doc, 0, 2, "insomnia"), 0.9)])  # as a model would
        >>> [(span.text, span.label_) for span in nlp(doc).spans["sc"]]
        [('Cuenta ovejas', 'insomnia')]
    """

    def __init__(self, name: str, vocabulary: str, models: list[str], thresholds: Thresholds) -> None:
        super().__init__(name, vocabulary)
        self.models = models
        self.thresholds = thresholds

    @cached_property
    def _exclusions(self) -> Automaton[Phrase]:
        notation = Notation(self.vocabulary)
        rules = [(notation.parse(phrase.text), phrase) for phrase in self.vocabulary.phrases if phrase.excludes]
        return Automaton(notation, rules, correct_spelling=False)

    def __call__(self, doc: Doc) -> Doc:
        passed = filter(self.thresholds.passes, self.candidates(doc, self.models))
        write_scored(doc, TRAINED, [(candidate.span, candidate.score) for candidate in passed])
        return doc

    def candidates(self, doc: Doc, models: Sequence[str]) -> Iterator[Candidate]:
        """The guesses, except on the vocabulary's look-alikes and on words that the rules read as something else."""
        words, lineage = words_of(doc), self.vocabulary.lineage
        bounds = [(first, first + len(text)) for first, text in passages(doc)]
        ruled = defaultdict(set)
        for mention in doc.spans.get(RULES, ()):
            for i in range(mention.start, mention.end):
                ruled[i].add(mention.label_)
        for span, score in _averaged(doc, models):
            label, start, end = span.label_, words.position(span.start), words.position(span.end)
            others = {other for i in range(span.start, span.end) for other in ruled.get(i, ())}
            if label not in self.vocabulary.concepts or (others and label not in others):
                continue
            first, last = bounds[bisect_right(bounds, start, key=lambda each: each[0]) - 1]
            if not any(
                match.start < end and start < match.end and match.value.concept in lineage(label)
                for match in self._exclusions.find(words.texts, first, last)
            ):
                yield Candidate(span, score, len(words) <= MAX_FIELD_LENGTH, last - first <= MAX_FIELD_LENGTH)


def _averaged(doc: Doc, models: Sequence[str]) -> list[tuple[Span, float]]:
    """Overlapping guesses of one concept become one, with the bounds of the surest."""
    guesses = [(span, score, model) for model in models for span, score in read_scored(doc, model)]
    merged: list[tuple[Span, dict[str, float]]] = []
    scores_at: dict[tuple[int, str], dict[str, float]] = {}
    for span, score, model in sorted(guesses, key=lambda guess: -guess[1]):
        places = [(i, span.label_) for i in range(span.start, span.end)]
        scores = next((scores_at[place] for place in places if place in scores_at), None)
        if scores is None:
            merged.append((Span(doc, span.start, span.end, span.label_, span_id=TRAINED), scores := {}))
            scores_at.update(dict.fromkeys(places, scores))
        scores.setdefault(model, score)
    merged.sort(key=lambda each: (each[0].start, each[0].end))
    return [(span, sum(scores.values()) / len(models)) for span, scores in merged]
