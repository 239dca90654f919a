import sqlite3
from contextlib import closing
from dataclasses import asdict

import pytest

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import Evidence, Mention
from es_psych_concepts.workflows.extract.results import FAILED, Result
from es_psych_concepts.workflows.extract.store import Checkpoint
from es_psych_concepts.workflows.extract.tables import Tables

TABLES = Tables({"age": int}, {"value": float}, {})
CUES = (Evidence("negated", "negated.1", 0, 5, "Niega"), Evidence("family", "section"))
MENTION = Mention(6, 14, "insomnia", ("negated", "family"), None, "r", CUES, "insomnio", "a\0b", "plan", {"value": 3})
RESULTS = [
    Result("007", "1", "2023-01-20", "row 2", 15, mentions=[MENTION] * 2, labels=["anxiety"], extra={"age": 34}),
    Result("8", "", None, "row 3", 9, FAILED, True, "no answer", ["no date"], extra={"age": None}, counts={"asked": 2}),
]


@pytest.fixture
def store(tmp_path):
    with closing(Checkpoint(tmp_path / "results.sqlite", TABLES)) as store:
        store.start({"input": "a"})
        store.add(TABLES.rows(enumerate(RESULTS)))
        yield store


def test_results_come_back_whole(store):
    (rows,) = store.pieces("mentions", "cues", "labels", "problems", "counts")
    assert repr(list(map(asdict, TABLES.results(rows).values()))) == repr(list(map(asdict, RESULTS)))


def test_the_tables_can_be_queried_by_name(store, tmp_path):
    store.close()
    query = """
        SELECT DISTINCT note_id, age, concept, value, cues.text FROM notes JOIN mentions USING (note)
        JOIN cues USING (note, mention) WHERE negated AND flag = 'negated'
    """
    with closing(sqlite3.connect(tmp_path / "results.sqlite")) as db:
        assert db.execute(query).fetchall() == [("007", 34, "insomnia", 3, "Niega")]


def test_going_on_forgets_all_of_a_note_that_is_tried_again(store):
    store.start({"input": "a"})
    assert (0 in store, 1 in store, store.totals()["counts"], list(store.with_problems())) == (True, False, {}, [])
    store.start({"input": "b"})
    assert len(store) == 0


def test_a_column_with_a_taken_name_is_refused():
    with pytest.raises(UserError, match="'outcome' has the name of another column"):
        Tables({"outcome": str}, {}, {})
