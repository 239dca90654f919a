"""The pipeline component that reads the value of each mention whose concept has a unit."""

import re
from bisect import bisect_left
from functools import cached_property
from itertools import takewhile

from spacy.tokens import Doc, Span

from es_psych_concepts.core.keys import MENTIONS_KEY
from es_psych_concepts.core.readings import READING_EXTENSIONS, Reading, set_reading, value_words
from es_psych_concepts.core.spans import evidence_of, set_status
from es_psych_concepts.matching.plain import PlainText
from es_psych_concepts.matching.words import words_of

from ..base import VocabularyPipe
from .amounts import Choice
from .choice import after_name, before_name, linked
from .dates import date_after, date_before, first_date
from .doses import per_administration, tablets_of
from .measures import Measure, measures_of
from .scanner import Item, Scanner
from .series import latest

# How many characters from a name its value may stand.
REACH = 160
_LIST_MARK = re.compile(r"(?<!\S)(\d\d?)[.)]\s(?=[^\W\d])")


class Values(VocabularyPipe):
    """`psych_values`: reads the value of each mention in `doc.spans["sc"]` whose concept has a row in values.tsv.

    Extensions:
        span._.value, span._.unit: The number, in the concept's own unit.
        span._.value_date: The date that the note gives with it, or the value of a concept that is a date.
        span._.value_text: The words that the value was read from.
        span._.value_flag: Why those words gave no value, such as "inexact" or "out_of_range".

    Parameters:
        vocabulary: A vocabulary's name or folder.
        day_first: How to read 03/04/2021 where no other date of the note shows it. With None, Spanish has the
            day first. English follows `doc._.date_order`, "dmy" or "mdy", and without it gives only the year.

    Example:
        >>> import es_psych_concepts
        >>> doc = es_psych_concepts.build("als")("FVC 72% on 3/14/2021.")
        >>> [span] = doc.spans["sc"]
        >>> span.label_, span._.value, span._.unit, span._.value_date
        ('fvc_percent', 72.0, '%', '2021-03-14')
    """

    extensions = READING_EXTENSIONS
    mention_columns = {"value": float, "unit": str, "value_date": str, "value_text": str, "value_flag": str}

    def __init__(self, name: str, vocabulary: str, day_first: bool | None) -> None:
        super().__init__(name, vocabulary)
        self.day_first = day_first

    @cached_property
    def measures(self) -> dict[str, Measure]:
        return measures_of(self.vocabulary)

    @cached_property
    def _scanner(self) -> Scanner:
        units = (measure.unit for measure in self.measures.values() if measure.kind not in ("date", "grade"))
        return Scanner(self.vocabulary.language, units, self.day_first)

    def __call__(self, doc: Doc) -> Doc:
        if spans := [span for span in doc.spans.get(MENTIONS_KEY, ()) if span.label_ in self.measures]:
            note = _Note(doc, spans, self._scanner)
            # Those with no value after their name come last, and may take one before it that is still free.
            for span in [span for span in spans if not note.read_after(span, self.measures[span.label_])]:
                note.read_before(span, self.measures[span.label_])
        return doc


class _Note:
    def __init__(self, doc: Doc, spans: list[Span], scanner: Scanner) -> None:
        self._doc, self._plain, self._scanner = doc, PlainText(doc), scanner
        self._name_starts = sorted(self._plain.offsets(span)[0] for span in spans)
        self._name_ends = {(span.label_, start): end for span in spans for start, end in [self._plain.offsets(span)]}
        self._used: set[int] = set()
        written = doc._.note_date and str(doc._.note_date)[:10]
        self._order = scanner.dates.order_in(self._plain.text, doc._.date_order, written)

    def read_after(self, span: Span, measure: Measure) -> bool:
        start, end = self._plain.offsets(span)
        if words := value_words(span):
            items = self._scan(*self._plain.offsets(words))
        else:
            # Another engine's span may run on over the value.
            inside = (item for item in self._scan(start, end) if _is_unmistakable(item, measure))
            items = self._following(next((item.start for item in inside), self._after_synonym(span.label_, end)))
        choice = first_date(linked(items, measure)) if measure.kind == "date" else after_name(items, measure)
        if choice and measure.kind == "dose":
            choice = per_administration(choice, [*tablets_of(self._preceding(start)), *items], measure)
        if choice and any(item.role == "doubt" for item in takewhile(lambda item: item.role != "break", items)):
            choice = Choice(choice.first, choice.last, flag="ambiguous")
        if choice and choice.number is not None and not words and measure.kind != "dose":
            self._record_latest(span, measure, choice, items)
        elif choice:
            self._record(span, measure, choice, self._date_of(span, measure, choice))
        return bool(choice or words)

    def read_before(self, span: Span, measure: Measure) -> None:
        items = self._preceding(self._plain.offsets(span)[0])
        choice = before_name(items, measure) if measure.kind != "date" else None
        if choice and choice.first.start not in self._used:
            if measure.kind == "dose":
                choice = per_administration(choice, items, measure)
            self._record(span, measure, choice, self._date_of(span, measure, choice))

    def _after_synonym(self, label: str, end: int) -> int:
        """Both names in "Rilutek (riluzole) 50 mg" have the value."""
        return self._name_ends.get((label, end + 2), end) if self._plain.text[end : end + 2] == " (" else end

    def _scan(self, start: int, end: int) -> list[Item]:
        items = self._scanner.scan(self._plain.text, start, end, self._order)
        return [item._replace(role="break") if self._numbers_a_list(item) else item for item in items]

    def _numbers_a_list(self, item: Item) -> bool:
        """As the 2 does in "1. riluzole 2. baclofen", but not the 4 in "Speech 3. Salivation 4."."""
        text = self._plain.text
        if item.role != "amount" or not item.text.isdecimal() or not _LIST_MARK.match(text, item.start):
            return False
        marks = _LIST_MARK.finditer(text, max(0, item.start - REACH), item.start)
        return any(int(mark[1]) == item.number - 1 and mark.start() not in self._used for mark in marks)

    def _following(self, start: int) -> list[Item]:
        """The items up to the name of the next measure."""
        index = bisect_left(self._name_starts, start)
        if index < len(self._name_starts) and (name := self._name_starts[index]) < start + REACH:
            return [*self._scan(start, name), Item("name", "<name>", name, name)]
        return self._scan(start, self._word_end(start + REACH))

    def _word_end(self, offset: int) -> int:
        """So that no number is cut in two."""
        end = self._plain.text.find(" ", offset, offset + REACH)
        return offset + REACH if end < 0 else end

    def _preceding(self, end: int) -> list[Item]:
        """The items from the start of the sentence."""
        earliest = max(0, end - REACH)
        return self._scan(max(earliest, self._plain.text.rfind("\n", earliest, end) + 1), end)

    def _date_of(self, span: Span, measure: Measure, choice: Choice) -> str | None:
        after = date_after(linked(self._following(choice.last.end), measure), choice.last.unit)
        return after or date_before(self._preceding(choice.first.start), self._plain.offsets(span))

    def _record_latest(self, span: Span, measure: Measure, first: Choice, items: list[Item]) -> None:
        """What the words around the name say of the time does not hold for a later value."""
        entry = latest(first, items, measure)
        is_today = entry.has("now") and items[0] not in entry.clause
        date = entry.date if is_today or entry.choice != first else self._date_of(span, measure, first)
        self._record(span, measure, entry.choice, date)
        if is_today:
            set_status(span, [each for each in evidence_of(span) if each.flag != "historical"])

    def _record(self, span: Span, measure: Measure, choice: Choice, date: str | None) -> None:
        self._used.add(choice.first.start)
        text = words_of(self._doc).span(self._doc, *self._plain.positions(choice.first.start, choice.last.end)).text
        if choice.flag:
            reading = Reading(value_text=text, value_flag=choice.flag)
        elif measure.kind == "date":
            reading = Reading(unit=measure.unit, value_date=choice.first.iso, value_text=text)
        else:
            reading = Reading(choice.number, measure.unit, date, text)
        set_reading(span, reading)


def _is_unmistakable(item: Item, measure: Measure) -> bool:
    """The 12 of "vitamin B 12" is part of the name."""
    if measure.kind == "date":
        return bool(item.iso)
    return item.role == "amount" and (item.denominator is not None or item.unit in measure.factors)
