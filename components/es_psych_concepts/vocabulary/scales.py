"""The table of rating scales, with the range of each one's total."""

from typing import NamedTuple

from es_psych_concepts.core.errors import UserError

from .folder import load_vocabulary
from .model import Vocabulary

TABLE, NAMES, WORDS = "scales/scales.tsv", "scales/names.txt", "scales/words.txt"


class Scale(NamedTuple):
    id: str
    name: str
    minimum: int
    # The highest total of each of its versions, any of which may be written as a denominator.
    maxima: tuple[int, ...]


def scales_of(vocabulary: Vocabulary) -> dict[str, Scale]:
    text = vocabulary.files.get(TABLE) or load_vocabulary("psychiatry").files[TABLE]
    scales = {}
    for number, line in enumerate(text.splitlines()[1:], 2):
        if line.strip():
            try:
                label, name, minimum, maxima = (cell.strip() for cell in line.strip().split("\t"))
                scales[label] = Scale(label, name, int(minimum), tuple(map(int, maxima.split())))
            except ValueError:
                raise UserError(f"{TABLE}, line {number}: needs an id, a name, a minimum and its maxima.") from None
    return scales
