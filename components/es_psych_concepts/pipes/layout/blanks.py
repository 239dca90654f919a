"""Labels with neither a separator nor an answer, which only the fields around them show to be labels."""

from collections.abc import Iterator

from es_psych_concepts.core.fields import BLANK, DESCRIBED, Field
from es_psych_concepts.matching.words import Words

from .lines import Lines

_MAX_LONE_LABEL_WORDS = 4


def left_empty(words: Words, lines: Lines, fields: list[Field]) -> Iterator[Field]:
    """In a form with each answer under its label, a label that an empty line follows."""
    under = [each for each in fields if each.end == each.answer_start and each.end in words.line_breaks]
    edges = {edge for each in under if each.verdict != DESCRIBED for edge in (each.start, lines.end_of(each.end))}
    taken = {position for each in under for position in (each.start, each.answer_start)}
    for start, end in lines if edges else ():
        is_label = end - start <= _MAX_LONE_LABEL_WORDS and words.folded[end - 1].isalpha()
        is_last = words.line_breaks_before(end) > 1 and not edges.isdisjoint((start, end))
        # Straight under a line that is no field, it is rather that line's answer.
        stands_apart = start in edges or words.line_breaks_before(start) != 1
        if is_label and is_last and stands_apart and start not in taken:
            edges.add(end)
            yield Field(start, end, end, end, "hypothetical", BLANK)


def skipped(words: Words, lines: Lines, fields: list[Field], headings: set[int]) -> Iterator[Field]:
    """In a checklist with no colons, a label that has its line to itself."""
    listed = {
        lines.start_of(each.start): each.verdict
        for each in fields
        if each.start < each.end == each.answer_start < lines.end_of(each.start) + (each.rule == BLANK)
    }
    taken = {lines.start_of(at) for each in fields for at in (each.start, each.answer_start) if at < each.answer_end}
    run: list[str] = []
    for start, end in lines if len(listed) > 1 else ():
        is_label = end - start <= _MAX_LONE_LABEL_WORDS and all(map(str.isalpha, words.folded[start:end]))
        if start in listed:
            run.append(listed[start])
        elif is_label and len(run) > 1 + (set(run) == {"negated"}) and words.line_breaks_before(start) == 1:
            # A longer answer may stand under it: "Sí, uno en mayo".
            is_answered = len("".join(words.folded[end : end + 1])) == 2 and words.folded[end + 1 : end + 2] == [","]
            if start not in taken and start not in headings and not is_answered:
                yield Field(start, end, end, end, "hypothetical", BLANK)
                continue
            run = []
        else:
            run = []
