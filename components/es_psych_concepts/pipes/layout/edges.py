"""Edges inside a sentence: those that marks and gaps show, and those that a writer who does not punctuate left out."""

from collections.abc import Iterator

from es_psych_concepts.core.fields import BREAK, CLAUSE, DESCRIBED, FAINT, ITEM, Field
from es_psych_concepts.matching.words import Words

from .answers import DASHES
from .lines import Lines
from .punctuation import Punctuator

_DOTS = frozenset("•·▪●○◦*")
_PUNCTUATION = frozenset(".,;:")
_ENDINGS = frozenset(".:")
_MAX_ITEM_WORDS = 4
_MAX_BRACKET_WORDS = 12
_MIN_RUN_ON_WORDS = 3
# Prose seldom goes so far without a mark.
_LONG_RUN = 30
# A writer who sets a mark in so many words means the gaps between them.
_PUNCTUATED = 9
# How likely the model must find any mark, and a full stop.
_SURE_OF_ITEM, _SURE_OF_CLAUSE = 0.35, 0.35
_SURE_AT_LINE_END = 0.3


def marked_edges(words: Words, lines: Lines, sentences: list[tuple[int, int]]) -> Iterator[tuple[int, str]]:
    folded, texts = words.folded, words.texts
    for mark in words.marks:
        word = folded[mark]
        if word in (",", ".") or not 0 < mark < len(words) - 1 or mark in words.line_breaks:
            continue
        if word in _DOTS and folded[mark + 1].isalpha() and not words.is_joined(mark):
            yield mark, BREAK
        elif word in DASHES or word == "/":
            if folded[mark - 1] == "/" and word != "/" or folded[mark - 1] == word and not words.is_joined(mark + 1):
                yield mark, BREAK
            elif (word in "–—" or not words.is_joined(mark)) and folded[mark + 1].isalpha() and folded[mark - 1] != ":":
                is_bullet = folded[lines.start_of(mark)] == word or texts[mark + 1].istitle()
                if is_bullet or word != "/":
                    yield mark, BREAK if is_bullet and word != "/" else CLAUSE
        elif word == ")" and mark > 1 and _is_item_number(folded, mark):
            yield mark - 1, BREAK
    lettered = [
        start for start, end in lines if end - start > 2 and len(folded[start]) == 1 and folded[start + 1] == "/"
    ]
    if len({folded[start] for start in lettered}) > 1:  # the parts of a SOAP note
        yield from ((start + 2, BREAK) for start in lettered)
    for gap in lines.gaps:
        space = words.spaces[gap]
        if folded[gap - 1] != ":" and ("\t" in space or len(space) > 1 or texts[gap].istitle()):
            yield gap, CLAUSE
    if ";" in folded:
        for start, end in sentences:
            if ";" in folded[start:end]:
                yield from _semicolons_of_a_list(folded, start, end)


def _is_item_number(folded: list[str], bracket: int) -> bool:
    number = folded[bracket - 1]
    return len(number) == 1 and number.isdigit() and "(" not in folded[max(0, bracket - _MAX_BRACKET_WORDS) : bracket]


def _semicolons_of_a_list(folded: list[str], start: int, end: int) -> Iterator[tuple[int, str]]:
    """Several semicolons with short items after them are commas."""
    marks = [position for position in range(start, end) if folded[position] == ";"]
    ends = [*marks[1:], end - (folded[end - 1] == ".")]
    if len(marks) > 1 and all(after - mark - 1 <= _MAX_ITEM_WORDS for mark, after in zip(marks, ends, strict=True)):
        yield from ((mark, ITEM) for mark in marks)


def edges_between(fields: list[Field], words: Words) -> Iterator[tuple[int, str]]:
    """A field that follows another's value on its line is a thing of its own: "Acompañante: padre Motivo: ..."."""
    for before, field in zip(fields, fields[1:], strict=False):
        is_inside = before.verdict == DESCRIBED and before.answer_start < field.start < before.answer_end
        if is_inside and field.start < field.end and words.folded[field.end : field.end + 1] in ([":"], ["|"]):
            yield field.start, BREAK


def missing_edges(
    words: Words, sentences: list[tuple[int, int]], model: Punctuator, joiners: frozenset[str]
) -> Iterator[tuple[int, str]]:
    folded, texts = words.folded, words.texts
    run_on = [(start, end) for start, end in sentences if _may_run_on(words, start, end)]
    if not run_on:
        return
    marks = sum(folded[mark] in _PUNCTUATION for mark in words.marks)
    unmarked = []
    for start, end in run_on:
        inner = sum(map(_PUNCTUATION.__contains__, folded[start : end - 1]))
        is_punctuated = marks * _PUNCTUATED > len(words) and end - start < _LONG_RUN // 2 * (inner + 1)
        if not is_punctuated or _ENDINGS.isdisjoint(folded[end - 2 : end]):
            unmarked.append((start, end))
    for position, any_mark, full_stop in model.marks(folded, unmarked):
        if texts[position].istitle() and texts[position - 1].islower():
            yield position, CLAUSE
        elif any_mark > _SURE_OF_ITEM:
            yield position, CLAUSE if full_stop > _SURE_OF_CLAUSE else ITEM
        elif position in words.line_breaks and any_mark > _SURE_AT_LINE_END:
            yield position, CLAUSE
        elif folded[position - 1] not in joiners:
            yield position, FAINT


def _may_run_on(words: Words, start: int, end: int) -> bool:
    """A sentence in ordinary case that ends in a full stop is trusted to have its commas, unless it is very long."""
    if end - start < _MIN_RUN_ON_WORDS:
        return False
    texts, folded = words.texts, words.folded
    if (
        folded[end - 1] not in ".?!"
        or texts[start].islower()
        or texts[start + 1].isupper()
        and texts[end - 2].isupper()
    ):
        return True
    return end - start > _LONG_RUN and folded[start:end].count(",") * _LONG_RUN < end - start - _LONG_RUN // 2
