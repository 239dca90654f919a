"""The groups of mentions that share their wording across patients, and the one decision that covers a group."""

import json
from collections.abc import Sequence
from typing import NamedTuple

from es_psych_concepts.core.mention import STATUSES

from ..cohort.decisions import now
from ..cohort.file import Cohort
from ..cohort.findings import CHANGED, CONFIRMED, MENTIONS, REJECTED, Finding
from ..cohort.templates import cover, keyed
from ..extract.patients import NOT_MENTIONED, status_of
from ..extract.progress import Progress, silent
from .deciding import Refused, settle
from .index import DECIDED, OUTCOMES, STANDINGS

SHELVES = *STANDINGS, DECIDED
_RANK = f"to_{NOT_MENTIONED} DESC, patients DESC, key DESC"


class Group(NamedTuple):
    key: int
    concept: str
    # What the pipeline took its mentions to say of the patient, or "decided".
    shelf: str
    patients: int
    mentions: int
    # For each of the index's OUTCOMES, the patients whose status would change if its mentions all said that.
    changes: Sequence[int]

    @property
    def alone(self) -> int:
        """The patients whose status rests on it alone."""
        return self.changes[OUTCOMES.index(NOT_MENTIONED)]

    def would_change(self, flags: tuple[str, ...] | None) -> int:
        """If its mentions had these flags, or with None if they were rejected."""
        return self.alone if flags is None else self.changes[OUTCOMES.index(status_of(flags))]


class Template(NamedTuple):
    template: int
    concept: str
    verdict: str
    flags: tuple[str, ...]
    reviewer: str
    time: str


def _groups(cohort: Cohort, where: str, *values: object) -> list[Group]:
    rows = cohort.db.execute(f"SELECT * FROM wordings WHERE {where}", values)
    return [
        Group(key, concept, shelf, patients, mentions, rest) for key, concept, shelf, patients, mentions, *rest in rows
    ]


def ranked(cohort: Cohort, shelf: str, concepts: Sequence[str], start: int, count: int) -> list[Group]:
    """Of these concepts, or of all: first those on which the most patients' status rests alone."""
    # One that was decided is listed even if a single patient has it, so that it can be undone.
    listed = "key IN (SELECT key FROM template_keys) AND mentions > 0" if shelf == DECIDED else "patients > 1"
    where = f"shelf = ? AND {listed} ORDER BY {_RANK} LIMIT ?"
    if not concepts:
        return _groups(cohort, f"{where} OFFSET ?", shelf, count, start)
    found = [
        group for each in concepts for group in _groups(cohort, f"concept = ? AND {where}", each, shelf, start + count)
    ]
    return sorted(found, key=lambda each: (each.alone, each.patients, each.key), reverse=True)[start : start + count]


def group_of(cohort: Cohort, key: int) -> Group | None:
    return next(iter(_groups(cohort, "key = ? AND mentions > 0", key)), None)


def examples(cohort: Cohort, group: Group, count: int) -> list[Finding]:
    """One mention from each of its first patients."""
    notes = [
        note for (note,) in cohort.db.execute("SELECT example FROM members WHERE key = ? LIMIT ?", (group.key, count))
    ]
    own = (
        each for key, each in keyed(cohort, notes, [group.concept]) if key == group.key and not each.has_own_decision
    )
    return list({each.note: each for each in own}.values())


def templates(cohort: Cohort, where: str = "1", *values: object) -> list[Template]:
    """Those in force, the latest first."""
    query = (
        f"SELECT template, concept, verdict, flags, reviewer, time FROM templates WHERE undone_at IS NULL AND {where}"
    )
    rows = cohort.db.execute(f"{query} ORDER BY template DESC", values)
    return [Template(*row)._replace(flags=tuple(json.loads(row[3]))) for row in rows]


def template_of(cohort: Cohort, key: int) -> Template | None:
    return next(iter(templates(cohort, "template = (SELECT template FROM template_keys WHERE key = ?)", key)), None)


def flags_for(choice: str, example: Finding) -> tuple[str, ...] | None:
    """What "confirmed", "rejected" or a status makes of the group's mentions."""
    if choice in (CONFIRMED, REJECTED):
        return example.as_found.flags if choice == CONFIRMED else None
    if choice not in STATUSES:
        raise Refused("decide.bad_status")
    return () if choice == STATUSES[0] else (choice,)


def decide_group(cohort: Cohort, key: int, choice: str, reviewer: str, progress: Progress = silent) -> int:
    """Returns the number of patients whose status changed. A group that is decided has to be undone first."""
    with cohort.transaction():
        if not (group := group_of(cohort, key)) or group.shelf == DECIDED:
            raise Refused("decide.outdated")
        example = examples(cohort, group, 1)[0]
        flags = flags_for(choice, example)
        verdict = REJECTED if flags is None else CONFIRMED if flags == flags_for(CONFIRMED, example) else CHANGED
        row = group.concept, verdict, json.dumps(example.flags if flags is None else flags), reviewer, now()
        query = "INSERT INTO templates (concept, verdict, flags, reviewer, time) VALUES (?, ?, ?, ?, ?)"
        template = cohort.db.execute(query, row).lastrowid or 0
        cohort.insert("template_keys", [(key, template)])
        notes = []
        for own_key, finding in keyed(cohort, _notes_of(cohort, group), [group.concept]):
            if own_key == key:
                cover(cohort, template, finding)
                notes.append(finding.note)
                progress("template", min(len(notes), group.mentions), group.mentions)
        settle(cohort, notes, progress)
    return group.would_change(flags)


def _notes_of(cohort: Cohort, group: Group) -> list[int]:
    """Also those in which each of its mentions has a decision of its own, which may yet be undone."""
    people = "SELECT person FROM members WHERE key = :key"
    patients = f"SELECT patient_id FROM notes WHERE note IN ({people})"
    decided = f"SELECT note FROM decisions WHERE template IS NULL AND kind = '{MENTIONS}' AND label = :concept"
    query = f"SELECT note FROM notes WHERE patient_id IN ({patients}) UNION {people} UNION {decided}"
    return [note for (note,) in cohort.db.execute(query, group._asdict())]


def undo_template(cohort: Cohort, template: int, reviewer: str, progress: Progress = silent) -> None:
    with cohort.transaction():
        db, own = cohort.db, (template,)
        notes = [note for (note,) in db.execute("SELECT DISTINCT note FROM decisions WHERE template = ?", own)]
        db.execute("DELETE FROM decisions WHERE template = ?", own)
        db.execute("DELETE FROM template_keys WHERE template = ?", own)
        query = "UPDATE templates SET undone_by = ?, undone_at = ? WHERE template = ? AND undone_at IS NULL"
        db.execute(query, (reviewer, now(), template))
        settle(cohort, notes, progress)
