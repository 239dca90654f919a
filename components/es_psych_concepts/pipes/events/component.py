"""The pipeline component that dates the mentions, and reads the method of an attempt."""

import json
from bisect import bisect_left
from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter

from spacy.tokens import Doc, Span

from es_psych_concepts.core.extensions import SpanFields
from es_psych_concepts.core.fields import BREAK
from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.keys import EDGES_KEY, MENTIONS_KEY
from es_psych_concepts.core.spans import flags_of, note_date_of
from es_psych_concepts.matching.automaton import Search
from es_psych_concepts.matching.triggers import Triggers, sentences_at
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.vocabulary.findings import METHODS, wordings_for

from ..base import VocabularyPipe
from ..batches import InBatches
from ..clues import Clue, Clues, data_file
from . import calendar, scope
from .methods import NONE, method_of
from .story import resolved

DATES, SCOPE, METHOD_WORDS = "events/dates.txt", "events/scope.txt", "events/methods.txt"
_DID_NOT_HAPPEN = frozenset(("negated", "hypothetical"))
# How many words before its sentence "el último" finds its mention.
_BEFORE_SENTENCE = 10

_FIELDS = SpanFields("event", ("event_date", "event_date_text", "method"))


class Events(InBatches, VocabularyPipe):
    """`psych_events`: reads when each mention in `doc.spans["sc"]` happened or began, and how an attempt was made.

    Without `doc._.note_date`, only dates that are written with their year are read.

    Extensions:
        span._.event_date: "2021", "2021-03", "2021-03-14" or None. What is denied or hypothetical has none.
        span._.event_date_text: The words that give the date.
        span._.method: Of an attempt or self-harm: "poisoning", "hanging", "cutting", "jumping", "vehicle", "drowning",
            "firearm", "burning", "hitting" or None.

    Parameters:
        vocabulary: The name or folder of a vocabulary. What its events/ folder lacks comes from "psychiatry".

    Example:
        >>> import datetime, spacy
        >>> nlp = spacy.load("es_psych_concepts")
        >>> doc = nlp.make_doc("Intento de suicidio con fármacos hace 3 años.")
        >>> doc._.note_date = datetime.date(2024, 5, 2)
        >>> [(span._.event_date, span._.method) for span in nlp(doc).spans["sc"]]
        [('2021', 'poisoning')]
    """

    extensions = _FIELDS.extensions
    mention_columns = {"event_date": str, "method": str}

    @cached_property
    def dates(self) -> Clues:
        return Clues(self.vocabulary, {DATES: calendar.KINDS}, correct_spelling=False)

    @cached_property
    def scope(self) -> Clues:
        return Clues(self.vocabulary, {SCOPE: scope.KINDS}, correct_spelling=False)

    @cached_property
    def methods(self) -> Clues:
        added = [(method, 1, text) for method, text in wordings_for(self.vocabulary, METHODS)]
        return Clues(self.vocabulary, {METHOD_WORDS: (*METHODS, NONE)}, correct_spelling=False, added=added)

    @cached_property
    def _triggers(self) -> Triggers:
        return Triggers(
            self.vocabulary,
            (rule.pattern for rule in self.dates.rules if rule.kind != calendar.UNKNOWN and not rule.excludes),
        )

    @cached_property
    def _joiners(self) -> frozenset[str]:
        return frozenset([",", *map(fold, self.vocabulary.grammar.line_joiners)])

    @cached_property
    def _numbers(self) -> dict[str, int]:
        listed = json.loads(data_file(self.vocabulary, "events/numbers.json"))
        return {fold(word): value for word, value in listed.items()}

    @cached_property
    def _concepts(self) -> dict[str, frozenset[str]]:
        return {
            key: frozenset(ids) for key, ids in json.loads(data_file(self.vocabulary, "events/concepts.json")).items()
        }

    def annotate(self, docs: list[Doc]) -> None:
        notes = [_Note(doc) for doc in docs if doc.spans.get(MENTIONS_KEY)]
        searches = [note.search(self._triggers.positions(note.words)) for note in notes]
        for note, (dates,) in zip(notes, self.dates.find_each(searches), strict=True):
            note.dates = resolved(dates, note.words, note_date_of(note.doc), self._numbers)
        searches = [note.search(note.dates_near_mentions()) for note in notes]
        for note, search, (clues,) in zip(notes, searches, self.scope.find_each(searches), strict=True):
            if search.sentences:
                note.set_dates(search, clues, self._concepts["acts"], self._joiners)
        acts = [note.happened(self._concepts["with_method"]) for note in notes]
        searches = [note.search(start for start, _, _ in each) for note, each in zip(notes, acts, strict=True)]
        for note, each, (clues,) in zip(notes, acts, self.methods.find_each(searches), strict=True):
            places = [(start, end) for start, end, _ in each]
            in_dates = {position for when in note.dates for position in range(when.start, when.end)} if each else ()
            for start, end, span in each:
                _FIELDS.set("method", span, method_of(start, end, clues, places, in_dates))


class _Note:
    def __init__(self, doc: Doc) -> None:
        self.doc, self.words = doc, words_of(doc)
        self.spans = sorted(doc.spans[MENTIONS_KEY], key=attrgetter("start", "end"))
        self.dates: dict[Clue, str | None] = {}

    @cached_property
    def _sentences(self) -> list[tuple[int, int]]:
        return self.words.sentences(self.doc)

    def search(self, positions: Iterable[int]) -> Search:
        """The sentences with one of the positions."""
        wanted = list(positions)
        return Search(self.words.texts, sentences_at(wanted, self._sentences) if wanted else [])

    def _placed(self, spans: Iterable[Span]) -> list[tuple[int, int, Span]]:
        return [(self.words.position(span.start), self.words.position(span.end), span) for span in spans]

    def _near(self, sentence: tuple[int, int]) -> list[Span]:
        """The mentions in a sentence, and those just before it."""
        tokens = self.words.tokens[max(0, sentence[0] - _BEFORE_SENTENCE)], self.words.tokens[sentence[1] - 1] + 1
        first, last = (bisect_left(self.spans, token, key=attrgetter("start")) for token in tokens)
        return self.spans[first:last]

    def dates_near_mentions(self) -> list[int]:
        return [
            start
            for start, end in {when.sentence for when, day in self.dates.items() if day}
            if self._near((start, end))
        ]

    def happened(self, labels: frozenset[str]) -> list[tuple[int, int, Span]]:
        return self._placed(span for span in self.spans if span.label_ in labels and _happened(span))

    def set_dates(self, search: Search, clues: list[Clue], acts: frozenset[str], joiners: frozenset[str]) -> None:
        read, words = set(search.sentences), self.words
        near = {id(span): span for sentence in search.sentences for span in self._near(sentence)}
        targets = [
            (scope.Target(start, end, span.label_, span.label_ in acts, _happened(span)), span)
            for start, end, span in self._placed(near.values())
        ]
        edges = {words.position(edge.start): edge.label_ for edge in self.doc.spans.get(EDGES_KEY, ())}
        # A line may end inside a sentence only because it is full, but a wrong date is worse than none.
        openings = {start for start, _ in read} | {end for _, end in read}
        edges |= {at: BREAK for at in words.line_breaks.keys() - openings if words.folded[at - 1] not in joiners}
        reach = scope.Scope(words.folded, [target for target, _ in targets], clues, edges)
        dated = reach.dated([when for when in self.dates if when.sentence in read])
        for target, span in targets:
            if (when := dated.get(target)) and (day := self.dates[when]):
                _FIELDS.write(span, (day, words.span(self.doc, when.start, when.end).text, None))


def _happened(span: Span) -> bool:
    return _DID_NOT_HAPPEN.isdisjoint(flags_of(span))
