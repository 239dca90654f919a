"""The table of rating scales, with the range of each one's total."""

from typing import NamedTuple

from es_psych_concepts.core.errors import UserError

from .findings import additions_of
from .folder import load_vocabulary
from .model import Vocabulary

TABLE, NAMES, WORDS = "scales/scales.tsv", "scales/names.txt", "scales/words.txt"


class Scale(NamedTuple):
    id: str
    name: str
    minimum: int
    # The highest total of each of its versions, any of which may be written as a denominator. The usual is first.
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
    for label, _, lowest, highest in additions_of(vocabulary):
        if highest is not None:
            known = scales.get(label, Scale(label, label.upper(), 0, ()))
            scales[label] = known._replace(
                minimum=known.minimum if lowest is None else lowest, maxima=(highest, *known.maxima)
            )
    return scales
