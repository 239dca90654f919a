"""The sheet of medications. A row adds its names to an ingredient, and changes only the cells that it fills."""

from collections.abc import Iterable
from difflib import get_close_matches

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.folding import fold
from es_psych_concepts.vocabulary.medications import NAME_COLUMNS, Ingredient, ingredient_of, split_names

from .sheets import Cells


class MedicationRows:
    def __init__(self, known: Iterable[Ingredient]) -> None:
        self.ingredients = {each.id: each for each in known}
        # The names that the sheet's rows have given so far. Two rows may share one, as a brand with two ingredients.
        self._given: set[str] = set()

    def add(self, cells: Cells) -> None:
        names = {fold(name) for column in NAME_COLUMNS for name in split_names(cells[column])}
        if wordless := [name for name in names if not any(map(str.isalpha, name))]:
            raise UserError(f"'{wordless[0][:60]}' is no name of a drug.")
        old = self._named(cells["ingredient"], is_new=bool(cells["class"]))
        for each in list(self.ingredients.values()):
            self.ingredients[each.id] = _without(each, names - self._given)
        merged = self.ingredients[old].cells() if old else {}
        for column, cell in cells.items():
            if column in NAME_COLUMNS:
                merged[column] = f"{merged.get(column, '')}, {cell}"
            elif cell and not (old and column == "ingredient"):
                merged[column] = cell
        row = ingredient_of(merged)
        self.ingredients[row.id] = row
        self._given |= names

    def _named(self, cell: str, is_new: bool) -> str | None:
        """The id of the ingredient with this English or Spanish name."""
        rows, name = self.ingredients.values(), fold(cell)
        ids = {fold(each): row.id for row in rows for each in row.names} | {fold(row.id): row.id for row in rows}
        if name not in ids and not is_new:
            hint = "".join(f" Did you mean '{each}'?" for each in get_close_matches(name, ids, 1, 0.8))
            raise UserError(f"'{cell[:60]}' is no known ingredient.{hint} A new one needs its class.")
        return ids.get(name)


def _without(ingredient: Ingredient, names: set[str]) -> Ingredient:
    """A name that a site gives to one ingredient leaves the others, since brands differ between countries."""
    listed = {column: getattr(ingredient, column) for column in NAME_COLUMNS}
    if names.isdisjoint(fold(name) for own in listed.values() for name in own):
        return ingredient
    kept = {column: ", ".join(name for name in own if fold(name) not in names) for column, own in listed.items()}
    return ingredient_of(ingredient.cells() | kept)
