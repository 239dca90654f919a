"""What the words beside each drug say was done with it."""

from bisect import bisect_left
from datetime import date
from itertools import pairwise

from es_psych_concepts.matching.words import Words

from .items import Item
from .timing import TIMES, in_time
from .wordings import Hit, longest

_SETS_ASIDE = frozenset(("other", "considered"))
_ENDINGS = frozenset(("stopped", "past"))
_SAYS = {"still": "taking", "measured": "treated"}
_NO_VERBS = TIMES | {"accepted"}
_NO_ORDER = _SETS_ASIDE | _ENDINGS
_MOST_WORDS_IN_JOINT = 3
_WORDS_TO_VERB = 3
_SHORT_WORD = 3
_WORDS_TO_REASON = 12


class Cues:
    def __init__(
        self, items: list[Item], words: Words, hits: list[Hit], scope: list[Hit], joints: set[int], today: date | None
    ) -> None:
        """`joints` are the positions of the words that join the items of a list."""
        self._items, self._words, self._joints, self._today = items, words, joints, today
        self._barriers = [hit.start for hit in scope if hit.value.kind == "barrier"]
        cues = longest(hits)
        self._forward = [cue for cue in cues if not cue.value.backward]
        self._backward = [cue for cue in cues if cue.value.backward]

    def read(self) -> None:
        items = self._items
        ahead = [self._before(item, last) for last, item in pairwise([None, *items]) if item]
        behind = list(map(self._after, items, [*items[1:], None], [*ahead[1:], []]))
        for number in range(1, len(items)):
            if any(cue.value.kind not in TIMES for cue in ahead[number]):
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
            if before or after:
                self._decide(item, [cue for cue in before if not self._is_overtaken(cue, before)], after)
        for (last, item), after in zip(pairwise(items), behind[1:], strict=True):
            if item.said in ("started", "prescribed") and item.cue and item.cue.end <= last.name_start:
                # Further down a list, "inicio" may no longer be meant.
                item.said = "taking" if any(cue.value.kind == "taking" for cue in after) else "prescribed"
                item.is_in_list = not any(map(_joins, self._words.folded[last.end : item.start]))
                last.is_in_list = last.is_in_list or item.is_in_list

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
        if cue.value.kind == "considered":
            return cue.outer_end == cue.end and "," in between
        return cue.value.kind == "other" and any(len(word) > _SHORT_WORD or word == "," for word in between)

    def _is_next_line(self, number: int) -> bool:
        last, item = self._items[number - 1], self._items[number]
        if self._words.line_breaks_before(last.sentence[1]) != 1:
            return False
        return not any(map(str.isalpha, self._words.folded[last.sentence[1] : item.start]))

    def _carried(self, cues: list[Hit], number: int) -> list[Hit]:
        """A drug with a schedule, after one with none, is prescribed rather than stopped or set aside with it."""
        last, item = self._items[number - 1], self._items[number]
        if item.is_regular and not last.is_regular:
            return [cue for cue in cues if cue.value.kind not in _NO_ORDER]
        return cues

    def _before(self, item: Item, last: Item | None) -> list[Hit]:
        return [
            cue
            for cue in self._near(max(item.opening, last.name_end if last else 0), item)
            if not self._is_out_of_reach(cue, item)
            and not self._is_barred(cue.end, item.start)
            and (cue.start >= item.sentence[0] or self._distance(cue.end, item.sentence[0]) == 0)
        ]

    def _near(self, first: int, item: Item) -> list[Hit]:
        return self._forward[bisect_left(self._forward, (first,)) : bisect_left(self._forward, (item.name_start + 1,))]

    def _after(self, item: Item, following: Item | None, its_cues: list[Hit]) -> list[Hit]:
        end = min(item.sentence[1], following.name_start) if following else item.sentence[1]
        near = self._backward[bisect_left(self._backward, (item.name_start,)) : bisect_left(self._backward, (end,))]
        if not near:
            return near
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

    def _is_out_of_reach(self, cue: Hit, item: Item) -> bool:
        """With no punctuation, an order in full begins anew: "RETIRAR CORDONES SERTRALINA 50 MG CADA 12 HORAS"."""
        distance = self._distance(cue.end, item.start)
        if distance > cue.value.max_words:
            return True
        if not distance or cue.value.kind not in _NO_ORDER or not item.is_order:
            return False
        word = self._words.folded[item.start - 1]
        is_verb = any(each.end == item.start for each in self._near(cue.end, item))
        is_after_object = (word == "," or (len(word) > _SHORT_WORD and word.isalpha())) and not is_verb
        return is_after_object or (cue.value.kind == "stopped" and distance > 1)

    def _decide(self, item: Item, before: list[Hit], after: list[Hit]) -> None:
        """What sets a drug aside wins. Next comes an ending told after the name, and then the nearest verb."""
        cues = [*reversed(before), *after]
        if verbs := [cue for cue in cues if cue.value.kind not in _NO_VERBS]:
            item.cue = min(verbs, key=_rank)
            item.said = _SAYS.get(item.cue.value.kind, item.cue.value.kind)
            item.follows_verb = any(cue.value.value for cue in before)
            item.is_beside_verb = any(cue.value.value and 0 <= item.name_start - cue.end <= 1 for cue in before)
            if item.said == "considered":
                _weigh(item, item.cue, verbs[0].value.kind, any(cue.value.kind == "accepted" for cue in after))
        times = [cue for cue in cues if cue.value.kind in TIMES and self._dates(cue, item)]
        # Of "ingresó en 2004, con litio desde 2015", the second holds.
        time = min(times, key=lambda cue: cue.value.kind != "since") if times else None
        if time and (said := in_time(item.said, time, self._words.folded, self._today)) != item.said:
            item.said, item.cue = said, time

    def _dates(self, time: Hit, item: Item) -> bool:
        """The time is something else's in "insomnio desde ayer, inicio trazodona" and "la retiro, cita en marzo"."""
        verb, folded = item.cue, self._words.folded
        if time.value.backward:
            start = max(item.end, verb.end if verb and verb.end <= time.start else 0)
            return item.said == "treated" or "," not in folded[start : time.start - 1]
        if verb is None or item.said == "treated" or time.value.kind in ("earlier", "dated"):
            return True
        is_cut_off = "," in folded[time.end : verb.start] and time.start > item.sentence[0]
        return not is_cut_off and self._distance(time.end, verb.start) <= _WORDS_TO_VERB


def _weigh(item: Item, thought: Hit, nearest: str, is_accepted: bool) -> None:
    """To think of stopping or changing a drug, one must be taking it. A start with its dose in full is decided."""
    if nearest in ("stopped", "changed", "taking"):
        item.said, item.pieces = "taking", item.pieces if nearest == "taking" else []
    elif is_accepted or (nearest == "started" and item.is_regular and thought.outer_end == thought.end):
        item.said = "started"


def _joins(word: str) -> bool:
    return word == "+" or word.isalpha()


def _rank(cue: Hit) -> int:
    kind = cue.value.kind
    if kind in _SETS_ASIDE:
        return 0 if kind == "other" else 1
    if kind in ("past", "still") or (cue.value.backward and kind == "stopped"):
        return 2
    return 4 if kind in ("treated", "measured") else 3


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
