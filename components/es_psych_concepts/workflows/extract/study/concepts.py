"""The concepts, with their terms in the Human Phenotype Ontology."""

import csv
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.io.writers import Schema
from es_psych_concepts.vocabulary import Vocabulary

CONCEPTS: Schema = dict.fromkeys(("concept", "name", "parent", "definition", "hpo_id", "hpo_name", "hpo_match"), str)


class Term(NamedTuple):
    id: str
    name: str
    # "exact", or "broader" if the term takes in more than the concept.
    match: str


@cache
def hpo_terms() -> dict[str, Term]:
    with (ASSETS / "hpo.tsv").open(encoding="utf-8", newline="") as file:
        return {row.pop("concept"): Term(**row) for row in csv.DictReader(file, delimiter="\t")}


def concept_rows(vocabulary: Vocabulary) -> Iterator[list[Any]]:
    for each in vocabulary.concepts.values():
        described = (cell or None for cell in (each.name, each.parent, each.definition))
        yield [each.id, *described, *hpo_terms().get(each.id, (None, None, None))]
