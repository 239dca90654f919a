"""Which mentions of a sentence each date is about. Where that is in doubt, a mention gets none."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from es_psych_concepts.core.fields import BREAK, ITEM

from ..clues import Clue

# events/scope.txt says what each means.
KINDS = ("stop", "opens", "refers_back", "goes_on", "joins", "ended")
# How many words may stand between a mention and a date after it; a date that opens a clause and its first mention;
# any other date and a mention after it; and two mentions of a list.
_BACK, _AHEAD, _NEAR, _NEXT = 6, 14, 4, 3
_LIST_MARKS = frozenset(",/+")


class Target(NamedTuple):
    start: int
    end: int
    is_act: bool
    # A mention that is denied or hypothetical takes no date, and passes none on.
    happened: bool


class Scope:
    def __init__(self, folded: list[str], targets: list[Target], clues: list[Clue], edges: Mapping[int, str]) -> None:
        self._folded, self._edges, self._targets = folded, edges, sorted(targets)
        self._starts = [target.start for target in self._targets]
        inside = {position for target in targets for position in range(target.start, target.end)}
        self._at: dict[str, set[int]] = {kind: set() for kind in KINDS}
        self._links: dict[tuple[str, int], int] = {}
        for start, end, kind, _, _ in reversed(clues):
            # The "dejó" of "dejó el tratamiento" is the mention itself, but "exfumador" is one that has ended.
            if start not in inside or kind == "goes_on" or kind == "ended" and folded[start].startswith("ex"):
                self._at[kind].add(start)
                self._links[kind, end] = start

    def dated(self, dates: list[Clue]) -> dict[Target, Clue]:
        """A mention's own date, which follows it, goes before one that it shares."""
        own: dict[Target, Clue] = {}
        shared: dict[Target, Clue] = {}
        for number, when in enumerate(dates):
            first, last = when.sentence
            first = max(first, dates[number - 1].end) if number else first
            last = min(last, dates[number + 1].start) if number + 1 < len(dates) else last
            near = self._targets[bisect_left(self._starts, first) : bisect_left(self._starts, last)]
            around = [target for target in near if target.start < when.end and when.start < target.end]
            before = [target for target in near if target.end <= when.start]
            after = [target for target in near if target.start >= when.end]
            behind = around or list(self._behind(when, before, first))
            if behind and not around and self._turns_ahead(when, behind[0], after, dates[number + 1 : number + 2]):
                behind, ahead = [], list(self._ahead(when, after, _NEAR))
            elif behind:
                ahead = [each for each in after[:1] if self._links.get(("joins", each.start)) == when.end]
            else:
                opens = when.start == when.sentence[0] or ("opens", when.start) in self._links
                opens |= when.start in self._edges and not before
                ahead = list(self._ahead(when, after, _AHEAD if opens else _NEAR))
            own |= dict.fromkeys(behind, when)
            shared |= dict.fromkeys(ahead, when)
        return {target: when for target, when in (shared | own).items() if target.happened}

    def _is_open(self, start: int, end: int) -> bool:
        between = range(start, end)
        if any(self._edges.get(position) == BREAK for position in range(start, end + 1)):
            return False
        return self._at["stop"].isdisjoint(between) and self._at["ended"].isdisjoint(between)

    def _behind(self, when: Clue, before: list[Target], first: int) -> Iterator[Target]:
        if not before:
            return
        end = self._links.get(("refers_back", when.start), when.start)
        last = max(before, key=lambda target: target.end)
        between = self._folded[last.end : end]
        is_aside = self._folded[when.start - 1] in ",:-" and self._closes(when)
        if end == when.start and ("opens", end) in self._links and not (is_aside and len(between) == 1):
            return
        if len(between) > _BACK or "," in between[:-1] or not self._is_open(last.end, max(end, last.end)):
            return
        if not self._at["opens"].isdisjoint(range(last.end, end - 1)) and not last.is_act:
            return
        # "Tristeza, anhedonia e insomnio desde marzo" is a list. "Depresión, intento en 2018" is two entries.
        reached, is_list, found = last.start, False, list[Target]()
        for target in sorted(before, key=lambda target: -target.end):
            gap = self._folded[target.end : reached]
            if gap:
                joined = len(gap) == 1 and target.end in self._at["opens"] and gap[0].isalpha() and not last.is_act
                linked = self._links.get(("joins", reached)) == target.end and not found[-1].is_act
                if not (joined or linked or is_list and len(gap) == 1 and gap[0] in _LIST_MARKS):
                    break
                is_list |= joined
            elif found and target.end == reached and not is_list:
                break
            found.append(target)
            reached = min(reached, target.start)
        if self._at["ended"].isdisjoint(range(max(first, reached - _NEAR), last.end)):
            yield from found

    def _closes(self, when: Clue) -> bool:
        return when.end == when.sentence[1] or self._folded[when.end] in ".;)"

    def _turns_ahead(self, when: Clue, last: Target, after: list[Target], later: list[Clue]) -> bool:
        """As in "CON ANSIEDAD EN 2021 TUVO UN INTENTO", unless the later mention has a date of its own."""
        if not after or when.end not in self._at["goes_on"] or after[0].start - when.end > _NEXT:
            return False
        has_own = any(each.start == after[0].end for each in later)
        return not has_own and (not last.is_act or when.start - last.end > _NEXT)

    def _ahead(self, when: Clue, after: list[Target], reach: int) -> Iterator[Target]:
        reached, is_first = when.end, True
        for target in after:
            gap = self._folded[reached : target.start]
            if len(gap) > (reach if is_first else _NEXT) or not target.happened:
                return
            if gap and not self._is_open(reached + (is_first and gap[0] == ","), target.start):
                return
            is_joined = any(word == "," or len(word) == 1 and word.isalpha() for word in gap)
            if (
                is_first
                and reach == _NEAR
                and is_joined
                and not self._at["opens"].isdisjoint(range(reached, target.start))
            ):
                return
            guessed = (self._edges.get(position, ITEM) for position in range(reached + 1, target.start + 1))
            if (not is_first or len(gap) > _BACK) and any(edge != ITEM for edge in guessed) and not target.is_act:
                return
            yield target
            reached, is_first = max(reached, target.end), False
