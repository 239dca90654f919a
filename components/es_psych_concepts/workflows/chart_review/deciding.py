"""Confirm, reject, change or add a finding, and undo that. Each is one transaction, with all that follows from it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from secrets import token_hex
from typing import NamedTuple

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.keys import DIAGNOSES_KEY, MEDICATIONS_KEY, REVIEW_KEY
from es_psych_concepts.core.mention import FLAGS, STATUSES, is_affirmed

from ..cohort.decisions import now, save_decision
from ..cohort.file import AMONG, Cohort
from ..cohort.findings import ADDED, CHANGED, CONFIRMED, KINDS, MENTIONS, MOVED, REJECTED, Cells, Finding, flags_of
from ..extract.patients import Criteria
from ..extract.progress import Progress, silent
from ..extract.results import PROCESSED
from ..extract.summaries import summarise
from . import index
from .record import sentence_around
from .subjects import Subjects

ACTIONS = ("started", "taking", "stopped", "past", "other")
# The statuses that a reviewer can give to each kind of finding. Any finding can be confirmed or rejected.
CHOICES: dict[str, Sequence[str]] = {MENTIONS: STATUSES, DIAGNOSES_KEY: STATUSES, MEDICATIONS_KEY: ACTIONS}
MAX_WORDS_CHARACTERS = 400


class Refused(UserError):
    """Its message is the key of a text, which says why in the reviewer's language."""


class Place(NamedTuple):
    """A finding as a page showed it."""

    note: int
    kind: str
    label: str
    start: int
    end: int
    # The note's, in hexadecimal. A page may be older than its note's text.
    digest: str


def decide(cohort: Cohort, place: Place, choice: str, reviewer: str) -> int:
    """`choice` is "confirmed", "rejected" or one of the `CHOICES`. Returns the decision's number."""
    with cohort.transaction():
        _check_note(cohort, place)
        same = (each for each in cohort.findings([place.note]) if (each.kind, each.label) == place[1:3])
        if not (finding := next((each for each in same if (each.start, each.end) == place[3:5]), None)):
            raise Refused("decide.outdated")
        if choice not in (CONFIRMED, REJECTED):
            finding = replace(finding, cells=with_status(finding.kind, finding.cells, choice))
        return _save(cohort, finding, REJECTED if choice == REJECTED else _verdict(finding), reviewer)


def add(cohort: Cohort, place: Place, status: str, reviewer: str) -> int:
    with cohort.transaction():
        _check_note(cohort, place)
        text = cohort.note(place.note).text
        words = text[place.start : place.end]
        if not (0 <= place.start < place.end <= len(text) and words.strip()) or len(words) > MAX_WORDS_CHARACTERS:
            raise Refused("decide.bad_words")
        subjects = Subjects(cohort.layout)
        if place.label not in subjects.labels(place.kind):
            raise Refused("decide.bad_label")
        start, end = place.end - len(words.lstrip()), place.start + len(words.rstrip())
        cells = {KINDS[place.kind]: place.label, "text": text[start:end], **subjects.cells(place.kind, place.label)}
        if place.kind == MENTIONS:
            cells |= {"sentence": sentence_around(text, start, end), "section": "", "rule": REVIEW_KEY}
        finding = Finding(place.kind, place.note, place.label, start, end, with_status(place.kind, cells, status))
        return _save(cohort, finding, ADDED, reviewer)


def undo(cohort: Cohort, decision: int, reviewer: str) -> None:
    """The decision stays on record, and the one before it counts again."""
    with cohort.transaction():
        query = "SELECT note FROM decisions WHERE decision = ? AND template IS NULL AND undone_at IS NULL"
        if row := cohort.db.execute(query, (decision,)).fetchone():
            values = reviewer, now(), decision
            cohort.db.execute("UPDATE decisions SET undone_by = ?, undone_at = ? WHERE decision = ?", values)
            settle(cohort, row)


def keep(cohort: Cohort, decision: int) -> None:
    """The reviewer has seen the note's new text, in which the decision's words were found again."""
    with cohort.transaction():
        cohort.db.execute(
            "UPDATE decisions SET start = start + shift, end = end + shift, shift = 0, trouble = NULL, "
            "digest = (SELECT digest FROM texts WHERE note = decisions.note) WHERE decision = ? AND trouble = ?",
            (decision, MOVED),
        )
        cohort.remember(revision=token_hex(16))


def settle(cohort: Cohort, notes: Sequence[int], progress: Progress = silent) -> None:
    """Give the patients of these notes their statuses anew. Commits nothing."""
    cohort.require_findings()
    cohort.db.execute("CREATE TEMP TABLE IF NOT EXISTS settling (patient_id TEXT PRIMARY KEY)")
    chosen = f"SELECT DISTINCT patient_id FROM notes WHERE note IN {AMONG} AND +patient_id IS NOT NULL"
    cohort.db.execute(f"INSERT INTO settling {chosen}", (json.dumps(notes),))
    summarise(cohort, cohort.layout.vocabulary, Criteria(), "SELECT patient_id FROM settling", progress)
    cohort.db.execute("DELETE FROM settling")
    if index.is_current(cohort):
        index.renew(cohort, notes, progress)
    else:
        cohort.drop_index()
    cohort.remember(revision=token_hex(16))


def with_status(kind: str, cells: Cells, status: str) -> Cells:
    if status not in CHOICES.get(kind, ()):
        raise Refused("decide.bad_status")
    if kind == MEDICATIONS_KEY:
        return cells | {"action": status} | ({} if status in ("stopped", "past") else {"stop_reason": None})
    cells = cells | {flag: int(flag == status) for flag in FLAGS}
    return cells | {"main": 0} if kind == DIAGNOSES_KEY and not is_affirmed(flags_of(cells)) else cells


def _verdict(finding: Finding) -> str:
    if finding.found is None:
        return ADDED
    is_same = (finding.flags, finding.cells.get("action")) == (flags_of(finding.found), finding.found.get("action"))
    return CONFIRMED if is_same else CHANGED


def _check_note(cohort: Cohort, place: Place) -> None:
    query = "SELECT lower(hex(digest)), outcome FROM texts JOIN notes USING (note) WHERE note = ?"
    if cohort.db.execute(query, (place.note,)).fetchone() != (place.digest, PROCESSED):
        raise Refused("decide.outdated")


def _save(cohort: Cohort, finding: Finding, verdict: str, reviewer: str) -> int:
    decision = save_decision(cohort, finding, verdict, reviewer, now())
    settle(cohort, [finding.note])
    return decision
