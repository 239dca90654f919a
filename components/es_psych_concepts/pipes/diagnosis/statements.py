"""Weigh the names of diagnoses in a note by how firmly the note states each."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from spacy.tokens import Doc, Span

from es_psych_concepts.core.keys import SECTIONS_KEY
from es_psych_concepts.core.mention import Evidence, is_affirmed
from es_psych_concepts.core.spans import evidence_of, flags_of, set_status
from es_psych_concepts.matching.words import Words, words_of
from es_psych_concepts.vocabulary import Vocabulary

from ..clues import Clue
from .codes import CODE_RULE, OTHER, SOMATIC_CODE_RULE

SECTION = "diagnosis"
STATEMENTS = {"clues/statements.txt": ("statement", "main", "change", "becomes")}
# What a name weighs before a statement adds to it. Only a positive sum is a diagnosis.
_CODE, _NAME, _VAGUE, _SOMATIC = 4, 2, -2.5, -5
_CONCLUSION_WEIGHT, _HEADING_WEIGHT, _MAIN_WEIGHT, _CHANGE_WEIGHT = 6, 10, 14, 20
_DIFFERENTIAL, _PAST_HISTORY = "section.differential_diagnosis", "section.past_history"
HEADING_REACH = 60
_SENTENCE_REACH, _TITLE_WORDS = 12, 8
# A vague name must stand this close to its statement, or open an item under the heading.
_CLOSE = 2
# How many words may stand between a name and the code, or the word "principal", that follows it.
_ENTRY_REACH = 15
_NEXT_ENTRY = 4


class Statement(NamedTuple):
    """Words that present a diagnosis, which lies between `start` and `end`."""

    start: int
    end: int
    weight: int
    is_heading: bool
    opens_line: bool = False


@dataclass(eq=False)
class Name:
    span: Span
    start: int
    end: int
    own_weight: float
    statement: Statement | None = None
    # The code that stands with a name, or the name that stands with a code.
    partner: "Name | None" = None
    # Whether it is one of several entries under a heading.
    is_listed: bool = False

    @property
    def is_code(self) -> bool:
        return self.span.id_ in (CODE_RULE, SOMATIC_CODE_RULE)

    @property
    def is_vague(self) -> bool:
        """Whether it names a diagnosis only where a statement says so."""
        return self.own_weight < 0

    @property
    def is_stated(self) -> bool:
        return self.weight > 0 or self.is_listed or not self.is_vague

    @property
    def weight(self) -> float:
        """Positive if the note states this diagnosis for the patient."""
        flags = flags_of(self.span)
        if not is_affirmed(flags):
            return 0
        stated = self.statement.weight if self.statement else 0
        return (self.own_weight + stated) / (2 if "historical" in flags else 1)


def rule_weights(vocabulary: Vocabulary) -> dict[str, float]:
    """The rules whose names weigh more or less than others."""
    lists = {"@vague": _VAGUE, "@somatic": _SOMATIC}
    return {CODE_RULE: _CODE, SOMATIC_CODE_RULE: _SOMATIC} | {
        phrase.id: weight
        for phrase in vocabulary.phrases
        for opening, weight in lists.items()
        if phrase.text.startswith(opening)
    }


def weigh(doc: Doc, spans: list[Span], clues: list[Clue], weights: dict[str, float]) -> list[Name]:
    """The spans that no other overrules, in the order of the text, each with the statement that presents it."""
    words = words_of(doc)
    names = _without_overlaps(
        [
            Name(span, words.position(span.start), words.position(span.end), weights.get(span.id_, _NAME))
            for span in spans
        ]
    )
    starts = [name.start for name in names]
    _pair(names, words)
    plain = [clue for clue in clues if clue.kind == "statement"]
    for statement in sorted(_statements(doc, words, plain), key=lambda statement: statement.weight):
        in_reach = names[bisect_left(starts, statement.start) : bisect_left(starts, statement.end)]
        if in_reach and statement.weight >= _CONCLUSION_WEIGHT:
            _without(in_reach[0].span, _DIFFERENTIAL)  # it often ends in a conclusion
        for name in in_reach if statement.opens_line else ():
            _without(name.span, _PAST_HISTORY)  # the heading ends that section
        if fitting := list(_fitting(in_reach, statement, words)):
            first = min(fitting, key=lambda name: (name.own_weight == _SOMATIC, "historical" in flags_of(name.span)))
            first.statement = statement
            if statement.weight >= _HEADING_WEIGHT:
                _list_entries(in_reach, statement, words)
    for clue in clues:
        if clue.kind == "main":
            opening = max(clue.sentence[0], clue.start - 2 * _ENTRY_REACH)
            entry = names[bisect_left(starts, opening) : bisect_left(starts, clue.start)]
            if entry and (entry[0].is_code or not entry[0].is_vague):
                entry[0].statement = Statement(entry[0].start, clue.start, _MAIN_WEIGHT, False)
                entry[0].own_weight = max(entry[0].own_weight, _NAME)
        elif clue.kind == "change":
            end = min(clue.sentence[1], clue.end + HEADING_REACH)
            _change(clue, names[bisect_left(starts, clue.end) : bisect_left(starts, end)], clues, words, doc)
    return names


def _list_entries(names: list[Name], statement: Statement, words: Words) -> None:
    """Even a vague name is an entry if it opens an item, until the list gives way to other text."""
    reached = statement.start
    for name in names:
        if name.is_code and name.start in words.line_breaks:
            reached = name.start
        if name.start - reached > _NEXT_ENTRY or ":" in words.folded[reached + _CLOSE : name.start]:
            return
        name.is_listed |= _opens_item(name, words)
        reached = name.end


def _opens_item(name: Name, words: Words) -> bool:
    return not words.folded[name.start - 1].isalpha() or words.line_breaks_before(name.start) > 0


def _pair(names: list[Name], words: Words) -> None:
    """A code goes with a name beside it or, failing that, with one of its group further back on its line."""
    for number, code in enumerate(names):
        if not code.is_code:
            continue
        near = (*names[max(0, number - 1) : number], *names[number + 1 : number + 2])
        free = [name for name in near if not (name.is_code or name.partner)]
        distances = {name: distance for name in free if (distance := _distance(name, code, words)) is not None}
        if name := min(distances, key=distances.__getitem__, default=None):
            code.partner, name.partner = name, code
            # What is said of either, such as "a descartar", holds for both.
            doubted = [each for each in (name, code) if not is_affirmed(flags_of(each.span))]
            for each in (name, code) if doubted and (doubted == [name] or name.start > code.start) else ():
                if evidence_of(each.span) != (evidence := evidence_of(doubted[0].span)):
                    set_status(each.span, evidence)


def _distance(name: Name, code: Name, words: Words) -> int | None:
    """0 if they stand together, 1 if words of the same entry part them, and None if they are two diagnoses."""
    is_after, is_same_group = name.start >= code.end, name.span.label_ == code.span.label_
    gap = range(code.end, name.start) if is_after else range(name.end, code.start)
    is_one_line = len(gap) <= _ENTRY_REACH and words.line_breaks.keys().isdisjoint(range(gap.start, gap.stop + 1))
    if not is_one_line or not (is_same_group or name.span.label_ == OTHER):
        return None
    between = words.folded[gap.start : gap.stop]
    if not any(word.isalnum() or word in ",;+/)" for word in between) and (is_after or "." not in between):
        return 0
    is_one_entry = is_same_group and not any(word in ".,;+/" for word in between)
    return 1 if not is_after and (is_one_entry or between[-1] in "([") else None


def _change(clue: Clue, names: list[Name], clues: list[Clue], words: Words, doc: Doc) -> None:
    """In "se cambia dx de F33.1 a F31.8", the first is now history and the second is the main one."""
    turns = {each.end for each in clues[bisect_left(clues, clue) :][:HEADING_REACH] if each.kind == "becomes"}
    new = next((name for name in names if name.start in turns), None)
    if new is None or not is_affirmed(flags_of(new.span)):
        return
    new.statement = Statement(new.start, new.end, _CHANGE_WEIGHT, False)
    said = words.span(doc, clue.start, clue.end)
    for old in names[: names.index(new)]:
        old.statement = Statement(old.start, old.end, _CONCLUSION_WEIGHT, False)
        kept = [evidence for evidence in evidence_of(old.span) if evidence.flag != "historical"]
        set_status(old.span, [*kept, Evidence("historical", "change_of_diagnosis", said.start_char, said.end_char)])


def _without(span: Span, rule: str) -> None:
    found = evidence_of(span)
    if any(evidence.rule == rule for evidence in found):
        set_status(span, [evidence for evidence in found if evidence.rule != rule])


def _without_overlaps(names: list[Name]) -> list[Name]:
    """A vague name yields to a full one. Otherwise the first stands, then the longest."""
    kept, taken = [], set[int]()
    for name in sorted(names, key=lambda name: (name.is_vague, name.start, -name.end, name.span.label_ == OTHER)):
        if taken.isdisjoint(positions := range(name.start, name.end)):
            taken.update(positions)
            kept.append(name)
    return sorted(kept, key=lambda name: name.start)


def _statements(doc: Doc, words: Words, clues: list[Clue]) -> Iterator[Statement]:
    # Of the clues that begin together, the longest says what is meant, and of those the most particular:
    # "diagnóstico secundario:" is not just any heading.
    ranked = sorted(clues, key=lambda clue: (clue.end, clue.weight != _HEADING_WEIGHT, clue.weight))
    by_start = {clue.start: clue for clue in ranked}
    for section in doc.spans.get(SECTIONS_KEY, ()):
        if section.label_ == SECTION:
            start, end = words.position(section.start), words.position(section.end)
            title = next((by_start.pop(i) for i in range(start, start + _CLOSE + 1) if i in by_start), None)
            first, weight = (title.end, title.weight) if title else (start, _HEADING_WEIGHT)
            yield Statement(_after_brackets(words, first), min(end, start + HEADING_REACH), weight, True)
    for clue in by_start.values():
        limit = len(words) if opens_list(clue, words) else clue.sentence[1]
        opens_line = clue.weight >= _HEADING_WEIGHT and clue.start in words.line_breaks
        first = _after_brackets(words, clue.end)
        yield Statement(first, min(limit, first + _SENTENCE_REACH), clue.weight, opens_line, opens_line)


def _after_brackets(words: Words, position: int) -> int:
    """Where the entries begin after a title such as "Diagnóstico (CIE 10):"."""
    following = words.folded[position : position + _TITLE_WORDS]
    if following[:1] == ["("] and ":" in following and following[following.index(":") - 1] == ")":
        return position + following.index(":") + 1
    return position


def opens_list(clue: Clue, words: Words) -> bool:
    return words.folded[clue.sentence[1] - 1] in ":|" or clue[:2] == clue.sentence


def _fitting(names: list[Name], statement: Statement, words: Words) -> Iterator[Name]:
    # After "Dx: posible X", a later "ansiedad" is a symptom, and no second entry.
    takes_items = statement.is_heading
    for name in names:
        if not is_affirmed(flags_of(name.span)):
            takes_items = False
        elif not name.is_vague or name.start - statement.start <= _CLOSE or (takes_items and _opens_item(name, words)):
            yield name
