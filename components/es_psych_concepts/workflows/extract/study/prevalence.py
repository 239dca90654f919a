"""Counts of patients that can be shared."""

from collections.abc import Iterator, Mapping
from typing import Any

from es_psych_concepts.io.writers import Schema
from es_psych_concepts.vocabulary import Vocabulary

from ..patients import AFFIRMED, DENIED

PREVALENCE: Schema = {"concept": str, "patients": int, "affirmed": int, "denied": int}
HIDDEN = range(1, 5)


def prevalence_rows(
    vocabulary: Vocabulary, patients: int, counts: Mapping[tuple[str, str], int]
) -> Iterator[list[Any]]:
    """`counts` has the patients by concept and status."""
    for concept in vocabulary.concepts:
        yield [concept, *shown(patients, counts.get((concept, AFFIRMED), 0), counts.get((concept, DENIED), 0))]


def shown(patients: int, affirmed: int, denied: int) -> tuple[int | None, int | None, int | None]:
    """None where a count is small, or where subtracting it would leave a small one."""
    if patients in HIDDEN:
        return None, None, None
    left, cells = patients, []
    for count in (affirmed, denied):
        is_safe = count not in HIDDEN and left - count not in HIDDEN
        cells.append(count if is_safe else None)
        left -= count if is_safe else 0
    return patients, cells[0], cells[1]
