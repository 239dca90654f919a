"""The decisions that reviewers took on single findings, as a list."""

import json
from typing import NamedTuple

from ..cohort.changed_notes import TROUBLED
from ..cohort.file import Cohort
from ..cohort.findings import Finding


class Logged(NamedTuple):
    """Its words are those that the note had when it was taken."""

    decision: int
    note: int
    kind: str
    label: str
    start: int
    end: int
    shift: int
    verdict: str
    cells: str
    reviewer: str
    time: str
    undone_by: str | None
    undone_at: str | None
    ahead: str
    words: str
    behind: str
    trouble: str | None

    @property
    def finding(self) -> Finding:
        place = self.start + self.shift, self.end + self.shift
        return Finding(self.kind, self.note, self.label, *place, json.loads(self.cells))


def latest(cohort: Cohort, only_troubled: bool, before: int, count: int) -> list[Logged]:
    which = TROUBLED if only_troubled else "template IS NULL"
    query = f"SELECT {', '.join(Logged._fields)} FROM decisions WHERE {which} AND decision < ? ORDER BY 1 DESC LIMIT ?"
    return [Logged(*row) for row in cohort.db.execute(query, (before, count))]
