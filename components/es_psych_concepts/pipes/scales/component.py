"""The pipeline component that reads the totals of rating scales."""

from bisect import bisect_left
from functools import cached_property
from math import inf
from typing import Any

from spacy.tokens import Doc, Span

from es_psych_concepts.core.keys import SCALES_KEY, SECTIONS_KEY
from es_psych_concepts.core.mention import Evidence
from es_psych_concepts.core.readings import READING_EXTENSIONS, Reading, set_reading
from es_psych_concepts.core.span_tables import SpanTable
from es_psych_concepts.core.spans import note_date_of, set_status
from es_psych_concepts.matching.automaton import Search
from es_psych_concepts.matching.triggers import Triggers, sentences_at
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.vocabulary.findings import wordings_for
from es_psych_concepts.vocabulary.scales import NAMES, WORDS, Scale, scales_of

from ..base import VocabularyPipe
from ..batches import InBatches
from ..clues import Clue, Clues, longest
from .moments import earlier_ones
from .totals import ITEMS_REACH, KINDS, Score, Totals

# A name under this header belongs to another instrument, whose numbers are no scale's.
OTHER = "other"


def _cells(span: Span) -> tuple[Any, ...]:
    return span.label_, span._.value, int(span._.is_historical), span._.value_flag


class Scales(InBatches, VocabularyPipe):
    """`psych_scales`: reads the total scores that a note gives for the patient.

    Extensions:
        `doc.spans["scales"]` has a span for each score, over the scale's name and the number, with the scale as label.
        span._.value: The total, or None if the scale cannot have it.
        span._.is_historical: Whether the note gives it for an earlier time, as in "previo 19".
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
    span_tables = {SCALES_KEY: SpanTable({"scale": str, "value": float, "historical": int, "value_flag": str}, _cells)}

    @cached_property
    def scales(self) -> dict[str, Scale]:
        return scales_of(self.vocabulary)

    @cached_property
    def names(self) -> Clues:
        added = [(scale, 0, text) for scale, text in wordings_for(self.vocabulary, self.scales)]
        return Clues(self.vocabulary, {NAMES: [*self.scales, OTHER]}, correct_spelling=False, added=added)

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
            ours_first = sorted(names, key=lambda name: name.kind == OTHER)
            scores = Totals(words, longest(ours_first), clues, headings).scores(self.scales)
            earlier = earlier_ones(scores, clues, words.folded, note_date_of(doc))
            doc.spans[SCALES_KEY] = [_span(doc, score, earlier.get(score)) for score in scores]


def _around(doc: Doc, names: list[Clue]) -> Search:
    """The sentences of the names, and those in which a total may follow a list of items."""
    words = words_of(doc)
    sentences, numbers = words.sentences(doc), set[int]()
    for name in names:
        numbers.update(
            range(bisect_left(sentences, name.sentence), bisect_left(sentences, (name.end + ITEMS_REACH, inf)))
        )
    return Search(words.texts, [sentences[number] for number in sorted(numbers)])


def _span(doc: Doc, score: Score, earlier_by: Clue | None) -> Span:
    words, (name, scale, number) = words_of(doc), score
    span = words.span(doc, min(name.start, number.start), max(name.end, number.end), scale.id)
    fits = scale.minimum <= number.value <= (number.out_of or max(scale.maxima))
    written = words.span(doc, number.start, number.end).text
    set_reading(span, Reading(number.value if fits else None, None, None, written, None if fits else "out_of_range"))
    cues = [Evidence("historical", "earlier_score", *words.characters(*earlier_by[:2]))] if earlier_by else []
    set_status(span, cues)
    return span
