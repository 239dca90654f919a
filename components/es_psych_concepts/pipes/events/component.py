"""The pipeline component that dates the mentions, and reads the method of an attempt."""

import json
from functools import cached_property

from spacy.tokens import Doc, Span

from es_psych_concepts.core.extensions import SpanFields
from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.keys import EDGES_KEY, MENTIONS_KEY
from es_psych_concepts.core.spans import flags_of, note_date_of
from es_psych_concepts.matching.automaton import Search
from es_psych_concepts.matching.triggers import Triggers, sentences_at
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.vocabulary.findings import METHODS, wordings_for

from ..base import VocabularyPipe
from ..batches import InBatches
from ..clues import Clue, Clues, data_file, longest
from . import calendar, scope
from .methods import NONE, method_of

DATES, SCOPE, METHOD_WORDS = "events/dates.txt", "events/scope.txt", "events/methods.txt"
_DID_NOT_HAPPEN = frozenset(("negated", "hypothetical"))
# How many words back "desde entonces" finds its date, and a story keeps its year.
_STORY_WORDS = 40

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
        return Triggers(self.vocabulary, (rule.pattern for rule in self.dates.rules if rule.kind != "unknown"))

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
            note.resolve(longest(dates), self._numbers)
        searches = [note.search([when.start for when, day in note.dates.items() if day], back=False) for note in notes]
        for note, search, (clues,) in zip(notes, searches, self.scope.find_each(searches), strict=True):
            if search.sentences:
                note.set_dates(search, clues, self._concepts["acts"])
        acts = [note.happened(self._concepts["with_method"]) for note in notes]
        searches = [
            note.search([start for start, _, _ in each], back=False) for note, each in zip(notes, acts, strict=True)
        ]
        for note, each, (clues,) in zip(notes, acts, self.methods.find_each(searches), strict=True):
            places = [(start, end) for start, end, _ in each]
            in_dates = {position for when in note.dates for position in range(when.start, when.end)} if each else ()
            for start, end, span in each:
                _FIELDS.set("method", span, method_of(start, end, clues, places, in_dates))


class _Note:
    def __init__(self, doc: Doc) -> None:
        self.doc, self.words = doc, words_of(doc)
        at, self.sentences = self.words.position, self.words.sentences(doc)
        spans = ((at(span.start), at(span.end), span) for span in doc.spans[MENTIONS_KEY])
        self.mentions = sorted(spans, key=lambda mention: mention[:2])
        self._with_mentions = set(sentences_at((start for start, _, _ in self.mentions), self.sentences))
        self.dates: dict[Clue, str | None] = {}

    def search(self, positions: list[int], back: bool = True) -> Search:
        """The sentences with one of the positions and a mention or, if `back`, just before one with a mention."""
        openings = {start for start, _ in self._with_mentions} if back else ()
        found = sentences_at(positions, self.sentences)
        return Search(self.words.texts, [each for each in found if each in self._with_mentions or each[1] in openings])

    def happened(self, labels: frozenset[str]) -> list[tuple[int, int, Span]]:
        return [each for each in self.mentions if each[2].label_ in labels and _happened(each[2])]

    def resolve(self, dates: list[Clue], numbers: dict[str, int]) -> None:
        today, last_end, last = note_date_of(self.doc), 0, None
        for when in dates:
            words = self.words.folded[when.start : when.end]
            last = last if when.start - last_end <= _STORY_WORDS else None
            day = last if when.kind == calendar.SINCE_THEN else calendar.date_of(when, words, today, numbers)
            # In "En 2015 enviudó y en marzo recayó", March is not the last one.
            if day and last and when.kind == calendar.WRITTEN and int(last[:4]) < int(day[:4]) - 1:
                is_same_line = self.words.line_breaks.keys().isdisjoint(range(last_end, when.start + 1))
                if is_same_line and not calendar.has_year(words):
                    self.dates[when] = None
                    continue
            self.dates[when], last_end, last = day, when.end, day

    def set_dates(self, search: Search, clues: list[Clue], acts: frozenset[str]) -> None:
        read = set(search.sentences)
        inside = {position for start, end in read for position in range(start, end)}
        targets = [
            (scope.Target(start, end, span.label_ in acts, _happened(span)), span)
            for start, end, span in self.mentions
            if start in inside
        ]
        edges = {self.words.position(edge.start): edge.label_ for edge in self.doc.spans.get(EDGES_KEY, ())}
        reach = scope.Scope(self.words.folded, [target for target, _ in targets], clues, edges)
        dated = reach.dated([when for when in self.dates if when.sentence in read])
        for target, span in targets:
            if (when := dated.get(target)) and (target.is_act or when.kind != calendar.TODAY):
                _FIELDS.set("event_date", span, self.dates[when])
                _FIELDS.set("event_date_text", span, self.words.span(self.doc, when.start, when.end).text)


def _happened(span: Span) -> bool:
    return _DID_NOT_HAPPEN.isdisjoint(flags_of(span))
