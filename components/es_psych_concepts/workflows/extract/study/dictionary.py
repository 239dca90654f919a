"""The data dictionary. Its rows come from the tables' own columns, and its words from assets/dictionary.tsv."""

import csv
from collections.abc import Iterator, Mapping
from datetime import date
from functools import cache

from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.io.writers import Schema
from es_psych_concepts.vocabulary import Vocabulary

DICTIONARY: Schema = dict.fromkeys(("table", "column", "type", "description_es", "description_en"), str)
# In assets/dictionary.tsv, these stand for the columns whose names we cannot know.
_CONCEPT, _KEPT, UNKNOWN = "(concept)", "(kept)", "(component)"
_TYPES = {int: "integer", bool: "integer", float: "number", date: "date"}


@cache
def entries() -> dict[tuple[str, str], tuple[str, str]]:
    """By table and column. The table * is any, and the column * is the table itself."""
    with (ASSETS / "dictionary.tsv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    return {(table, row["column"]): (row["es"], row["en"]) for row in rows for table in row["tables"].split()}


def dictionary_rows(
    schemas: Mapping[str, Schema], vocabulary: Vocabulary, kept: Mapping[str, str]
) -> Iterator[list[str | None]]:
    """`kept` has the export's name for each column that details took from it."""
    for table, schema in schemas.items():
        yield [table, None, None, *_entry(table, "*")]
        for column, kind in schema.items():
            if table == "details" and column in kept:
                words = [text.format(kept[column]) for text in _entry(table, _KEPT)]
            elif column in vocabulary.concepts and (table, _CONCEPT) in entries():
                concept = vocabulary.concepts[column]
                names = concept.name or column, column.replace("_", " ")
                words = [text.format(name) for text, name in zip(_entry(table, _CONCEPT), names, strict=True)]
            else:
                words = list(_entry(table, column))
            yield [table, column, _TYPES.get(kind, "text"), *words]


def _entry(table: str, column: str) -> tuple[str, str]:
    return entries().get((table, column)) or entries().get(("*", column)) or entries()["*", UNKNOWN]
