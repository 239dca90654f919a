"""The results of a run so far, in SQLite: each batch is saved whole or not at all, and sorting needs no memory.

It holds sentences of the notes, as mentions.csv does, and is deleted when the run ends.
"""

import json
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby, tee
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from es_psych_concepts.io.readers import Note
from es_psych_concepts.vocabulary import Vocabulary

from .patients import Criteria, Patient, mark_copies
from .results import FAILED, OUTCOMES, PROCESSED, Result

_SCHEMA = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA synchronous = NORMAL;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS identity (json);
    CREATE TABLE IF NOT EXISTS results (
        number INTEGER PRIMARY KEY, patient_id, date, outcome, has_problem, may_pass, counts, json, mentions
    );
    CREATE TABLE IF NOT EXISTS copies (number INTEGER PRIMARY KEY, json);
    CREATE TABLE IF NOT EXISTS patients (json);
    COMMIT;
"""

# The JSON of a result, of its mentions, and of the notes that they were copied from.
Saved = tuple[str, str, str]


class Record(NamedTuple):
    number: int
    patient_id: str
    date: str | None
    outcome: str
    has_problem: bool
    # The failure was the pipeline's, such as a server that was down, so a later run tries again.
    may_pass: bool
    counts: str | None
    json: str
    mentions: str


def record_of(number: int, note: Note, result: Result) -> Record:
    rest, mentions = result.to_json()
    return Record(
        number,
        result.patient_id,
        result.date,
        result.outcome,
        has_problem=bool(result.reason or result.warnings),
        may_pass=result.outcome == FAILED and note.is_readable,
        counts=json.dumps(result.counts) if result.counts else None,
        json=rest,
        mentions=mentions,
    )


def restore(saved: Saved) -> Result:
    result = Result.from_json(*saved[:2])
    result.copied_from = json.loads(saved[2])
    return result


class Checkpoint:
    """Locked for as long as it is open, which keeps a second run out."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(path, timeout=1)
        self._streams: list[sqlite3.Cursor] = []
        try:
            self._db.executescript(_SCHEMA)
        except sqlite3.Error:
            self.close()
            raise

    def close(self) -> None:
        while self._streams:  # one that an error left half read would keep the file open
            self._streams.pop().close()
        self._db.close()

    def _stream(self, query: str, *values: object) -> sqlite3.Cursor:
        self._streams.append(self._db.execute(query, values))
        return self._streams[-1]

    def __len__(self) -> int:
        return self._db.execute("SELECT count(*) FROM results").fetchone()[0]

    def __contains__(self, number: int) -> bool:
        return self._db.execute("SELECT 1 FROM results WHERE number = ?", [number]).fetchone() is not None

    @property
    def identity(self) -> dict[str, Any] | None:
        """What the saved results were made from, if there are any."""
        row = self._db.execute("SELECT json FROM identity WHERE EXISTS (SELECT 1 FROM results)").fetchone()
        return row and json.loads(row[0])

    def start(self, identity: dict[str, Any]) -> None:
        """Keep the results that have this identity and are final."""
        with self._db:
            self._db.execute("DELETE FROM results" + (" WHERE may_pass" if self.identity == identity else ""))
            self._db.execute("DROP INDEX IF EXISTS by_patient")
            self._db.execute("DELETE FROM identity")
            self._db.execute("INSERT INTO identity VALUES (?)", [json.dumps(identity)])

    def add(self, records: Iterable[Record]) -> None:
        with self._db:
            self._db.executemany("INSERT INTO results VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", records)

    def summarise_patients(self, vocabulary: Vocabulary, criteria: Criteria) -> None:
        """Fill in what takes all of a patient's notes: the summaries, and the sentences that were copied."""
        with self._db as db:
            db.execute("DELETE FROM copies")
            db.execute("DELETE FROM patients")
            db.execute("CREATE INDEX IF NOT EXISTS by_patient ON results (patient_id, date)")
            rows = self._stream(
                "SELECT patient_id, number, json FROM results WHERE patient_id > '' ORDER BY patient_id, date, number"
            )
            for patient_id, group in groupby(rows, itemgetter(0)):
                patient = Patient(patient_id, vocabulary, criteria)
                own, again = tee(group)
                for (_, number, _), result in zip(
                    own, mark_copies(Result.from_json(row[2]) for row in again), strict=True
                ):
                    patient.add(result)
                    if any(result.copied_from):
                        db.execute("INSERT INTO copies VALUES (?, ?)", [number, json.dumps(result.copied_from)])
                db.execute("INSERT INTO patients VALUES (?)", [json.dumps(patient.summary())])

    def saved(self, with_mentions: bool) -> Iterator[Saved]:
        """In the order of the input."""
        if not with_mentions:
            return self._stream("SELECT json, '[]', '[]' FROM results ORDER BY number")
        return self._stream(
            "SELECT results.json, mentions, coalesce(copies.json, '[]') FROM results LEFT JOIN copies USING (number) "
            "WHERE mentions != '[]' ORDER BY number"
        )

    def problems(self) -> Iterator[Result]:
        rows = self._stream("SELECT json FROM results WHERE has_problem ORDER BY number")
        return (Result.from_json(text) for (text,) in rows)

    def patients(self) -> Iterator[dict[str, Any]]:
        return (json.loads(text) for (text,) in self._stream("SELECT json FROM patients ORDER BY rowid"))

    def totals(self) -> dict[str, Any]:
        outcomes = dict.fromkeys(OUTCOMES, 0)
        counts: Counter[str] = Counter()
        warned = 0
        for outcome, has_problem, counted in self._db.execute("SELECT outcome, has_problem, counts FROM results"):
            outcomes[outcome] += 1
            warned += has_problem and outcome == PROCESSED
            counts.update(json.loads(counted) if counted else ())
        patients = self._db.execute("SELECT count(*) FROM patients").fetchone()[0]
        return {**outcomes, "with_warnings": warned, "patients": patients, "counts": dict(sorted(counts.items()))}
