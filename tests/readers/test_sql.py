import sqlite3
import tracemalloc
from contextlib import closing
from datetime import date

import pytest
import sqlalchemy
from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers import NoteReader, Source
from es_psych_concepts.io.readers.sql import ADDRESS, PASSWORD

TABLE = """
CREATE TABLE evoluciones (id_nota bigint, nhc text, fecha timestamp, linea int, texto text);
INSERT INTO evoluciones VALUES (1, '007', '2023-01-16 23:30:00', 2, 'ideación suicida: 100% segura.'),
    (2, NULL, NULL, 1, 'Secreto. Insomnio.'), (1, '007', '2023-01-16 23:30:00', 1, 'Niega ');
"""
QUERY = "SELECT * FROM evoluciones WHERE texto NOT LIKE '%:x%' ORDER BY linea;\n"
NOTES = [("2", "", None, "Secreto. Insomnio."), ("1", "007", date(2023, 1, 16), "Niega ideación suicida: 100% segura.")]


def query(read, text=QUERY):
    return [(note.id, note.patient_id, note.date, note.text) for note in read(text, "notes.sql")]


def test_a_sqlite_file_is_read_and_never_changed(read, tmp_path, monkeypatch):
    with closing(sqlite3.connect(tmp_path / "notes.db")) as database:
        database.executescript(TABLE)
    monkeypatch.setenv(ADDRESS, f"sqlite:///{tmp_path / 'notes.db'}")
    with pytest.raises(UserError, match="readonly"):
        query(read, "DROP TABLE evoluciones")
    assert query(read) == NOTES


@pytest.mark.parametrize("address", ["", "s3cret", "nonsense://user:s3cret@/", "postgresql://user:a@s3cret@/"])
def test_a_wrong_address_is_not_repeated(read, monkeypatch, address):
    monkeypatch.setenv(ADDRESS, address)
    with pytest.raises(UserError, match=ADDRESS) as error:
        query(read)
    assert "s3cret" not in str(error.value)


@pytest.fixture(scope="module")
def filled(postgres):
    with sqlalchemy.create_engine(postgres, poolclass=sqlalchemy.NullPool).begin() as connection:
        connection.execution_options(no_parameters=True).exec_driver_sql(TABLE)
    return sqlalchemy.make_url(postgres)


@pytest.fixture
def password(filled, monkeypatch):
    monkeypatch.setenv(ADDRESS, f"postgresql://{filled.username}@{filled.host}:{filled.port}/{filled.database}")
    monkeypatch.setenv(PASSWORD, filled.password)
    return filled.password


@pytest.mark.real
def test_postgresql_gives_tables_that_keep_no_password(read, password, tmp_path):
    assert query(read) == NOTES
    result = CliRunner().invoke(main, ["extract", str(tmp_path / "notes.sql"), "--out", str(tmp_path / "out")])
    written = "".join(path.read_text(encoding="utf-8") for path in (tmp_path / "out").glob("*.[cj]s*"))
    assert result.exit_code == 0 and "007,suicidal_ideation,denied" in written
    assert password not in result.output + written and "127.0.0.1" not in written


@pytest.mark.real
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SELECT nota FROM evoluciones", 'column "nota" does not exist'),
        ("SELECT texto::int AS texto FROM evoluciones WHERE id_nota = 2", "22P02"),
        ("DELETE FROM evoluciones RETURNING *", "failed"),
    ],
)
def test_a_query_that_fails_quotes_no_note_and_changes_nothing(read, password, text, message):
    with pytest.raises(UserError, match=message) as error:
        query(read, text)
    assert "Secreto" not in str(error.value) and query(read) == NOTES


@pytest.mark.real
def test_a_wrong_password_is_not_shown(read, password, monkeypatch):
    monkeypatch.setenv(PASSWORD, "otra-clave")
    with pytest.raises(UserError, match="password authentication failed") as error:
        query(read)
    assert "otra-clave" not in str(error.value)


@pytest.mark.real
def test_rows_are_streamed(password, tmp_path):
    (tmp_path / "notes.sql").write_text(
        "SELECT n AS id, repeat('Duerme. ', 1000) AS text FROM generate_series(1, 8000) n"
    )
    tracemalloc.start()
    count = len(NoteReader(Source(tmp_path / "notes.sql")))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 8000 and peak < 8000 * 8000 / 2
