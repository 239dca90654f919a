"""What becomes of a decision when its note changes, or its concept leaves the vocabulary. It is never dropped."""

from collections.abc import Iterator

from .file import Cohort
from .findings import KINDS, LOST, MOVED, UNKNOWN

TROUBLED = "trouble IS NOT NULL AND undone_at IS NULL AND template IS NULL"


def follow_changes(cohort: Cohort) -> None:
    """A decision still counts if its words and their surroundings are in the new text, once. Commits nothing."""
    db, concepts = cohort.db, cohort.layout.vocabulary.concepts
    # Whether a template covers the new text is seen afresh.
    db.execute(
        "DELETE FROM decisions WHERE template IS NOT NULL "
        "AND digest IS NOT (SELECT digest FROM texts WHERE note = decisions.note)"
    )
    db.execute("UPDATE decisions SET trouble = NULL, shift = 0 WHERE trouble IS NOT NULL")
    changed = (
        "SELECT decision, start, ahead, words, behind, text FROM decisions JOIN texts USING (note) "
        "WHERE decisions.digest != texts.digest AND undone_at IS NULL"
    )
    outcomes = []
    for decision, start, ahead, words, behind, text in cohort.stream(changed):
        passage = ahead + words + behind
        is_there = bool(words) and text.count(passage) == 1
        outcomes.append((MOVED, text.find(passage) + len(ahead) - start, decision) if is_there else (LOST, 0, decision))
    db.executemany("UPDATE decisions SET trouble = ?, shift = ? WHERE decision = ?", outcomes)
    for kind, label in db.execute("SELECT DISTINCT kind, label FROM decisions").fetchall():
        if kind not in cohort.tables.columns or (KINDS[kind] == "concept" and label not in concepts):
            db.execute("UPDATE decisions SET trouble = ? WHERE kind = ? AND label = ?", (UNKNOWN, kind, label))


def count_troubled(cohort: Cohort) -> int:
    return cohort.one(f"SELECT count(*) FROM decisions WHERE {TROUBLED}")


def troubled_notices(cohort: Cohort) -> Iterator[str]:
    if count := count_troubled(cohort):
        yield f"Decisions whose note or concept has changed: {count:,}. Some may not count now: see 'cohort open'."
