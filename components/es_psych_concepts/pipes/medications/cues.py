"""What the words beside each drug say was done with it."""

from bisect import bisect_left
from itertools import pairwise

from es_psych_concepts.matching.words import Words

from .items import Item
from .wordings import Hit, longest

_SETS_ASIDE = frozenset(("other", "considered"))
_TIMES = frozenset(("earlier", "recent", "now"))
_ENDINGS = frozenset(("stopped", "past"))
# What a cue comes to mean when the sentence places it in time.
_IN_TIME = {
    "earlier": {"": "used", "treated": "used", "started": "used", "stopped": "past"}
    | {"changed": "used", "given": "used", "prescribed": "used"},
    "recent": {"": "taking", "started": "taking", "prescribed": "taking"},
    "now": {"": "taking", "treated": "taking"},
}
_MOST_WORDS_IN_JOINT = 3
_SHORT_WORD = 3
_WORDS_TO_REASON = 12


class Cues:
    def __init__(self, items: list[Item], words: Words, hits: list[Hit], scope: list[Hit], joints: set[int]) -> None:
        """`joints` are the positions of the words that join the items of a list."""
        self._items, self._words, self._joints = items, words, joints
        self._barriers = [hit.start for hit in scope if hit.value.kind == "barrier"]
        cues = longest(hits)
        self._forward = [cue for cue in cues if not cue.value.backward]
        self._backward = [cue for cue in cues if cue.value.backward]

    def read(self) -> None:
        items = self._items
        ahead = [self._before(item, last) for last, item in pairwise([None, *items]) if item]
        behind = list(map(self._after, items, [*items[1:], None], [*ahead[1:], []]))
        for number in range(1, len(items)):
            if any(cue.value.kind not in _TIMES for cue in ahead[number]):
                continue
            if self._are_listed(number):
                ahead[number] = self._carried(ahead[number - 1], number) + ahead[number]
            elif self._is_next_line(number):
                of_heading = [cue for cue in ahead[number - 1] if cue.end <= items[number - 1].sentence[0]]
                ahead[number] = self._carried(of_heading, number) + ahead[number]
        for number in range(len(items) - 1, 0, -1):
            is_one_list = ahead[number] == ahead[number - 1] and self._are_listed(number)
            if is_one_list and not behind[number - 1] and not items[number - 1].pieces:
                behind[number - 1] = behind[number]
        for item, before, after in zip(items, ahead, behind, strict=True):
            _decide(item, [cue for cue in before if not self._is_overtaken(cue, before)], after)
        # Further down a list, "inicio" may no longer be meant.
        for last, item in pairwise(items):
            if item.said == "started" and item.cue and item.cue.end <= last.name_start:
                item.said = "prescribed"

    def _are_listed(self, number: int) -> bool:
        """Whether an item goes on the list of the one before it."""
        last, item = self._items[number - 1], self._items[number]
        between = range(last.end, item.start)
        if last.sentence != item.sentence or self._is_barred(last.end, item.start):
            return False
        words = sum(self._words.folded[position].isalpha() for position in between)
        return not words or (words <= _MOST_WORDS_IN_JOINT and not self._joints.isdisjoint(between))

    def _is_overtaken(self, cue: Hit, others: list[Hit]) -> bool:
        """In "dependencia de alcohol, se inicia naltrexona", the verb opens a statement of its own."""
        verbs = (each for each in others if each.value.value and each.start > cue.end)
        between = (word for verb in verbs for word in self._words.folded[cue.end : verb.start])
        return cue.value.kind == "other" and any(len(word) > _SHORT_WORD or word == "," for word in between)

    def _is_next_line(self, number: int) -> bool:
        last, item = self._items[number - 1], self._items[number]
        if not self._words.line_breaks_before(last.sentence[1]) == 1:
            return False
        return not any(map(str.isalpha, self._words.folded[last.sentence[1] : item.start]))

    def _carried(self, cues: list[Hit], number: int) -> list[Hit]:
        """A drug with a schedule, after one with none, is prescribed rather than stopped or set aside with it."""
        last, item = self._items[number - 1], self._items[number]
        if item.is_regular and not last.is_regular:
            return [cue for cue in cues if cue.value.kind not in _ENDINGS | _SETS_ASIDE]
        return cues

    def _before(self, item: Item, last: Item | None) -> list[Hit]:
        first = max(item.opening, last.name_end if last else 0)
        near = self._forward[bisect_left(self._forward, (first,)) : bisect_left(self._forward, (item.name_start + 1,))]
        return [
            cue
            for cue in near
            if self._distance(cue.end, item.start) <= _reach(cue, item)
            and not self._is_barred(cue.end, item.start)
            and (cue.start >= item.sentence[0] or self._distance(cue.end, item.sentence[0]) == 0)
        ]

    def _after(self, item: Item, following: Item | None, its_cues: list[Hit]) -> list[Hit]:
        end = min(item.sentence[1], following.name_start) if following else item.sentence[1]
        near = self._backward[bisect_left(self._backward, (item.name_start,)) : bisect_left(self._backward, (end,))]
        # In "sertralina 50 mg se suspende trazodona", the verb is the next drug's.
        taken = [cue for cue in its_cues if following and self._distance(cue.end, following.start) <= 1]
        return [
            cue
            for cue in near
            if self._distance(item.end, cue.start) <= cue.value.max_words
            and not self._is_barred(item.end, cue.start)
            and not any(other.start < cue.end <= other.end for other in taken)
        ]

    def _distance(self, start: int, end: int) -> int:
        return sum(map(str.isalnum, self._words.folded[start:end]))

    def _is_barred(self, start: int, end: int) -> bool:
        return bisect_left(self._barriers, start) < bisect_left(self._barriers, end)


def _reach(cue: Hit, item: Item) -> int:
    """A drug with a schedule is being prescribed, unless the word that stops it stands right beside it."""
    return min(1, cue.value.max_words) if cue.value.kind == "stopped" and item.is_regular else cue.value.max_words


def _decide(item: Item, before: list[Hit], after: list[Hit]) -> None:
    """What sets a drug aside wins over any verb. Then comes an ending told after the name, and then the nearest verb."""
    if not (cues := [*reversed(before), *after]):
        return
    verbs = [cue for cue in cues if cue.value.kind not in _TIMES]
    if verbs:
        item.cue = min(verbs, key=_rank)
        item.said = item.cue.value.kind
        item.follows_verb = any(cue.value.value for cue in before)
        item.is_beside_verb = any(cue.value.value and 0 <= item.name_start - cue.end <= 1 for cue in before)
    time = next((cue for cue in cues if cue.value.kind in _TIMES), None)
    if time and item.said in _IN_TIME[time.value.kind]:
        item.said, item.cue = _IN_TIME[time.value.kind][item.said], time


def _rank(cue: Hit) -> int:
    kind = cue.value.kind
    if kind in _SETS_ASIDE:
        return 0 if kind == "other" else 1
    if kind == "past" or (cue.value.backward and kind == "stopped"):
        return 2
    return 4 if kind == "treated" else 3


def reason_for(item: Item, others: list[Item], reasons: list[Hit]) -> str | None:
    """The nearest reason in its sentence, unless a drug that is stopped apart from it lies nearer still."""
    reach = _WORDS_TO_REASON if item.said in _ENDINGS else _WORDS_TO_REASON // 2
    start, end = max(item.sentence[0], item.start - reach), min(item.sentence[1], item.end + reach)
    rivals = [each for each in others if each.action in _ENDINGS and each.cue != item.cue and each.drug != item.drug]
    near = [
        reason
        for reason in reasons[bisect_left(reasons, (start,)) : bisect_left(reasons, (end,))]
        if all(_gap(item, reason) <= _gap(rival, reason) for rival in rivals if rival.sentence == item.sentence)
    ]
    if clinical := [reason for reason in near if reason.value.kind != "own_choice"]:
        return min(clinical, key=lambda reason: _gap(item, reason)).value.kind
    # Where the stop is told elsewhere, what the patient chose to do here is something else.
    return "own_choice" if near and item.said in _ENDINGS else None


def _gap(item: Item, hit: Hit) -> int:
    return max(item.start - hit.end, hit.start - item.end)
