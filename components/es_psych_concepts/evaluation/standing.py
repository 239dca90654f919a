"""Which concepts a reader should not rely on."""

from collections.abc import Mapping
from typing import NamedTuple

from .estimates import FEW, Scores
from .notes import MIN_SUPPORT

GOOD_ENOUGH = 0.8


class Standing(NamedTuple):
    # Precision or recall is below GOOD_ENOUGH, on at least MIN_SUPPORT notes. The worst come first.
    weak: list[str]
    # Of the others, those with fewer than FEW gold notes, and those with none.
    thin: list[str]
    untested: list[str]
    sound: list[str]


def standing(concepts: Mapping[str, Scores]) -> Standing:
    found = Standing([], [], [], [])
    for name, scores in concepts.items():
        if _worst(scores) < GOOD_ENOUGH:
            found.weak.append(name)
        else:
            (found.sound if scores.support >= FEW else found.thin if scores.support else found.untested).append(name)
    found.weak.sort(key=lambda name: _worst(concepts[name]))
    return found


def _worst(scores: Scores) -> float:
    notes = {"precision": scores.counts["tp"] + scores.counts["fp"], "recall": scores.support}
    return min((scores[name].value or 0.0 for name in notes if notes[name] >= MIN_SUPPORT), default=1.0)
