"""What the status engine needs to know of a note before it looks for cues."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Mapping
from operator import itemgetter

from spacy.tokens import Doc, Span

from es_psych_concepts.core.fields import FAINT, ITEM
from es_psych_concepts.core.keys import EDGES_KEY, MENTIONS_KEY, SECTIONS_KEY
from es_psych_concepts.matching.automaton import Search
from es_psych_concepts.matching.words import BULLETS, Words, words_of

from .forms import fields_of
from .scope import Marks, Reason, Target

_MAX_ITEM_WORDS = 6
_MAX_HEADING_WORDS = 8
MAX_SENTENCES_BACK = 3


class Note:
    """A Doc's mentions and layout, by the positions of their words."""

    def __init__(self, doc: Doc, spans: list[Span], are_mentions: bool, section_flags: Mapping[str, str]) -> None:
        self.words = words = words_of(doc)
        at, sentences = words.position, words.sentences(doc)
        self.starts = [start for start, _ in sentences]
        self.targets = [Target(at(span.start), at(span.end), span.label_, {}) for span in spans]
        self.in_order = sorted(self.targets, key=itemgetter(0))
        self.grouped: dict[int, list[Target]] = {}
        for target in self.in_order:
            self.grouped.setdefault(bisect_right(self.starts, target.start) - 1, []).append(target)
        own = self.targets[: len(doc.spans.get(MENTIONS_KEY, ()))] if are_mentions else self.targets
        symptoms = {position: start for start, end, _, _ in own for position in range(start, end)}
        edges = {start: kind for start, _, kind, _ in words.read_group(doc, EDGES_KEY)}
        inside = {position for start, end, _, _ in self.targets for position in range(start + 1, end)} if edges else ()
        opening = {target.start for target in self.targets} if edges else ()
        kept = ((position, kind) for position, kind in edges.items() if position not in inside)
        edges = {at: ITEM if kind == FAINT else kind for at, kind in kept if kind != FAINT or at in opening}
        self.marks = Marks(symptoms, edges)
        self.sentences = sentences[: max(self.grouped) + 1]
        self.sections = dict(_section_edges(doc, words, section_flags))
        self.needed = self._bearing_on_targets()
        self.fields = fields_of(doc, words)
        # The words of an answer are no cues: the "no" of one field does not reach the next.
        answers = (range(*field.answer[1:]) for field in self.fields if field.verdict in ("negated", "hypothetical"))
        named = (
            {position for start, end, _, _ in self.targets for position in range(start, end)} if self.fields else set()
        )
        self.answered = {position for answer in answers if named.isdisjoint(answer) for position in answer}

    def _bearing_on_targets(self) -> set[int]:
        """The sentences with a target, and those that lead to one along a line, a list or a flagged section."""
        words, sentences, sections = self.words, self.sentences, self.sections
        numbers, run, is_flagged = set[int](), 0, False
        for number, (start, end) in enumerate(sentences):
            is_flagged = bool(sections[start][1]) if start in sections else is_flagged
            if start in words.line_breaks and not is_flagged:
                run = run if is_list_item(words, self.starts[number - 1], start, end) else number
            if number in self.grouped:
                numbers.update(range(run, number + 1))
                run = number + 1
        return numbers

    def search(self, numbers: Iterable[int]) -> Search:
        sure = [position for position, kind in self.marks.edges.items() if kind != ITEM]
        return Search(self.words.texts, [self.sentences[number] for number in sorted(numbers)], sure)

    def near_targets(self) -> set[int]:
        """The sentences with a target, the few before them on the same line, and those that open a list."""
        sentences, words = self.sentences, self.words
        numbers = {number for number in self.needed if words.folded[sentences[number][1] - 1] == ":"}
        for last in self.grouped:
            for number in range(last, max(-1, last - MAX_SENTENCES_BACK - 1), -1):
                numbers.add(number)
                if self.starts[number] in words.line_breaks:
                    break
        return numbers


def _section_edges(
    doc: Doc, words: Words, flags: Mapping[str, str]
) -> Iterator[tuple[int, tuple[str, dict[str, Reason]]]]:
    for start, end, label, _ in words.read_group(doc, SECTIONS_KEY):
        reason = Reason(f"section.{label}", start, _heading_end(words, start, end)) if label in flags else None
        yield start, (label, {flags[label]: reason} if reason else {})
        yield end, ("", {})


def _heading_end(words: Words, start: int, end: int) -> int:
    """The end of a section's heading, or its start if the title is no part of the text, as with a column's name."""
    for position in range(start + 1, min(end, start + _MAX_HEADING_WORDS)):
        if words.folded[position] == ":" or words.line_breaks_before(position):
            return position
    return start


def is_list_item(words: Words, previous: int, start: int, end: int) -> bool:
    if words.folded[start] in BULLETS or words.folded[start].isdigit():
        return ":" not in words.folded[start:end]
    if start >= 2 and words.folded[start - 1] == "." and words.folded[start - 2].isdigit():
        return True
    if words.folded[previous] in BULLETS and words.folded[start - 1] != ":":
        return False
    follows_on = words.line_breaks_before(start) == 1 and ":" not in words.folded[start:end]
    return follows_on and (
        words.folded[start - 1] == ":" or end - start <= _MAX_ITEM_WORDS and words.folded[start - 1] != "."
    )
