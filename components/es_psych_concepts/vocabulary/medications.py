"""The table of medications: each ingredient with its class, its doses and the names that notes give it."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from es_psych_concepts.core.errors import UserError

from .folder import load_vocabulary
from .model import Vocabulary

FOLDER = "medications"
TABLE = f"{FOLDER}/ingredients.tsv"
AMOUNT_COLUMNS = ("min_mg", "max_mg", "whole_from_mg")
NAME_COLUMNS = ("names", "brands", "depot_brands", "unsure_names")
COLUMNS = ("ingredient", "class", "atc", *AMOUNT_COLUMNS, *NAME_COLUMNS)


class Ingredient(NamedTuple):
    """A row of the table. docs/guide/medications.md explains the columns."""

    id: str
    drug_class: str
    atc: str
    min_mg: float | None
    max_mg: float | None
    whole_from_mg: float | None
    names: tuple[str, ...]
    brands: tuple[str, ...]
    depot_brands: tuple[str, ...]
    unsure_names: tuple[str, ...]

    def is_plausible(self, daily_mg: float) -> bool:
        return (self.min_mg or 0) <= daily_mg <= (self.max_mg or math.inf)

    def cells(self) -> dict[str, str]:
        amounts = ("" if each is None else f"{each:g}" for each in (self.min_mg, self.max_mg, self.whole_from_mg))
        names = map(", ".join, (self.names, self.brands, self.depot_brands, self.unsure_names))
        return dict(zip(COLUMNS, (self.id, self.drug_class, self.atc, *amounts, *names), strict=True))


def source_of(vocabulary: Vocabulary, path: str) -> Vocabulary:
    """A vocabulary that lacks one of the medications' files uses the built-in one."""
    return vocabulary if path in vocabulary.files else load_vocabulary("psychiatry")


def ingredients_of(vocabulary: Vocabulary) -> dict[str, Ingredient]:
    header, *lines = source_of(vocabulary, TABLE).files[TABLE].splitlines() or [""]
    ingredients: dict[str, Ingredient] = {}
    for number, line in enumerate(lines, 2):
        cells = dict(zip(header.lower().split(), map(str.strip, line.split("\t")), strict=False))
        try:
            if line.strip() and ingredients.setdefault((row := ingredient_of(cells)).id, row) is not row:
                raise UserError(f"'{row.id}' already has a row.")
        except UserError as error:
            raise UserError(f"{TABLE}, line {number}: {error}") from None
    return ingredients


def table_of(ingredients: Iterable[Ingredient]) -> str:
    rows = (COLUMNS, *(each.cells().values() for each in ingredients))
    return "".join("\t".join(row).rstrip("\t") + "\n" for row in rows)


def ingredient_of(cells: Mapping[str, str]) -> Ingredient:
    if not cells.get("ingredient") or not cells.get("class"):
        raise UserError("a medication needs its ingredient and its class.")
    least, most, whole_from = (_amount(cells.get(column, ""), column) for column in AMOUNT_COLUMNS)
    names, brands, depots, unsure = (split_names(cells.get(column, "")) for column in NAME_COLUMNS)
    label, drug_class, atc = (" ".join(cells.get(column, "").split()) for column in COLUMNS[:3])
    return Ingredient(label.lower(), drug_class, atc.upper(), least, most, whole_from, names, brands, depots, unsure)


def split_names(cell: str) -> tuple[str, ...]:
    names = cell.translate(str.maketrans(";|\n", ",,,", "®™")).split(",")
    return tuple(dict.fromkeys(" ".join(name.split()) for name in names if name.strip()))


def _amount(cell: str, column: str) -> float | None:
    digits = cell.replace(",", ".")
    if digits and not digits.replace(".", "", 1).isdecimal():
        raise UserError(f"{column} must be a number of milligrams, or empty.")
    return float(digits) if digits else None
