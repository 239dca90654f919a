"""A drug's name together with the words of its dose, and the stretches of a note that are read around it."""

from bisect import bisect_right
from dataclasses import dataclass, field
from operator import attrgetter

from es_psych_concepts.matching.words import Words

from .doses import Dose
from .names import Name
from .pieces import LINK, Piece, Pieces
from .wordings import Hit

_WORDS_BEFORE, _WORDS_AFTER = 13, 16
# The stretch goes on for as long as numbers do, since a dose that is cut short adds up wrong.
_LONGEST_DOSE = 80
# A dose may run on into what looks like the next sentence: a table's next cell, or the line below.
_WORDS_RUN_ON = 12
# A note's title is its first words, or its first line if that is no longer than this.
_TITLE_WORDS, _TITLE_LINE = 8, 20
_HEADING_WORDS = 3
_BETWEEN_SYNONYMS = frozenset("(/®™")
_FREQUENCIES = frozenset(("times", "daily", "moment", "schedule"))
_END = attrgetter("end")
_LOOSE = frozenset(("filler", "and", "change", "range", "end"))


@dataclass(eq=False, slots=True)
class Item:
    name: Name
    name_start: int
    name_end: int
    sentence: tuple[int, int]
    # Where its cues may begin: at its sentence, or at the heading that stands before that.
    opening: int
    # These take in the dose, and a second name for the same drug.
    start: int
    end: int
    is_depot: bool
    drug: str = field(init=False)
    pieces: list[Piece] = field(default_factory=list)
    # Whether its pieces say how often it is taken.
    is_regular: bool = False
    dose: Dose = field(default_factory=Dose)
    # What the words beside it say, as a header of actions.txt, and the cue that says it.
    said: str = ""
    cue: Hit | None = None
    # Whether a verb that is said of little but drugs reaches it, and whether that stands right before its name.
    follows_verb: bool = False
    is_beside_verb: bool = False
    # Whether it is one of a list with no "y", whose verb may be no more than a heading.
    is_in_list: bool = False
    is_in_plan: bool = False
    is_likely_new: bool = False
    action: str = ""
    daily_mg: float | None = None
    reason: str | None = None

    def __post_init__(self) -> None:
        self.drug = self.name.ingredients[0].id

    @property
    def is_order(self) -> bool:
        return self.is_regular or any(piece.kind in ("condition", "as_needed") for piece in self.pieces)


def items_of(names: list[tuple[int, Name]], words: Words, sentences: list[tuple[int, int]]) -> list[Item]:
    """One for each name, except that "sertralina (Zoloft)" is one."""
    starts = [start for start, _ in sentences]
    items: list[Item] = []
    for start, name in names:
        end, last = start + len(name.words), items[-1] if items else None
        is_same = last is not None and start < last.sentence[1] and last.name.ingredients == name.ingredients
        if last and is_same and _BETWEEN_SYNONYMS.issuperset(words.folded[last.end : start]):
            last.end, last.is_depot = end, last.is_depot or name.is_depot
            continue
        number = bisect_right(starts, start) - 1
        opening = starts[number - (number > 0 and _is_heading(words, *sentences[number - 1]))]
        items.append(Item(name, start, end, sentences[number], opening, start, end, name.is_depot))
    return items


def _is_heading(words: Words, start: int, end: int) -> bool:
    return words.folded[end - 1] in (":", "|") or (end - start <= _HEADING_WORDS and words.folded[end - 1].isalpha())


def title_end(words: Words) -> int:
    line = next(filter(None, words.line_breaks), 0)
    return min(line if _TITLE_WORDS < line <= _TITLE_LINE else _TITLE_WORDS, len(words))


def stretches_of(items: list[Item], words: Words, sentences: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """The note's title and the words around the names, cut at the edges of sentences."""
    wanted = [[0, title_end(words)]]
    for item in items:
        start, end = max(item.opening, item.start - _WORDS_BEFORE), min(item.sentence[1], item.end + _WORDS_AFTER)
        last = min(item.sentence[1], item.end + _LONGEST_DOSE)
        while end < last and any(word[0].isdecimal() for word in words.folded[end - _WORDS_RUN_ON : end + 2]):
            end = min(last, end + _WORDS_RUN_ON)
        if end - item.end < _WORDS_RUN_ON and _may_run_on(words, end):
            end = min(end + _WORDS_RUN_ON, len(words))
        if start <= wanted[-1][1]:
            wanted[-1][1] = max(end, wanted[-1][1])
        else:
            wanted.append([start, end])
    starts = [start for start, _ in sentences]
    stretches: list[tuple[int, int]] = []
    for start, end in wanted:
        edges = [start, *starts[bisect_right(starts, start) : bisect_right(starts, end - 1)], end]
        stretches += zip(edges, edges[1:], strict=False)
    return stretches


def _may_run_on(words: Words, end: int) -> bool:
    return end < len(words) and (words.folded[end - 1] != "." or not words.texts[end].istitle())


def attach_pieces(items: list[Item], words: Words, pieces: Pieces, scope: list[Hit]) -> None:
    """Give each item the pieces of its dose, which may stand before its name, after it, or further on."""
    for item, limit in zip(items, [0, *(item.end for item in items)], strict=False):
        item.pieces = pieces.before(item.start, limit)
        item.start = item.pieces[0].start if item.pieces else item.start
    for number, item in enumerate(items):
        limit = items[number + 1].start if number + 1 < len(items) else len(words)
        run = _own(pieces.run(item.end, limit), item, words)
        item.pieces += run
        item.end = run[-1].end if run else item.end
        item.pieces += _later(item, min(limit, item.sentence[1]), words, pieces, scope) if scope else ()
        item.is_regular = any(piece.kind in _FREQUENCIES for piece in item.pieces)
        if pieces.has_conditions and not item.is_regular:
            _take_condition(item, items[number - 1] if number else None, pieces)


def _own(run: list[Piece], item: Item, words: Words) -> list[Piece]:
    """The run, less what belongs to the next sentence or to the next drug."""
    for number, piece in enumerate(run if run and run[-1].start >= item.sentence[1] else ()):
        leaves = piece.start >= item.sentence[1] and piece.kind not in _LOOSE
        is_done = leaves and any(each.kind in _FREQUENCIES for each in run[:number])
        stands_alone = piece.kind in ("condition", "as_needed") or (piece.kind, piece.value) == ("moment", 0)
        is_apart = leaves and stands_alone and words.folded[piece.start - 1] != "|"
        is_numbering = leaves and piece.kind == "number" and words.folded[piece.end : piece.end + 1] in (["."], [")"])
        if is_done or is_apart or is_numbering:
            run = run[:number]
            break
    # In "sertralina y 20 mg de omeprazol", the run ends with the word that leads to the other drug.
    if run and run[-1].kind == "filler" and run[-1].value == LINK:
        joints = [number for number, piece in enumerate(run) if piece.kind == "and"]
        run = run[: joints[-1]] if joints else run
    # A number before some other word counts something else, as in "litio 3 meses".
    if run and run[-1].kind == "number" and run[-1].end < item.sentence[1] and words.folded[run[-1].end].isalpha():
        run = run[:-1]
    while run and run[-1].kind in _LOOSE:
        run = run[:-1]
    return run


def _later(item: Item, limit: int, words: Words, pieces: Pieces, scope: list[Hit]) -> list[Piece]:
    """The dose in "clozapina, que se sube poco a poco hasta 300 mg", unless another drug may stand between."""
    found: list[Piece] = []
    for hit in map(scope.__getitem__, range(bisect_right(scope, item.end, key=_END), len(scope))):
        if hit.start >= limit or (hit.value.kind == "other_drug" and hit.start >= item.end):
            break
        is_open = hit.outer_end == hit.end or not item.pieces  # a bracket after a dose holds no new one
        run = pieces.run(hit.end, limit) if is_open and hit.value.kind == "later_dose" else []
        # In "hasta 20 mg de omeprazol", the amount is another drug's.
        leads_on = run and (run[-1].kind, run[-1].value) == ("filler", LINK) and run[-1].start <= run[0].end + 2
        if run and run[0].kind == "amount" and not leads_on:
            found = [Piece("change", hit.start, hit.end, 1), *_own(run, item, words)]
    return found


def _take_condition(item: Item, last: Item | None, pieces: Pieces) -> None:
    """With no punctuation, a condition between two drugs goes to the second if only the first says how often."""
    condition = pieces.condition_before(item.start, max(last.name_end if last else 0, item.sentence[0]))
    if condition and last and last.end > condition.start:
        if condition.end != item.start or not last.is_regular:
            return
        last.pieces, last.end = [each for each in last.pieces if each.start < condition.start], condition.start
    if condition:
        item.pieces.insert(0, Piece("condition", condition.start, condition.end))
        item.start = condition.start
