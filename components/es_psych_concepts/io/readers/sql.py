"""The rows of a SQL query. The database's address and password come from the environment, and are never shown."""

import hashlib
import json
import os
import tempfile
import weakref
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from es_psych_concepts.core.decoding import read_text
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.extras import require

from .grid import Row, Table, as_text

ADDRESS, PASSWORD = "PSYCH_CONCEPTS_DATABASE", "PSYCH_CONCEPTS_DATABASE_PASSWORD"
_EXAMPLE = "postgresql://user@server/database"
_BATCH = 200


class Query:
    """Runs once, since a database may answer in another order each time.

    The rows wait in a temporary file without a name, which the system deletes however the process ends.
    """

    def __init__(self, path: Path) -> None:
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        digest = hashlib.sha256()
        batches = _batches(path)
        (names,) = next(batches)
        for batch in batches:
            line = json.dumps(batch, ensure_ascii=False).encode(errors="surrogatepass") + b"\n"
            self._spool.write(line)
            digest.update(line)
        self.hash = digest.hexdigest()
        self.table = Table(names, self._rows)

    def _rows(self) -> Iterator[Row]:
        offset = number = 0
        while self._spool.seek(offset) == offset and (line := self._spool.readline()):
            offset += len(line)
            for cells in json.loads(line):
                number += 1
                yield Row(f"row {number}", cells)


def _batches(path: Path) -> Iterator[list[list[str]]]:
    """The columns' names, then the rows. Nothing is committed."""
    sqlalchemy = require("sqlalchemy", "sql")
    query = read_text(path).strip().removesuffix(";")
    url = _url(sqlalchemy)
    try:
        connection = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect()
    except ImportError as error:
        raise UserError(f"The database's driver is not installed. Install {error.name} with pip.") from None
    except Exception as error:  # each driver has errors of its own
        raise UserError(f"Cannot connect to the database in {ADDRESS}: {_message(error, url)}") from None
    try:
        with connection:
            if url.get_backend_name() == "postgresql":
                connection.execution_options(postgresql_readonly=True)
            elif url.get_backend_name() == "sqlite":
                connection.exec_driver_sql("PRAGMA query_only = ON")
            result = connection.execution_options(stream_results=True, no_parameters=True).exec_driver_sql(query)
            yield [list(result.keys())]
            while rows := result.fetchmany(_BATCH):
                yield [[as_text(value) for value in row] for row in rows]
    except Exception as error:
        # A message about the data may quote a note. One about the query cannot.
        is_about_query = _state(error).startswith(("42", "25")) or any(
            words in str(getattr(error, "orig", "")) for words in ("no such", "syntax error", "readonly database")
        )
        cause = _message(error, url) if is_about_query else f"{type(error).__name__} {_state(error)}".strip()
        raise UserError(f"The query in {path} failed: {cause}. It must be one SELECT.") from None


def _url(sqlalchemy: Any) -> Any:
    try:
        url = sqlalchemy.make_url(os.environ[ADDRESS].strip().strip('"'))
    except (KeyError, ValueError, sqlalchemy.exc.ArgumentError):
        raise UserError(f"Set the environment variable {ADDRESS} to the database's address: {_EXAMPLE}") from None
    if os.environ[ADDRESS].count("@") > 1:  # the rest of the password would be taken for the server, and shown
        raise UserError(f"{ADDRESS} has more than one @. Put the password in {PASSWORD}, and write any other as %40.")
    if url.drivername in ("postgresql", "postgres"):
        url = url.set(drivername="postgresql+pg8000")
    if url.get_backend_name() == "sqlite" and not url.query and not Path(url.database or "").is_file():
        raise UserError(f"There is no SQLite file at the address in {ADDRESS}.")
    return url.set(password=os.environ[PASSWORD]) if os.environ.get(PASSWORD) else url


def _details(error: Exception) -> Any:
    """pg8000 gives the server's fields as a dict."""
    return next(iter(getattr(error, "orig", error).args), "")


def _state(error: Exception) -> str:
    """The error's code in the SQL standard, where the driver gives it."""
    details = _details(error)
    code = details.get("C") if isinstance(details, dict) else getattr(getattr(error, "orig", None), "sqlstate", details)
    return code if isinstance(code, str) and len(code) == 5 else ""


def _message(error: Exception, url: Any) -> str:
    details = _details(error)
    message = str(details.get("M") if isinstance(details, dict) else getattr(error, "orig", error))
    # An ODBC connection string comes as an option, with the password inside.
    options = [value for values in url.normalized_query.values() for value in values]
    for secret in filter(None, [url.password, *options, *(part for value in options for part in value.split(";"))]):
        message = message.replace(secret, "***")
    return message.strip().partition("\n")[0].rstrip(".")
