"""The wordings that a site adds for scales, diagnoses and methods, and the scales that it adds."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

from es_psych_concepts.core.errors import UserError

from .model import Vocabulary

TABLE = "findings.tsv"
METHODS = ("poisoning", "hanging", "cutting", "jumping", "vehicle", "drowning", "firearm", "burning", "hitting")


class Addition(NamedTuple):
    # A scale's id, a group of diagnoses or a method.
    finding: str
    # In the phrase notation. After ! it is an exclusion.
    wording: str
    # The range of a scale's total, which a new scale needs.
    minimum: int | None = None
    maximum: int | None = None


def additions_of(vocabulary: Vocabulary) -> list[Addition]:
    additions = []
    for number, line in enumerate(vocabulary.files.get(TABLE, "").splitlines()[1:], 2):
        if line.strip():
            try:
                finding, wording, *limits = (cell.strip() for cell in line.split("\t"))
                additions.append(Addition(finding, wording, *(int(each) if each else None for each in limits)))
            except (ValueError, TypeError):
                raise UserError(f"{TABLE}, line {number}: needs a finding, a wording and at most a range.") from None
    return additions


def wordings_for(vocabulary: Vocabulary, findings: Collection[str]) -> list[tuple[str, str]]:
    return [(each.finding, each.wording) for each in additions_of(vocabulary) if each.finding in findings]


def table_of(additions: Iterable[Addition]) -> str:
    rows = [Addition._fields, *additions]
    return "".join("\t".join("" if cell is None else str(cell) for cell in row) + "\n" for row in rows)
