"""The places in a note where a form's answer may stand, and the answers that the vocabulary knows."""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from es_psych_concepts.core.fields import AFFIRMED, DENIED_IN_WORDS, DESCRIBED
from es_psych_concepts.matching.words import Words
from es_psych_concepts.vocabulary import Cue
from es_psych_concepts.vocabulary.model import CLEARS_FLAG, SETS_FLAG

from .lines import Lines

DASHES = frozenset("-–—")
BOXES = frozenset("☐☒☑□■▢✓✔✗✘")
_POINTERS = frozenset(":=→>*")
_AFTER_QUESTION = _POINTERS | frozenset('?"”»')
_LEADERS = frozenset("._…")
_SIGNS = DASHES | BOXES | {"+"}
_MAX_BRACKET_WORDS = 6
_MAX_BARE_WORDS = 4
_MAX_LONE_ANSWER_WORDS = 8
# A scale goes on while its items follow one another within so many words.
_MAX_ITEM_WORDS = 25


class Separator(IntEnum):
    """What parts a label from its answer. The later ones leave less doubt that a field is meant."""

    NONE = 0
    LINE = 1
    DASH = 2
    LEADER = 3
    CELL = 4
    COLON = 5
    QUESTION = 6


class Slot(NamedTuple):
    separator: Separator
    label_end: int


class Answer:
    """A cue of an `answer` group, as the layout reads it."""

    def __init__(self, cue: Cue) -> None:
        self.id, self.form = cue.id, cue.metadata["answer"]
        self.verdict = AFFIRMED if cue.category in CLEARS_FLAG else SETS_FLAG.get(cue.category, DESCRIBED)
        if self.form == "open" and self.verdict == "negated":
            self.verdict = DENIED_IN_WORDS
        # One that is for every item of a list, as in "cannabis, cocaína: negativos", has `commas=always`.
        self.is_plural = cue.metadata.get("commas") == "always"
        self.needs = {"open": Separator.COLON, "closed": Separator.LINE}.get(self.form, Separator.NONE)


def slots_in(words: Words, lines: Lines, scores: list[int]) -> dict[int, Slot]:
    """By the position at which the answer would begin."""
    slots: dict[int, Slot] = {}
    for position, slot in (*_at_marks(words), *_at_white_space(words, lines), *_at_numbers(scores)):
        if position not in slots or slot.separator > slots[position].separator:
            slots[position] = slot
    return slots


def _at_numbers(scores: list[int]) -> Iterator[tuple[int, Slot]]:
    return ((position, Slot(Separator.NONE, position)) for position in scores)


def _at_marks(words: Words) -> Iterator[tuple[int, Slot]]:
    folded, done = words.folded, 0
    for mark in words.marks:
        word = folded[mark]
        if word == "," or mark < done or not mark and word not in BOXES and word not in "([":
            continue
        if word == "?":
            yield (done := _past(words, mark, _AFTER_QUESTION)), Slot(Separator.QUESTION, mark)
        elif word in ":=→":
            if not (folded[mark - 1][0].isdigit() and words.is_joined(mark + 1) and _is_digit(folded, mark + 1)):
                yield (done := _past(words, mark, _POINTERS)), Slot(Separator.COLON, mark)
        elif word == "|":
            yield mark + 1, Slot(Separator.CELL, mark)
        elif word in _LEADERS:
            done = _past(words, mark, _LEADERS)
            if done - mark > 2 or word != ".":
                yield done, Slot(Separator.LEADER, mark)
            elif done - mark == 1 and (folded[done + 1 : done + 2] == ["."] or done + 1 == len(folded)):
                yield done, Slot(Separator.LINE, mark)  # a sentence of one word: "Ideación suicida. No."
            if word == "_":
                yield from _as_box(mark)
        elif word in "([":
            if not {")", "]"}.isdisjoint(folded[mark : mark + _MAX_BRACKET_WORDS]):
                yield from _as_box(mark)
        elif word in BOXES:
            yield from _as_box(mark)
        elif word in _SIGNS and not _is_digit(folded, mark - 1) and mark not in words.line_breaks:
            yield mark, Slot(Separator.NONE, mark)
            if word in DASHES and not (words.is_joined(mark) and words.is_joined(mark + 1)):
                yield _past(words, mark, _POINTERS), Slot(Separator.DASH, mark)


def _as_box(mark: int) -> Iterator[tuple[int, Slot]]:
    """The answer is the box, or begins with the word that the box belongs to: "Sí (x) No ( )"."""
    return ((position, Slot(Separator.NONE, position)) for position in (mark - 1, mark) if position >= 0)


def _at_white_space(words: Words, lines: Lines) -> Iterator[tuple[int, Slot]]:
    yield from ((position, Slot(Separator.CELL, position)) for position in (*lines.gaps, *lines.open_ends))
    yield from ((start, Slot(Separator.NONE, start)) for start in lines.row_starts)
    for start, end in lines:
        if start and end - start <= _MAX_LONE_ANSWER_WORDS and words.folded[start - 1] not in ".,;":
            yield start, Slot(Separator.LINE, start)
        if words.folded[end - 1] not in ".,":
            for position in range(max(start + 1, end - _MAX_BARE_WORDS), end):
                yield position, Slot(Separator.NONE, position)


def scores_in(
    words: Words, lines: Lines, particles: frozenset[str], scales_from_one: frozenset[str]
) -> tuple[list[int], set[int]]:
    """The digits that may be an item's score, and those of them that belong to a scale in which 1 means absent."""
    folded = words.folded
    digits = [mark for mark in words.marks if len(folded[mark]) == 1 and folded[mark].isdigit()]
    digits = [digit for digit in digits if not digit or folded[digit - 1] not in particles]
    from_one: set[int] = set()
    if digits and (names := _scale_names(folded, scales_from_one)):
        last = None
        for position in sorted(digits + names):
            if not folded[position].isdigit():
                last = position
            elif last is not None and position - last <= _MAX_ITEM_WORDS:
                from_one.add(last := position)
        if any(folded[position] == "0" for position in from_one):  # this version of the scale starts at 0
            from_one.clear()
    with_zero = {lines.start_of(digit) for digit in digits if folded[digit] == "0"}
    scores = [digit for digit in digits if digit in from_one or with_zero and lines.start_of(digit) in with_zero]
    return scores, from_one


def _scale_names(folded: list[str], scales: frozenset[str]) -> list[int]:
    """Where one of the scales is named, or shown by an item's code with the first word of its name (`p:1:delirios`)."""
    openers = {scale.partition(":")[0] for scale in scales}
    if openers.isdisjoint(folded):
        return []
    return [
        i
        for i, word in enumerate(folded)
        if word in openers and (word in scales or ":".join([w for w in folded[i : i + 4] if w.isalnum()][:3]) in scales)
    ]


def _past(words: Words, mark: int, skipped: frozenset[str]) -> int:
    after = mark + 1
    while after < len(words) and words.folded[after] in skipped and after not in words.line_breaks:
        after += 1
    return after


def _is_digit(folded: list[str], position: int) -> bool:
    return position < len(folded) and folded[position][0].isdigit()
