"""Tables derived from the findings and decisions, so that no page has to go through the whole cohort.

A *person* is a patient, by the number of their first note, which also keeps their id out of addresses. In a cohort
without patients, each note is one. The index holds no text and no id.
"""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

from es_psych_concepts.about import __version__
from es_psych_concepts.core.keys import SCALES_KEY
from es_psych_concepts.vocabulary import Vocabulary

from ..cohort.file import AMONG, Cohort
from ..cohort.findings import LABELS, MENTIONS, Finding
from ..cohort.templates import key_of
from ..extract.patients import AFFIRMED, DENIED, NOT_MENTIONED, OTHER
from ..extract.progress import Progress, silent

STANDINGS = AFFIRMED, DENIED, OTHER
# What a group's mentions may be decided to say, with the last for their rejection.
OUTCOMES = *STANDINGS, NOT_MENTIONED
DECIDED = "decided"
_CHANGES = ", ".join(f"to_{each}" for each in OUTCOMES)
_TABLES = {
    "indexed": "(note INTEGER PRIMARY KEY, digest BLOB, outcome TEXT)",
    "standings": "(person, kind, label, status, weight, reviewed, PRIMARY KEY (person, kind, label)) WITHOUT ROWID",
    "standing_totals": "(kind, label, status, patients, reviewed, PRIMARY KEY (kind, label, status)) WITHOUT ROWID",
    "members": f"(person, key, concept, shelf, example, counts, mentions, {_CHANGES}, "
    "PRIMARY KEY (person, key)) WITHOUT ROWID",
    "wordings": f"(key INTEGER PRIMARY KEY, concept, shelf, patients, mentions, {_CHANGES})",
    "unread": "(note INTEGER PRIMARY KEY)",
}
_INDEXES = (
    "standings_by_weight ON standings (kind, label, status, reviewed, weight)",
    "members_by_key ON members (key)",
    f"wordings_by_rank ON wordings (shelf, to_{NOT_MENTIONED}, patients) WHERE patients > 1",
    f"wordings_by_concept ON wordings (concept, shelf, to_{NOT_MENTIONED}, patients) WHERE patients > 1",
)
_NOTES_AT_ONCE, _CACHE_KB = 500, 200_000
# A note that says something new outweighs any number of mentions.
_NOTE_WEIGHT = 1000


def is_current(cohort: Cohort) -> bool:
    index = cohort.about("index", {})
    return (index.get("release"), index.get("run")) == (__version__, cohort.about("runs"))


def update_index(cohort: Cohort, progress: Progress = silent) -> None:
    """Take in the notes that came or changed since the last time, or all of them."""
    db = cohort.db
    db.execute(f"PRAGMA cache_size = -{_CACHE_KB}")
    with cohort.transaction():
        cohort.require_findings()
        index, has_patients = cohort.about("index", {}), "patient" in cohort.about("roles")
        if (index.get("release"), index.get("has_patients")) != (__version__, has_patients):
            cohort.drop_index()
            for table, definition in _TABLES.items():
                db.execute(f"CREATE TABLE {table} {definition}")
        current = "SELECT note, digest, outcome FROM notes JOIN texts USING (note)"
        notes = [note for (note,) in db.execute(f"SELECT note FROM ({current} EXCEPT SELECT * FROM indexed)")]
        db.execute(f"INSERT OR REPLACE INTO indexed {current} WHERE note IN {AMONG}", (json.dumps(notes),))
        renew(cohort, notes, progress)
        db.execute("DELETE FROM unread")
        db.execute("INSERT INTO unread SELECT note FROM notes WHERE outcome = 'failed' OR incomplete")
        for definition in _INDEXES:
            db.execute(f"CREATE INDEX IF NOT EXISTS {definition}")
        about = {"tables": list(_TABLES), "release": __version__, "run": cohort.about("runs")}
        cohort.remember(index=about | {"has_patients": has_patients, "totals": _totals(cohort, has_patients)})


def _totals(cohort: Cohort, has_patients: bool) -> dict[str, Any]:
    notes, first, last = cohort.db.execute("SELECT count(*), min(date), max(date) FROM notes").fetchone()
    people = "patients WHERE notes > 0" if has_patients else "notes WHERE outcome = 'processed'"
    counted = {
        "patients": people,
        "unread": "unread",
        "without_patient": f"notes WHERE patient_id IS NULL AND {has_patients:d}",
        "warned": "(SELECT DISTINCT note FROM problems WHERE note NOT IN unread)",
    }
    counts = {name: cohort.one(f"SELECT count(*) FROM {rows}") for name, rows in counted.items()}
    return {"notes": notes, "first_date": first, "last_date": last, **counts}


def renew(cohort: Cohort, notes: Sequence[int], progress: Progress = silent) -> None:
    """Index anew the people whom these notes are about. Commits nothing."""
    query = (
        f"SELECT note, patient_id FROM notes WHERE patient_id IN (SELECT patient_id FROM notes WHERE note IN {AMONG}) "
        f"UNION ALL SELECT note, patient_id FROM notes WHERE note IN {AMONG} AND +patient_id IS NULL ORDER BY 2, 1"
    )
    rows = cohort.db.execute(query, [json.dumps(notes)] * 2).fetchall()
    has_patients, done = "patient" in cohort.about("roles"), 0
    people: list[tuple[list[int], bool]] = []
    waiting = 0
    for patient, own in groupby(rows, lambda row: row[1] or row[0]):
        people.append(([note for note, _ in own], isinstance(patient, str) or not has_patients))
        waiting += len(people[-1][0])
        if waiting >= _NOTES_AT_ONCE or done + waiting == len(rows):
            _renew(cohort, people)
            people, done, waiting = [], done + waiting, 0
            progress("index", done, len(rows))


def _renew(cohort: Cohort, people: list[tuple[list[int], bool]]) -> None:
    """Each has their notes, and whether they count as a patient."""
    person_of = {note: notes[0] for notes, _ in people for note in notes}
    listed, counts = json.dumps([*person_of]), {notes[0]: counts for notes, counts in people}
    _add_up(cohort, listed, -1)
    for table in ("standings", "members"):
        cohort.db.execute(f"DELETE FROM {table} WHERE person IN {AMONG}", (listed,))
    findings: dict[int, list[Finding]] = defaultdict(list)
    for each in cohort.findings(person_of):
        if each.kind != SCALES_KEY:
            findings[person_of[each.note]].append(each)
    texts, vocabulary = cohort.texts(person_of), cohort.layout.vocabulary
    for person, own in findings.items():
        keys = [key_of(texts[each.note], each) if each.kind == MENTIONS and each.found else None for each in own]
        support = _support(zip(own, keys, strict=True), vocabulary)
        if counts[person]:
            cohort.insert("standings", [(person, *row) for row in _standings(support)])
        cohort.insert("members", [(person, *row) for row in _members(own, keys, support, counts[person])])
    _add_up(cohort, listed, 1)


def _add_up(cohort: Cohort, people: str, sign: int) -> None:
    cohort.db.execute(
        f"INSERT INTO standing_totals SELECT kind, label, status, {sign} * count(*), {sign} * sum(reviewed) "
        f"FROM standings WHERE person IN {AMONG} GROUP BY +kind, label, status "
        "ON CONFLICT (kind, label, status) DO UPDATE "
        "SET patients = patients + excluded.patients, reviewed = reviewed + excluded.reviewed",
        (people,),
    )
    changes = _CHANGES.split(", ")
    sums = ", ".join(f"{sign} * sum({each})" for each in ("counts", "mentions", *changes))
    added = ", ".join(f"{each} = {each} + excluded.{each}" for each in ("patients", "mentions", *changes))
    shelf = f"CASE WHEN key IN (SELECT key FROM template_keys) THEN '{DECIDED}' ELSE shelf END"
    cohort.db.execute(
        f"INSERT INTO wordings SELECT key, concept, {shelf}, {sums} FROM members WHERE person IN {AMONG} "
        f"GROUP BY +key ON CONFLICT (key) DO UPDATE SET shelf = excluded.shelf, {added}",
        (people,),
    )


# By kind and label, then by status: the findings that count for it, each with its key.
_Support = dict[tuple[str, str], dict[str, list[tuple[Finding, int | None]]]]


def subjects_of(kind: str, label: str, vocabulary: Vocabulary) -> list[tuple[str, str]]:
    """The kinds and labels that such a finding counts for."""
    return [(MENTIONS, each) for each in vocabulary.lineage(label)] if kind in (MENTIONS, LABELS) else [(kind, label)]


def _support(findings: Iterable[tuple[Finding, int | None]], vocabulary: Vocabulary) -> _Support:
    support: _Support = {}
    for finding, key in findings:
        for subject in subjects_of(finding.kind, finding.label, vocabulary):
            support.setdefault(subject, {}).setdefault(finding.standing, []).append((finding, key))
    return support


def best(statuses: Iterable[str]) -> str:
    return min(statuses, key=OUTCOMES.index, default=NOT_MENTIONED)


def _standings(support: _Support) -> Iterator[tuple[Any, ...]]:
    """A patient whose findings were all rejected is kept, as not mentioned, so that they can be found again."""
    for subject, by_status in support.items():
        status = best(by_status)
        # A sentence that is copied from note to note is no new evidence.
        first_notes = {key or -each.note: each.note for each, key in reversed(by_status[status])}
        weight = _NOTE_WEIGHT * len(set(first_notes.values())) + min(len(by_status[status]), _NOTE_WEIGHT - 1)
        yield *subject, status, weight, int(any(each.decision for each, _ in by_status[status]))


def _members(
    findings: list[Finding], keys: list[int | None], support: _Support, counts: bool
) -> Iterator[tuple[Any, ...]]:
    """For each of a person's groups, whether each decision on it would change their status."""
    groups: dict[int, list[Finding]] = {}
    for finding, key in zip(findings, keys, strict=True):
        if key is not None and not finding.has_own_decision:
            groups.setdefault(key, []).append(finding)
    for key, (first, *others) in groups.items():
        by_status = support[MENTIONS, first.label]
        own = Counter(each.standing for each in (first, *others))
        now, rest = best(by_status), best(status for status, every in by_status.items() if len(every) > own[status])
        changes = [int(counts and best((rest, outcome)) != now) for outcome in OUTCOMES]
        yield key, first.label, first.as_found.status, first.note, int(counts), 1 + len(others), *changes
