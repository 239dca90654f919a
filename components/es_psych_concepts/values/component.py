"""The pipeline component that reads the value of each mention whose concept has a unit."""

from bisect import bisect_left
from functools import cached_property
from itertools import takewhile

from spacy.tokens import Doc, Span

from ..output.merge import MENTIONS_KEY
from ..text.plain import PlainText
from ..text.words import words_of
from ..vocabulary.pipe import VocabularyPipe
from .choice import Choice, after_name, before_name, item_at, linked
from .doses import per_administration
from .measures import Measure, measures_of
from .scanner import Item, Scanner
from .store import Reading, set_reading, value_words

# How many characters from a name its value may stand.
REACH = 160


class Values(VocabularyPipe):
    mention_columns = {"value": float, "unit": str, "value_date": str, "value_text": str, "value_flag": str}

    @cached_property
    def measures(self) -> dict[str, Measure]:
        return measures_of(self.vocabulary)

    @cached_property
    def _scanner(self) -> Scanner:
        units = (measure.unit for measure in self.measures.values() if measure.kind not in ("date", "grade"))
        return Scanner(self.vocabulary.language, units)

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
        self._used: set[int] = set()

    def read_after(self, span: Span, measure: Measure) -> bool:
        start, end = self._plain.offsets(span)
        if words := value_words(span):
            items = self._scan(*self._plain.offsets(words))
        else:
            # Another engine's span may run on over the value.
            inside = (item for item in self._scan(start, end) if _is_unmistakable(item, measure))
            items = self._following(next((item.start for item in inside), end))
        choice = _first_date(items, measure) if measure.kind == "date" else after_name(items, measure)
        if choice and measure.kind == "dose":
            choice = per_administration(choice, items, measure)
        if choice and any(item.role == "doubt" for item in takewhile(lambda item: item.role != "break", items)):
            choice = Choice(choice.first, choice.last, flag="ambiguous")
        if choice:
            self._record(span, measure, choice, end)
        return bool(choice or words)

    def read_before(self, span: Span, measure: Measure) -> None:
        start, end = self._plain.offsets(span)
        choice = before_name(self._preceding(start), measure) if measure.kind != "date" else None
        if choice and choice.first.start not in self._used:
            self._record(span, measure, choice, end)

    def _scan(self, start: int, end: int) -> list[Item]:
        return self._scanner.scan(self._plain.text, start, end)

    def _following(self, start: int) -> list[Item]:
        """The items up to the name of the next measure."""
        index = bisect_left(self._name_starts, start)
        if index < len(self._name_starts) and (name := self._name_starts[index]) < start + REACH:
            return [*self._scan(start, name), Item("name", "name", name, name)]
        return self._scan(start, self._word_end(start + REACH))

    def _word_end(self, offset: int) -> int:
        """So that no number is cut in two."""
        end = self._plain.text.find(" ", offset, offset + REACH)
        return offset + REACH if end < 0 else end

    def _preceding(self, end: int) -> list[Item]:
        """The items from the start of the sentence."""
        earliest = max(0, end - REACH)
        return self._scan(max(earliest, self._plain.text.rfind("\n", earliest, end) + 1), end)

    def _record(self, span: Span, measure: Measure, choice: Choice, name_end: int) -> None:
        self._used.add(choice.first.start)
        text = words_of(self._doc).span(self._doc, *self._plain.positions(choice.first.start, choice.last.end)).text
        if choice.flag:
            reading = Reading(value_text=text, value_flag=choice.flag)
        elif measure.kind == "date":
            reading = Reading(unit=measure.unit, value_date=choice.first.iso, value_text=text)
        else:
            after = linked(self._following(choice.last.end), measure)
            date = _date_after(after) or _date_before(self._preceding(choice.first.start), name_end)
            reading = Reading(choice.number, measure.unit, date, text)
        set_reading(span, reading)


def _is_unmistakable(item: Item, measure: Measure) -> bool:
    """The 12 of "vitamin B 12" is part of the name."""
    return (
        bool(item.iso)
        if measure.kind == "date"
        else item.role == "amount" and bool(item.denominator or item.unit in measure.factors)
    )


def _first_date(items: list[Item], measure: Measure) -> Choice | None:
    date = next((item for item in linked(items, measure) if item.iso is not None), None)
    return date and Choice(date, date, flag=None if date.iso else "out_of_range")


def _date_after(items: list[Item]) -> str | None:
    """As in "38/48 on 3/4/2021", but not "38, down from 3/4/2021" or "38; 3/4/2021: 41"."""
    for index, item in enumerate(items):
        if item.role == "date":
            return None if item_at(items, index + 1).text == ":" else item.iso or None
        if item.text in ",;|" or item.role in ("change", "origin", "limit") or item.role == "amount" and not item.unit:
            return None
    return None


def _date_before(items: list[Item], name_end: int) -> str | None:
    """A date between the name and the value, or one that heads the value or its sentence."""
    for index, item in reversed(list(enumerate(items))):
        if item.role == "date":
            heads = ":" in (item_at(items, index + 1).text, item_at(items, index + 2).text)
            opens = all(each.role in ("lead", "link") for each in items[:index])
            is_between = item.start >= name_end and all(each.role != "origin" for each in items[:index][-3:])
            return item.iso or None if heads or opens or is_between else None
    return None
