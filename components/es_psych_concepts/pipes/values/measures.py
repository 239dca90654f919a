"""What a vocabulary says of its measures: each concept's unit, and its row of values.tsv."""

import csv
import math
from dataclasses import dataclass
from functools import cache

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.vocabulary import Concept, Vocabulary

KINDS = ("number", "score", "grade", "magnitude", "dose", "date")


@dataclass(frozen=True)
class Unit:
    symbol: str
    base: str
    factor: float
    # The unit that may follow it for the remainder, as pounds follow stone.
    part: str = ""


@dataclass(frozen=True)
class Measure:
    unit: str
    kind: str
    minimum: float
    maximum: float
    needs_unit: bool
    # A number with no unit that is below this is an amount of something else, as the litres in "SVC 2.9 (71%)".
    bare_minimum: float
    decimals: int
    # What one of each unit that it may be written in comes to in its own.
    factors: dict[str, float]
    # Further words that may stand between its name and its value.
    links: frozenset[str]


@cache
def known_units() -> dict[str, Unit]:
    """By each of their spellings."""
    rows = _rows((ASSETS / "values" / "units.tsv").read_text(encoding="utf-8"))
    return {
        spelling.strip().casefold(): Unit(row["unit"], row["base"], float(row["factor"]), row.get("part", ""))
        for row in rows
        for spelling in (row["unit"], *row["spellings"].split(","))
        if spelling
    }


def unit_named(spelling: str) -> Unit:
    return known_units().get(fold(spelling).casefold()) or Unit(fold(spelling), fold(spelling), 1)


def measures_of(vocabulary: Vocabulary) -> dict[str, Measure]:
    """A row may name a whole domain. A concept's own row fills in over it."""
    rows = {row.get("id", ""): row for row in _rows(vocabulary.files.get("values.tsv", ""))}
    measured = [concept for concept in vocabulary.concepts.values() if concept.unit]
    if unknown := rows.keys() - {name for concept in measured for name in (concept.id, concept.domain)}:
        raise UserError(f"values.tsv: the id '{min(unknown)}' is no concept or domain that has a unit in concepts.tsv.")
    measures = {}
    for concept in measured:
        cells = {key: cell for name in (concept.domain, concept.id) for key, cell in rows.get(name, {}).items() if cell}
        try:
            measures[concept.id] = _measure(concept, cells)
        except ValueError as error:
            raise UserError(f"values.tsv, {concept.id}: {error}.") from None
    return measures


def _measure(concept: Concept, cells: dict[str, str]) -> Measure:
    kind = cells.get("kind", {"date": "date", "points": "score"}.get(concept.unit, "number")).lower()
    if kind not in KINDS:
        raise ValueError(f"the kind '{kind}' is none of {', '.join(KINDS)}")
    equivalents = [(unit_named(concept.unit), 1.0)]
    for conversion in cells.get("conversions", "").split():
        name, _, factor = conversion.partition("=")
        equivalents.append((unit_named(name), float(factor)))
    factors = {
        unit.symbol: factor * unit.factor / given.factor
        for given, factor in equivalents
        for unit in (given, *known_units().values())
        if unit.base == given.base
    }
    return Measure(
        unit=concept.unit,
        kind=kind,
        minimum=float(cells.get("min", -math.inf)),
        maximum=float(cells.get("max", math.inf)),
        needs_unit=cells.get("needs_unit", "no").lower() in ("yes", "true", "1"),
        bare_minimum=float(cells.get("bare_min", -math.inf)),
        decimals=int(cells.get("decimals", 6)),
        factors=factors,
        links=frozenset(fold(cells.get("links", "")).split()),
    )


def _rows(text: str) -> list[dict[str, str]]:
    lines = [line for line in text.splitlines() if line.strip()]
    header, *rows = list(csv.reader(lines, delimiter="\t")) or [[]]
    if any("".join(row[len(header) :]).strip() for row in rows):
        raise UserError("values.tsv: a row has more cells than the first line has column names.")
    return [{name.strip().lower(): cell.strip() for name, cell in zip(header, row, strict=False)} for row in rows]
