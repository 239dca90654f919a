"""Tables whose answers stand apart from their labels: a mark under a column's title, or a row under a row of labels."""

from collections.abc import Iterator

from es_psych_concepts.core.fields import AFFIRMED, BLANK, DESCRIBED, Field
from es_psych_concepts.matching.automaton import Match
from es_psych_concepts.matching.words import Words

from .answers import Answer
from .lines import Lines

Cells = dict[int, tuple[int, int]]


def table_fields(words: Words, lines: Lines, matches: list[Match[Answer]]) -> Iterator[Field]:
    whole = {(m.start, m.end): m.value for m in matches if m.value.form != "open" and m.value.verdict != DESCRIBED}
    titles: Cells = {}
    above: Cells = {}
    last_end = -1
    for start, end, cells in lines.rows():
        if start != last_end:
            titles, above = {}, {}
        last_end = end
        answers = {column: cell for column, cell in cells.items() if cell in whole}
        ticks = [cell for cell in answers.values() if _is_tick(words, cell, whole[cell])]
        if len(answers) == len(cells) > 1 and len(above) >= len(cells) and above.keys() >= cells.keys():
            for column, label in above.items():
                if cell := cells.get(column):
                    yield Field(*label, *cell, whole[cell].verdict, whole[cell].id)
                else:
                    yield Field(*label, label[1], label[1], "hypothetical", BLANK)
        elif titles and len(ticks) == 1 and (named := [cell for cell in cells.values() if cell not in whole]):
            if title := _title_over(words, lines, titles, cells, ticks[0]):
                yield Field(named[0][0], named[-1][1], *ticks[0], whole[title].verdict, whole[title].id)
        elif not ticks and _are_choices(words, [(cell, whole[cell]) for cell in answers.values()], cells):
            # A row of titles that opens with an answer has left out the empty cell over the labels.
            titles = {column + (0 in answers): cell for column, cell in answers.items()}
        above = {} if answers else cells


def _is_tick(words: Words, cell: tuple[int, int], answer: Answer) -> bool:
    return answer.verdict == AFFIRMED and (answer.form == "mark" or words.folded[slice(*cell)] == ["x"])


def _are_choices(words: Words, answers: list[tuple[tuple[int, int], Answer]], cells: Cells) -> bool:
    """Whether the row ends in different answers side by side, as "Sí" and "No" do."""
    last = list(cells.values())[-len(answers) :]
    return len({answer.verdict for _, answer in answers}) > 1 and last == [cell for cell, _ in answers]


def _title_over(
    words: Words, lines: Lines, titles: Cells, cells: Cells, tick: tuple[int, int]
) -> tuple[int, int] | None:
    """By counting cells where tabs or bars part them, and else by counting characters."""
    if "\t" in words.spaces.get(tick[0], "") or words.folded[tick[0] - 1] == "|":
        return titles.get(next(column for column, cell in cells.items() if cell == tick))

    def middle(cell: tuple[int, int]) -> float:
        line = lines.start_of(cell[0])
        indent = len(f"{words.spaces.get(line, '')}.".splitlines()[-1]) - 1
        first, last = words.characters(*cell)
        return (first + last) / 2 - words.characters(line, line + 1)[0] + indent

    return min(titles.values(), key=lambda title: abs(middle(title) - middle(tick)))
