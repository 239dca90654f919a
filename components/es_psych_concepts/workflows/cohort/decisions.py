"""Store a reviewer's decision. No decision is overwritten: a later one takes its place until it is undone."""

from datetime import UTC, datetime

from .file import Cohort
from .findings import Finding
from .texts import as_json

# The characters on each side by which a decision's words are found again in a note that has changed.
_AROUND = 60


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


def save_decision(
    cohort: Cohort, finding: Finding, verdict: str, reviewer: str, time: str, template: int | None = None
) -> int:
    """`finding` is as the reviewer left it. Returns the decision's number, and commits nothing."""
    text, digest = cohort.db.execute("SELECT text, digest FROM texts WHERE note = ?", (finding.note,)).fetchone()
    start, end = finding.start, finding.end
    row = {
        **{"note": finding.note, "kind": finding.kind, "label": finding.label, "start": start, "end": end},
        **{"verdict": verdict, "cells": as_json(finding.content()), "template": template},
        **{"reviewer": reviewer, "time": time, "digest": digest},
    }
    if template is None:
        row |= {"ahead": text[max(0, start - _AROUND) : start], "words": text[start:end]}
        row["behind"] = text[end : end + _AROUND]
    query = f"INSERT INTO decisions ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
    return cohort.db.execute(query, list(row.values())).lastrowid or 0
