"""The sheet of findings. A row adds a wording to a scale, a group of diagnoses or a method, or adds a scale."""

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.matching.notation import Notation
from es_psych_concepts.vocabulary import Vocabulary, load_vocabulary
from es_psych_concepts.vocabulary.findings import METHODS, Addition
from es_psych_concepts.vocabulary.scales import scales_of

from ..readers.names import key
from . import sheets


class FindingRows:
    def __init__(self, vocabulary: Vocabulary) -> None:
        diagnoses, scales = load_vocabulary("diagnosis"), scales_of(vocabulary)
        self._groups = sheets.concept_ids(diagnoses.concepts)
        self._scales = {each.name: each.id for each in scales.values()} | {name: name for name in scales}
        self._others = self._groups | {method: method for method in METHODS}
        self._notation, self._diagnosis_notation = Notation(vocabulary), Notation(diagnoses)

    def read(self, cells: sheets.Cells) -> Addition:
        minimum, maximum = (_limit(cells[name], name) for name in ("minimum", "maximum"))
        finding = self._finding(cells["finding"], may_be_new=maximum is not None)
        if (minimum, maximum) != (None, None):
            if finding in self._others:
                raise UserError(f"'{finding}' is no scale, so it has no minimum or maximum.")
            if maximum is None or maximum <= (minimum or 0):
                raise UserError("a scale's maximum must be above its minimum.")
            self._scales[finding] = finding
        wording = " ".join(sheets.notation(cells["wording"]).split())
        (self._diagnosis_notation if finding in self._groups else self._notation).parse(wording.removeprefix("!"))
        return Addition(finding, wording, minimum, maximum)

    def _finding(self, cell: str, may_be_new: bool) -> str:
        known = self._scales | self._others
        if found := {key(name): each for name, each in known.items()}.get(key(cell)):
            return found
        if not may_be_new:
            ids = ", ".join(dict.fromkeys(known.values()))
            raise UserError(f"'{cell[:60]}' is none of {ids}. A new scale needs its maximum.")
        return sheets.identifier(cell, "scale")


def _limit(cell: str, column: str) -> int | None:
    whole = cell.replace(",", ".").removesuffix(".0")
    if cell and not (whole.isascii() and whole.isdecimal() and len(whole) <= 5):
        raise UserError(f"the {column} must be a whole number, not '{cell[:60]}'.")
    return int(whole) if cell else None
