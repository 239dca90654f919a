"""A small linear model of where a writer would have put a comma or a full stop.

`spacy project run punctuation` fits it on the project's own notes, and it ships as a table of weights.
"""

from array import array
from collections.abc import Iterable
from functools import cache
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy

from es_psych_concepts.core.folding import Cache
from es_psych_concepts.core.paths import ASSETS

# A gap's features are named by where their words stand: c and d before it, e and f after it.
_SIDES = "bcdefg"
_PAD = ["|"] * 3
# So many of a word's parts count alone. A pair has the sides of two neighbours, and a part of each.
_ALONE = 5
_WHOLE, _LAST_TWO, _LAST_THREE = 0, _ALONE, _ALONE + 1
_PAIRS = (
    ("cd", _WHOLE, _WHOLE),
    ("de", _WHOLE, _WHOLE),
    ("ef", _WHOLE, _WHOLE),
    ("de", _LAST_TWO, _LAST_TWO),
    ("de", _LAST_TWO, _WHOLE),
    ("de", _WHOLE, _LAST_THREE),
)
_FIRST, _LEFT, _RIGHT = numpy.array([(_SIDES.index(sides[0]), left, right) for sides, left, right in _PAIRS]).T
# Below this chance of a mark, a gap is not even a faint edge.
_FLOOR = 0.2


def weights_path(language: str) -> Path:
    return ASSETS / "languages" / language / "punctuation.tsv"


def plain(word: str) -> str:
    return "0" if word[0].isdigit() else word


def _parts(word: str) -> list[str | None]:
    """The word, the endings that count alone where it is long enough, and the two that count in pairs."""
    alone = [f"-{word[-length:]}" if len(word) > length + 1 else None for length in range(1, _ALONE)]
    return [word, *alone, f"-{word[-2:]}", f"-{word[-3:]}"]


def features(words: list[str], position: int) -> list[str]:
    """Of the gap before a word."""
    around = [*_PAD, *map(plain, words), *_PAD][position : position + len(_SIDES)]
    parts = dict(zip(_SIDES, map(_parts, around), strict=True))
    single = (f"{side} {part}" for side in _SIDES for part in parts[side][: 1 if side in "bg" else _ALONE] if part)
    pairs = (f"{sides} {parts[sides[0]][left]} {parts[sides[1]][right]}" for sides, left, right in _PAIRS)
    return ["bias", *single, *pairs]


class Punctuator:
    """A weight is a complex number, so that one addition serves both marks: a comma's part, and a full stop's."""

    def __init__(self, weights: dict[str, complex]) -> None:
        self._bias = weights.get("bias")
        named = [(name.split(" "), weight) for name, weight in weights.items()]
        # A part that the model does not know is number 0.
        known = dict.fromkeys([None, *(part for (_, *parts), _ in named for part in parts)])
        self._numbers = numbers = {part: number for number, part in enumerate(known)}
        self._singles = numpy.zeros((len(numbers), len(_SIDES)), complex)
        pairs = {self._key(len(_SIDES), 0, 0): 0j}  # above every key, so that each search ends at one
        for (sides, *parts), weight in named:
            if len(parts) == 1:
                self._singles[numbers[parts[0]], _SIDES.index(sides)] = weight
            elif len(parts) == 2:
                pairs[self._key(_SIDES.index(sides[0]), numbers[parts[0]], numbers[parts[1]])] = weight
        self._pair_keys = numpy.array(sorted(pairs), numpy.int64)
        self._pair_weights = numpy.array([pairs[key] for key in sorted(pairs)])
        self._rows = Cache(self._row)

    def _key(self, side: Any, left: Any, right: Any) -> Any:
        return (side * len(self._numbers) + left) * len(self._numbers) + right

    def _row(self, word: str) -> bytes:
        """The numbers of the word's parts, and whether it is more than a mark."""
        return array("q", [*map(self._numbers.get, _parts(plain(word)), repeat(0)), word[0].isalnum()]).tobytes()

    def marks(self, folded: list[str], sentences: list[tuple[int, int]]) -> Iterable[tuple[int, float, float]]:
        """Each gap between two words where a mark is at all likely, with the chance of any, and of a full stop."""
        if self._bias is None or not sentences:
            return ()
        words, positions = [*_PAD], [0] * len(_PAD)
        for start, end in sentences:
            words += folded[start:end] + _PAD
            positions += range(start, end + len(_PAD))
        rows = numpy.frombuffer(b"".join(map(self._rows.__getitem__, words)), numpy.int64).reshape(len(words), -1)
        gaps = (rows[:-1, -1] & rows[1:, -1]).nonzero()[0] + 1
        around = rows.take(gaps + numpy.arange(-len(_PAD), len(_PAD))[:, None], axis=0)
        sides = numpy.arange(len(_SIDES))[:, None, None]
        scores = self._bias + self._singles.take(around[:, :, :_ALONE] * len(_SIDES) + sides).sum(axis=(0, 2))
        keys = self._key(_FIRST[:, None], around[_FIRST, :, _LEFT], around[_FIRST + 1, :, _RIGHT])
        found = self._pair_keys.searchsorted(keys)
        scores += (self._pair_weights.take(found) * (self._pair_keys.take(found) == keys)).sum(axis=0)
        comma, stop = numpy.exp(scores.real), numpy.exp(scores.imag)
        chances, stops = (comma + stop) / (1 + comma + stop), stop / (1 + comma + stop)
        kept = chances > _FLOOR
        return zip(
            map(positions.__getitem__, gaps[kept].tolist()), chances[kept].tolist(), stops[kept].tolist(), strict=True
        )


@cache
def punctuator_for(language: str) -> Punctuator:
    """One that finds nothing, for a language that has no model."""
    path = weights_path(language)
    rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]) if path.is_file() else ()
    return Punctuator({name: complex(float(comma), float(stop)) for name, comma, stop in rows})
