"""A small linear model of where a writer would have put a comma or a full stop.

`spacy project run punctuation` fits it on the project's own notes, and it ships as a table of weights.
"""

from collections.abc import Iterator
from functools import cache
from math import exp
from pathlib import Path

from es_psych_concepts.core.folding import Cache
from es_psych_concepts.core.paths import ASSETS

# A gap's features are named by where their words stand: c and d before it, e and f after it.
_SIDES = "bcdefg"
_PAD = ["|"] * 3
# Below this chance of a mark, a gap is not even a faint edge.
_FLOOR = 0.2


def weights_path(language: str) -> Path:
    return ASSETS / "languages" / language / "punctuation.tsv"


def plain(word: str) -> str:
    return "0" if word[0].isdigit() else word


def _with_endings(word: str) -> list[str]:
    return [word, *[f"-{word[-length:]}" for length in (1, 2, 3, 4) if len(word) > length + 1]]


def word_features(word: str, side: str) -> list[str]:
    return [f"{side} {part}" for part in ([word] if side in "bg" else _with_endings(word))]


def pair_features(c: str, d: str, e: str, f: str) -> tuple[str, ...]:
    return (
        f"cd {c} {d}",
        f"de {d} {e}",
        f"ef {e} {f}",
        f"de -{d[-2:]} -{e[-2:]}",
        f"de -{d[-2:]} {e}",
        f"de {d} -{e[-3:]}",
    )


def features(words: list[str], position: int) -> list[str]:
    """Of the gap before a word."""
    around = [*_PAD, *map(plain, words), *_PAD][position : position + len(_SIDES)]
    single = (name for word, side in zip(around, _SIDES, strict=True) for name in word_features(word, side))
    return ["bias", *single, *pair_features(*around[1:5])]


class Punctuator:
    """A weight is a complex number, so that one addition serves both marks: a comma's part, and a full stop's."""

    def __init__(self, weights: dict[str, complex]) -> None:
        self._weights = weights
        # For a word or an ending, its weight on each side of a gap.
        self._rows: dict[str, list[complex]] = {}
        for name, weight in weights.items():
            side, _, part = name.partition(" ")
            if len(side) == 1:
                self._rows.setdefault(part, [0j] * len(_SIDES))[_SIDES.index(side)] = weight
        self._sides: Cache[str, tuple[complex, ...]] = Cache(self._by_side)

    def _by_side(self, word: str) -> tuple[complex, ...]:
        rows = filter(None, map(self._rows.get, _with_endings(word)))
        return tuple(map(sum, zip([0j] * len(_SIDES), *rows, strict=True)))

    def marks(self, folded: list[str], start: int, end: int) -> Iterator[tuple[int, float, float]]:
        """Each gap between two words where a mark is at all likely, with the chance of any, and of a full stop."""
        words = [*_PAD, *map(plain, folded[start:end]), *_PAD]
        sides, weight, bias = list(map(self._sides.__getitem__, words)), self._weights.get, self._weights.get("bias", 0)
        for i in range(4, len(words) - 3) if self._weights else ():
            if words[i - 1][0].isalnum() and words[i][0].isalnum():
                score = sides[i - 3][0] + sides[i - 2][1] + sides[i - 1][2] + sides[i][3] + sides[i + 1][4]
                score += sides[i + 2][5] + bias + sum(filter(None, map(weight, pair_features(*words[i - 2 : i + 2]))))
                comma, stop = exp(score.real), exp(score.imag)
                if (chance := (comma + stop) / (1 + comma + stop)) > _FLOOR:
                    yield start + i - 3, chance, stop / (1 + comma + stop)


@cache
def punctuator_for(language: str) -> Punctuator:
    """One that finds nothing, for a language that has no model."""
    path = weights_path(language)
    rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()[1:]) if path.is_file() else ()
    return Punctuator({name: complex(float(comma), float(stop)) for name, comma, stop in rows})
