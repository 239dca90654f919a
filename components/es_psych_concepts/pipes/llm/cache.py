"""Answers kept between runs, under a hash of the request, in a file that only its owner can read."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, Self

import platformdirs

from es_psych_concepts.core.errors import UserError

FILE_NAME = "answers-1.sqlite"
_SECONDS_TO_WAIT_FOR_OTHER_WORKERS = 120


class AnswerCache:
    """`folder` is a path, True for the user's cache folder, or False to keep nothing."""

    def __init__(self, folder: bool | str) -> None:
        self.path = _private_file(folder) if folder else ":memory:"

    def __enter__(self) -> Self:
        self._database = sqlite3.connect(self.path, timeout=_SECONDS_TO_WAIT_FOR_OTHER_WORKERS, isolation_level=None)
        try:
            self._database.execute("CREATE TABLE IF NOT EXISTS answers (key TEXT PRIMARY KEY, value) WITHOUT ROWID")
        except sqlite3.Error as error:
            self.__exit__(None, error, None)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._database.close()
        if isinstance(error, sqlite3.Error):
            raise UserError(f"The cache {self.path} cannot be used ({error}). Delete it, or pass --llm-cache off.")

    def get(self, keys: Iterable[str]) -> Iterator[tuple[str, Any]]:
        for key in keys:
            for (value,) in self._database.execute("SELECT value FROM answers WHERE key = ?", (key,)).fetchall():
                yield key, json.loads(value)

    def put(self, key: str, value: Any) -> None:
        self._database.execute("INSERT OR REPLACE INTO answers VALUES (?, ?)", (key, json.dumps(value)))


def _private_file(folder: bool | str) -> str:
    default = platformdirs.user_cache_path("es_psych_concepts", appauthor=False)
    path = Path(folder) if isinstance(folder, str) else default
    try:
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        (path / FILE_NAME).touch(mode=0o600)
    except OSError as error:
        raise UserError(f"No cache can be kept in {path} ({error.strerror}). Pass --llm-cache DIR, or off.") from None
    return str(path / FILE_NAME)
