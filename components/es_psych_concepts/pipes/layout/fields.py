"""The fields of a form: a label, such as a symptom or a question, and the answer that gives its status."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise, takewhile

from es_psych_concepts.core.fields import AFFIRMED, BLANK, DENIED_IN_WORDS, DESCRIBED, FREE_TEXT, Field
from es_psych_concepts.core.mention import FLAGS
from es_psych_concepts.matching.automaton import Match, Search
from es_psych_concepts.matching.words import BULLETS, Words

from .answers import DASHES, Answer, Separator, Slot
from .blanks import left_empty, skipped
from .labels import Labels
from .lines import Lines

_MAX_ANSWER_WORDS = 16
_MAX_LABEL_WORDS = 8
_MAX_BOX_WORDS = 30
# Such a word at the end of a line is part of the label: "Intentos previos".
_NEVER_BARE = frozenset(("historical", "family"))
_CLOSES_EMPTY = frozenset(".,;|")


class Form:
    """One note, read as a form."""

    def __init__(self, words: Words, lines: Lines, slots: dict[int, Slot], labels: Labels, headings: set[int]) -> None:
        self._words, self._lines, self._slots, self._labels, self._headings = words, lines, slots, labels, headings
        self._answered_ends: set[int] = set()
        self._parted = sorted(slot.label_end for slot in slots.values() if slot.separator >= Separator.CELL)

    def search(self) -> Search:
        """The stretches in which to look for answers. An answer may close where the next label might open."""
        words, places = self._words, sorted(self._slots)
        stretches = [(i, min(self._lines.end_of(i), i + _MAX_ANSWER_WORDS)) for i in places if i < len(words)]
        cells = [i for i in places if self._slots[i].separator == Separator.CELL]
        return Search(words.texts, stretches, cells + [i for end in self._parted for i in self._labels.openings(end)])

    def fields(self, matches: list[Match[Answer]], from_one: set[int]) -> list[Field]:
        answers: dict[int, list[Match[Answer]]] = {}
        last_answers = [m for m in matches if m.value.form != "open" and m.end == self._lines.end_of(m.start)]
        self._answered_ends = {m.end for m in last_answers if self._lines.start_of(m.start) < m.start}
        for match in filter(self._is_answer, matches):
            answers.setdefault(match.outer_start, []).append(match)
        fields: list[Field] = []
        boxes: list[Match[Answer]] = []
        # Where the last answer ended, and where the last separator did.
        done = floor = 0
        for position in sorted(answers.keys() | {i for i, s in self._slots.items() if s.separator >= Separator.CELL}):
            slot = self._slots[position]
            if slot.label_end < done:
                continue
            answer = max(answers.get(position, ()), key=_rank, default=None)
            if answer and self._leads_its_label(answer, slot, boxes):
                boxes.append(answer)
                done = floor = answer.end
            elif answer and answer.value.verdict != DESCRIBED:
                verdict = answer.value.verdict
                if answer.start in from_one and self._words.folded[answer.start] == "1":
                    verdict = "negated"
                start = self._labels.start(slot, floor, answer, self._is_in_checklist(answer))
                end = self._value_end(position) if answer.value.form == "open" else answer.end
                fields.append(Field(start, slot.label_end, answer.start, end, verdict, answer.value.id))
                done = floor = position if answer.value.form == "open" else answer.end
            elif slot.separator >= Separator.CELL:
                fields += self._unanswered(position, slot, floor, fields[-1] if fields else None, answer)
                floor = position
            elif answer:
                fields.append(Field(position, position, answer.start, answer.end, DESCRIBED, answer.value.id))
                done = answer.end
        words, lines = self._words, self._lines
        blanks = (*left_empty(words, lines, fields), *skipped(words, lines, fields, self._headings))
        return sorted([*fields, *self._after_boxes(boxes), *blanks])

    def _is_answer(self, match: Match[Answer]) -> bool:
        """A word with no separator before it is an answer only at the end of a checklist's line."""
        words, separator = self._words, self._slots[match.outer_start].separator
        if match.value.verdict == DESCRIBED and words.folded[match.start].isalpha():
            is_parted = self._next_parting(match.start) < match.end
            return not is_parted and self._lines.start_of(match.start) < match.start
        if match.value.verdict == DENIED_IN_WORDS and words.folded[match.end : match.end + 1] == [":"]:
            return False  # its last word is the next label: "Tabaco: no Alcohol: sí"
        if match.value.form == "bare" and match.start == self._lines.start_of(match.start):
            opens_with_box = not words.folded[match.start].isalnum() and words.folded[match.end - 1].isalpha()
            if opens_with_box and match.end < self._lines.end_of(match.start) and words.folded[match.end].isalpha():
                return False  # "[x] Niega insomnio" is no choice between yes and no
        if match.start in words.line_breaks and words.folded[match.start].isdigit():
            return match.end >= self._lines.end_of(match.start) - 1  # or else it is the number of an item
        if separator > Separator.NONE or not all(map(str.isalpha, words.folded[match.start : match.end])):
            return separator >= match.value.needs
        if match.value.verdict in _NEVER_BARE or match.value.form == "open" or match.end not in self._answered_ends:
            return False
        if match.end < len(words) and words.texts[match.end].islower() and not self._is_in_checklist(match):
            return False  # the line is wrapped
        is_short = match.start - self._lines.start_of(match.start) <= _MAX_LABEL_WORDS
        return self._is_in_checklist(match) or is_short and match.value.form == "bare"

    def _is_in_checklist(self, answer: Match[Answer]) -> bool:
        """Whether it ends its line, as another does the line above or below."""
        beside = self._lines.start_of(answer.start), self._lines.end_of(answer.end) * (answer.end < len(self._words))
        return answer.end in self._answered_ends and not self._answered_ends.isdisjoint(beside)

    def _leads_its_label(self, answer: Match[Answer], slot: Slot, boxes: list[Match[Answer]]) -> bool:
        """Whether a box or sign stands before its words, as the first on its line shows."""
        folded, start, end = self._words.folded, self._lines.start_of(answer.start), self._lines.end_of(answer.start)
        if answer.value.form != "mark" or answer.end == end or not folded[answer.end][0].isalnum():
            return False
        if boxes and boxes[-1].start >= start:
            return self._next_parting(boxes[-1].end) >= answer.start
        if all(word in BULLETS or not word.isalpha() for word in folded[start : answer.start]):
            return True
        # It is the answer of the label before it, unless a like one follows with words of its own after it.
        rest = list(takewhile(":".__ne__, folded[answer.end : min(end, answer.end + 3 * _MAX_BOX_WORDS)]))
        signs = {"+"} if slot.separator >= Separator.COLON else {"+", *DASHES}
        is_box = folded[answer.start] != "(" or signs.isdisjoint(folded[answer.start : answer.end])
        if slot.separator < Separator.COLON and (
            not 0 < len(rest) <= 2 * _MAX_BOX_WORDS or self._labels.is_open_question(rest[-1])
        ):
            return False
        has_another = not {folded[answer.start], "☐", "☒", "☑"}.isdisjoint(rest)
        return is_box and has_another and rest[-1 - (rest[-1] == ".")].isalpha()

    def _after_boxes(self, boxes: list[Match[Answer]]) -> Iterator[Field]:
        """An empty box is a denial once another of its list is ticked, and no answer before."""
        lists = list(
            accumulate(
                (self._lines.end_of(a.start) < self._lines.start_of(b.start) for a, b in pairwise(boxes)), initial=0
            )
        )
        ticked = {number for number, box in zip(lists, boxes, strict=False) if box.value.verdict == AFFIRMED}
        for box, following, number in zip(boxes, [*boxes[1:], None], lists, strict=False):
            verdict = "negated" if box.value.verdict == "hypothetical" and number in ticked else box.value.verdict
            end = min(self._lines.end_of(box.start), following.start if following else len(self._words))
            end = min(end, self._next_parting(box.end), self._labels.sentence_end(box.end), box.end + _MAX_BOX_WORDS)
            yield Field(box.end, end, box.start, box.end, verdict, box.value.id)

    def _unanswered(
        self, position: int, slot: Slot, floor: int, last: Field | None, answer: Match[Answer] | None
    ) -> Iterator[Field]:
        """A label that is left blank, or that free text follows. The cues judge a question with no answer."""
        if slot.separator == Separator.QUESTION:
            return
        start = self._labels.start(slot, floor)
        if answer or not self._is_blank(position, slot):
            rule = answer.value.id if answer else FREE_TEXT
            yield Field(start, slot.label_end, position, self._value_end(position), DESCRIBED, rule)
        elif self._may_be_blank(start, slot, last):
            yield Field(start, slot.label_end, slot.label_end, position, "hypothetical", BLANK)

    def _is_blank(self, position: int, slot: Slot) -> bool:
        words = self._words
        if position == len(words) or words.folded[position] in _CLOSES_EMPTY:
            return True
        label_end = self._next_parting(position + 1)
        if position in words.line_breaks:
            opens_with_label = label_end <= min(self._lines.end_of(position), position + _MAX_LABEL_WORDS)
            is_next_item = opens_with_label or words.folded[position] == "¿" or position in self._headings
            return is_next_item or words.line_breaks[position] > 1 or slot.separator == Separator.CELL
        if words.folded[label_end : label_end + 1] != [":"] or slot.separator == Separator.CELL:
            return False
        return max(self._labels.openings(label_end, sure=True), default=label_end - 1) == position

    def _may_be_blank(self, start: int, slot: Slot, last: Field | None) -> bool:
        """A sentence may end in a colon, and a table's last cell in a bar, without being a label."""
        if slot.separator == Separator.COLON:
            return self._labels.is_name(start, slot.label_end)
        if last and last.verdict == DESCRIBED and last.answer_start == start:
            return False
        line = self._lines.start_of(start)
        around = self._lines.start_of(max(0, line - 1)), self._lines.end_of(self._lines.end_of(line))
        in_table = bisect_right(self._parted, around[1]) - bisect_right(self._parted, around[0]) > 1
        return in_table or self._words.folded[slot.label_end : slot.label_end + 1] == ["|"]

    def _next_parting(self, position: int) -> int:
        """The end of the next label, or a position beyond the note."""
        index = bisect_left(self._parted, position)
        return self._parted[index] if index < len(self._parted) else len(self._words) + 1

    def _value_end(self, position: int) -> int:
        return min(self._lines.end_of(position), self._labels.sentence_end(position))


def _rank(answer: Match[Answer]) -> tuple[int, ...]:
    """The longest wins; of equals, a whole answer, and then the one that claims least."""
    value = answer.value
    return answer.outer_end, value.form != "open", value.is_plural, value.verdict != AFFIRMED, value.verdict in FLAGS
