"""The pipeline component that reads the totals of rating scales."""

from bisect import bisect_left
from functools import cached_property
from math import inf

from spacy.tokens import Doc, Span

from es_psych_concepts.core.keys import SCALES_KEY, SECTIONS_KEY
from es_psych_concepts.core.readings import READING_EXTENSIONS, Reading, set_reading
from es_psych_concepts.matching.automaton import Search
from es_psych_concepts.matching.triggers import Triggers, sentences_at
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.vocabulary.scales import NAMES, WORDS, Scale, scales_of

from ..base import VocabularyPipe
from ..batches import InBatches
from ..clues import Clue, Clues, longest
from .totals import ITEMS_REACH, KINDS, Score, Totals

# A name under this header belongs to another instrument, whose numbers are no scale's.
OTHER = "other"


class Scales(InBatches, VocabularyPipe):
    """`psych_scales`: reads the total scores that a note gives for the patient.

    Extensions:
        `doc.spans["scales"]` has a span for each score, over the scale's name and the number, with the scale as label.
        span._.value: The total, or None if the scale cannot have it.
        span._.value_text: The number as it is written.
        span._.value_flag: "out_of_range" where there is no value.

    Parameters:
        vocabulary: The name or folder of a vocabulary. What its scales/ folder lacks comes from "psychiatry".

    Example:
        >>> import spacy
        >>> doc = spacy.load("es_psych_concepts")("Sin ideas de muerte, PHQ-9: 14 (corte 10). MMSE 27/30.")
        >>> [(span.label_, span._.value) for span in doc.spans["scales"]]
        [('phq9', 14.0), ('mmse', 27.0)]
    """

    extensions = READING_EXTENSIONS

    @cached_property
    def scales(self) -> dict[str, Scale]:
        return scales_of(self.vocabulary)

    @cached_property
    def names(self) -> Clues:
        return Clues(self.vocabulary, {NAMES: [*self.scales, OTHER]}, correct_spelling=False)

    @cached_property
    def words(self) -> Clues:
        return Clues(self.vocabulary, {WORDS: KINDS}, correct_spelling=False)

    @cached_property
    def _triggers(self) -> Triggers:
        rules = (rule for rule in self.names.rules if rule.kind != OTHER and not rule.excludes)
        return Triggers(self.vocabulary, (rule.pattern for rule in rules))

    def annotate(self, docs: list[Doc]) -> None:
        searches = []
        for doc in docs:
            words = words_of(doc)
            found = self._triggers.positions(words)
            searches.append(Search(words.texts, sentences_at(found, words.sentences(doc)) if found else []))
            doc.spans[SCALES_KEY] = []
        named = [
            (doc, _around(doc, names))
            for doc, (names,) in zip(docs, self.names.find_each(searches), strict=True)
            if any(name.kind != OTHER for name in names)
        ]
        searches = [search for _, search in named]
        both = zip(self.names.find_each(searches), self.words.find_each(searches), strict=True)
        for (doc, _), ((names,), (clues,)) in zip(named, both, strict=True):
            words = words_of(doc)
            headings = [words.position(section.start) for section in doc.spans.get(SECTIONS_KEY, ())]
            totals = Totals(words, longest(names), clues, headings)
            doc.spans[SCALES_KEY] = [_span(doc, score) for score in totals.scores(self.scales)]


def _around(doc: Doc, names: list[Clue]) -> Search:
    """The sentences of the names, and those in which a total may follow a list of items."""
    words = words_of(doc)
    sentences, numbers = words.sentences(doc), set[int]()
    for name in names:
        numbers.update(
            range(bisect_left(sentences, name.sentence), bisect_left(sentences, (name.end + ITEMS_REACH, inf)))
        )
    return Search(words.texts, [sentences[number] for number in sorted(numbers)])


def _span(doc: Doc, score: Score) -> Span:
    words, (name, scale, number) = words_of(doc), score
    span = words.span(doc, min(name.start, number.start), max(name.end, number.end), scale.id)
    fits = scale.minimum <= number.value <= (number.out_of or max(scale.maxima))
    written = words.span(doc, number.start, number.end).text
    set_reading(span, Reading(number.value if fits else None, None, None, written, None if fits else "out_of_range"))
    return span
