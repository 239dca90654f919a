"""Which mentions of a sentence each date is about. Where that is in doubt, a mention gets none."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from es_psych_concepts.core.fields import BREAK, ITEM

from ..clues import Clue
from .calendar import TODAY

# events/scope.txt says what each means.
KINDS = ("stop", "opens", "refers_back", "happens", "begins", "goes_on", "aside", "joins", "lists", "ended")
# How many words may stand between a mention and a date after it; a date that opens a clause and its first mention;
# any other date and a mention after it; and two mentions of a list.
_BACK, _AHEAD, _NEAR, _NEXT = 6, 14, 4, 3
# The longest aside between a date and its verb, and the longest description of an item in a list.
_ASIDE, _DESCRIPTION = 25, 7
# Several symptoms often begin together, whereas the entries of a past history each have their year.
_RECENT = ("days_ago", "weeks_ago", "months_ago")
_LIST_MARKS = frozenset(",/+")


class Target(NamedTuple):
    start: int
    end: int
    label: str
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
            is_own = start in inside and kind not in ("happens", "goes_on", "joins")
            if not is_own or kind == "ended" and folded[start].startswith("ex"):
                self._at[kind].add(start)
                self._links[kind, end] = start

    def dated(self, dates: list[Clue]) -> dict[Target, Clue]:
        """A mention's own date, which follows it, goes before one that it shares."""
        own: dict[Target, Clue] = {}
        shared: dict[Target, Clue] = {}
        for number, when in enumerate(dates):
            first, last = when.sentence
            if self._links.get(("refers_back", when.start)) == first:  # "El último, en 2019."
                first -= _ASIDE
            first = max(first, dates[number - 1].end) if number else first
            last = min(last, dates[number + 1].start) if number + 1 < len(dates) else last
            near = self._targets[bisect_left(self._starts, first) : bisect_left(self._starts, last)]
            behind, ahead = self._sides(when, near, dates[number + 1 : number + 2])
            own |= dict.fromkeys(behind, when)
            shared |= dict.fromkeys(ahead, when)
        return {
            target: when for target, when in (shared | own).items() if target.happened and self._may_take(target, when)
        }

    def _has(self, kind: str, start: int, end: int) -> bool:
        return not self._at[kind].isdisjoint(range(start, end))

    def _is_open(self, start: int, end: int) -> bool:
        if any(self._edges.get(position) == BREAK for position in range(start, end + 1)):
            return False
        return not (self._has("stop", start, end) or self._has("ended", start, end))

    def _may_take(self, target: Target, when: Clue) -> bool:
        """A symptom that is seen today did not begin today, unless the note says so."""
        return when.kind != TODAY or target.is_act or self._has("begins", when.end, target.start)

    def _sides(self, when: Clue, near: list[Target], later: list[Clue]) -> tuple[list[Target], list[Target]]:
        """The mentions that take the date, before it and after it."""
        before = [target for target in near if target.end <= when.start]
        after = [target for target in near if target.start >= when.end]
        around = [target for target in near if target.start < when.end and when.start < target.end]
        behind = around or self._behind(when, before)
        if behind and not around and self._turns_ahead(when, behind[0], after, later):
            return [], list(self._ahead(when, after))
        if behind:
            joined = [each for each in after[:1] if self._is_same_event(behind[0], when, each)]
            has_ended = self._has("ended", max(when.sentence[0], behind[-1].start - _NEAR), behind[0].end)
            return ([], []) if has_ended and not around else (behind, joined)
        is_guessed = when.start in self._edges
        if when.start == when.sentence[0] or ("opens", when.start) in self._links or is_guessed and not before:
            return [], list(self._ahead(when, after))
        if ("refers_back", when.start) in self._links or self._has("ended", when.start - _NEAR, when.start):
            return [], []
        if when.end in self._at["happens"] or when.kind == TODAY or self._folded[when.end : when.end + 1] == [":"]:
            return [], list(self._ahead(when, after))
        return [], list(self._ahead(when, after)) if after and self._leads_to(when, after[0]) else []

    def _is_same_event(self, first: Target, when: Clue, second: Target) -> bool:
        """A word joins them, or an act is told again, as in "intento en 2004, saltó de un puente"."""
        is_retold = first.is_act and first.label == second.label
        gap = self._folded[when.end : second.start]
        return self._links.get(("joins", second.start)) == when.end or is_retold and gap in ([","], [":"], ["("])

    def _leads_to(self, when: Clue, target: Target) -> bool:
        """For a date inside a clause, as in "ingresó en enero por delirium". It may be about something unknown."""
        gap = self._folded[when.end : target.start]
        if len(gap) > _NEAR or "," in gap or self._has("lists", when.end, target.start - 1):
            return False
        is_joined = ("joins", target.start) in self._links and not self._has("opens", when.end, target.start)
        return is_joined or when.end in self._at["goes_on"] or not gap and (target.is_act or when.start in self._edges)

    def _behind(self, when: Clue, before: list[Target]) -> list[Target]:
        """From the nearest mention back."""
        if not before:
            return []
        end = self._links.get(("refers_back", when.start), when.start)
        last = max(before, key=lambda target: target.end)
        between = self._folded[last.end : end]
        if end == when.sentence[0] < when.start:
            return [last] if len(between) <= _NEAR and not self._has("stop", last.end, end) else []
        is_aside = self._folded[when.start - 1] in ",:-" and self._closes(when)
        if end == when.start and ("opens", end) in self._links and not (is_aside and len(between) == 1):
            return []
        if len(between) > _BACK or "," in between[:-1] or not self._is_open(last.end, max(end, last.end)):
            return []
        if not last.is_act and any(self._has(kind, last.end, end - 1) for kind in ("opens", "happens")):
            return []
        return list(self._with_others(last, before, is_list=when.kind in _RECENT and not last.is_act))

    def _with_others(self, last: Target, before: list[Target], is_list: bool) -> Iterator[Target]:
        """The words "tristeza, anhedonia e insomnio desde marzo" are a list, but "TOC, intento en 2018" are not."""
        reached, previous = last.start, last
        for target in sorted(before, key=lambda target: -target.end):
            gap = self._folded[target.end : reached]
            if target.end <= reached:
                joined = len(gap) == 1 and target.end in self._at["opens"] and gap[0].isalpha() and not last.is_act
                is_joined = (
                    self._links.get(("joins", reached)) == target.end or not gap and reached in self._at["joins"]
                )
                linked = is_joined and (target.is_act or not previous.is_act)
                if not (joined or linked or is_list and len(gap) <= 1 and _LIST_MARKS.issuperset(gap)):
                    return
                is_list |= joined
            yield target
            reached, previous = min(reached, target.start), target

    def _closes(self, when: Clue) -> bool:
        return when.end == when.sentence[1] or self._folded[when.end] in ".;)"

    def _turns_ahead(self, when: Clue, last: Target, after: list[Target], later: list[Clue]) -> bool:
        """Where nothing is punctuated, as in "CON ANSIEDAD EN 2021 TUVO UN INTENTO"."""
        if self._closes(when) or not self._folded[when.end].isalpha() or ("refers_back", when.start) in self._links:
            return False
        if last.is_act and when.start - last.end <= _NEXT or after and any(d.start == after[0].end for d in later):
            return False
        if when.kind == TODAY or when.end in self._at["happens"]:
            return True
        if not after or (ahead := after[0].start - when.end) > _NEXT:
            return False
        is_nearer = not ahead and (after[0].is_act or when.start - last.end >= _NEXT)
        return is_nearer or when.end in self._at["goes_on"]

    def _after_aside(self, when: Clue, after: list[Target]) -> int:
        """Where the clause goes on in "Ayer, tras una discusión y habiendo bebido, se cortó"."""
        opening = when.end + (self._folded[when.end] == ",")
        if opening in self._at["aside"]:
            acts = {target.start for target in after if target.is_act and target.start > opening + _NEXT}
            for position in range(opening + 1, min(opening + _ASIDE, after[-1].start + 1)):
                if position in self._at["happens"] or position in acts:
                    return position if self._is_open(opening + 1, position) else opening
        return opening

    def _ahead(self, when: Clue, after: list[Target]) -> Iterator[Target]:
        if not after:
            return
        reached, is_first = self._after_aside(when, after), True
        for target in after:
            if is_first and target.end <= reached:
                continue
            length = target.start - reached
            if not target.happened or length >= 0 and not self._is_open(reached, target.start):
                return
            if length > (_AHEAD if is_first else _NEXT) and not (self._is_next_item(reached, target) and not is_first):
                return
            guessed = (self._edges.get(position, ITEM) for position in range(reached + 1, target.start + 1))
            if (not is_first or length > _BACK) and any(edge != ITEM for edge in guessed) and not target.is_act:
                return
            yield target
            reached, is_first = max(reached, target.end), False

    def _is_next_item(self, reached: int, target: Target) -> bool:
        """As the last of "con tristeza la mayor parte del día y ganas de llorar"."""
        joints = (at for at in range(target.start - 1, target.start - _NEXT - 1, -1) if at in self._at["lists"])
        joint = next(joints, None)
        if joint is None or joint - reached > _DESCRIPTION or target.is_act:
            return False
        return not any(self._has(kind, reached, target.start) for kind in ("happens", "goes_on"))
