"""The folder of results. Tables appear in it only when they are whole, and replace only what a run wrote."""

import json
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers.files import file_hash
from es_psych_concepts.io.writers import whole_file

from .identity import differences
from .store import Checkpoint
from .tables import Tables

MANIFEST = "run.json"
MANIFEST_KIND = "es_psych_concepts extract"
FORMAT_VERSION = 1
UNFINISHED = "extract.unfinished"
ANOTHER_WAY = "Give --out another folder, or add --overwrite to replace it."


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.unfinished = path / UNFINISHED
        # Where the tables are written, to be moved into the folder when all of them are whole.
        self.staging = self.unfinished / "staging"
        self._is_published = False

    @property
    def manifest(self) -> dict[str, Any] | None:
        """The run.json of the run that finished here."""
        return _read_manifest(self.path / MANIFEST)

    def own_files(self) -> dict[str, str]:
        """The tables that a run put here, with the hashes they had. It may have been stopped while it moved them."""
        manifests = filter(None, [self.manifest, _read_manifest(self.staging / MANIFEST)])
        listed = {name: content for manifest in manifests for name, content in manifest["files"].items()}
        return {name: content for name, content in listed.items() if Path(name).name == name and self._has(name)}

    def edited_files(self) -> list[str]:
        return [name for name, content in self.own_files().items() if file_hash(self.path / name) != content]

    def refuse_others(self, names: Iterable[str]) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise UserError(f"{self.path} is a file, and --out needs a folder.")
        own = {*self.own_files(), *([MANIFEST] if self.manifest else [])}
        if others := [name for name in (*names, MANIFEST) if self._has(name) and name not in own]:
            raise UserError(
                f"{self.path} has a {others[0]} that no run wrote, and it would be lost. Give --out another folder."
            )

    def refuse_to_replace(self, description: dict[str, Any]) -> None:
        """Stop if the folder has the tables of a run that is not described so, or tables that were edited."""
        if self.manifest and (changed := differences(self.manifest, description)):
            raise UserError(f"{self.path} holds a finished run, and since then {changed} changed. {ANOTHER_WAY}")
        if edited := self.edited_files():
            raise UserError(f"{self.path / edited[0]} was edited after its run. {ANOTHER_WAY}")

    def _has(self, name: str) -> bool:
        return (self.path / name).exists() or (self.path / name).is_symlink()

    def clear(self) -> None:
        """Remove an earlier run's tables, and then the list of them."""
        for name in self.own_files():
            (self.path / name).unlink()
        if self.manifest:
            (self.path / MANIFEST).unlink()
        shutil.rmtree(self.staging, ignore_errors=True)

    def publish(self, manifest: dict[str, Any], names: list[str]) -> dict[str, Any]:
        """Move the staged tables in. run.json comes last, so its presence means that the run finished."""
        files = {name: file_hash(self.staging / name) for name in names}
        manifest = {"kind": MANIFEST_KIND, "format_version": FORMAT_VERSION, **manifest, "files": files}
        self.refuse_others(names)
        write_manifest(self.staging / MANIFEST, manifest)
        for name in (*names, MANIFEST):
            (self.staging / name).replace(self.path / name)
        self._is_published = True
        return manifest

    def keep(self, manifest: dict[str, Any]) -> None:
        """Let the tables that are here stand as this run's."""
        write_manifest(self.path / MANIFEST, manifest)
        self._is_published = True

    @contextmanager
    def checkpoint(self, tables: Tables) -> Iterator[Checkpoint]:
        """It stays behind only if it holds work that is not published."""
        self.path.mkdir(parents=True, exist_ok=True)
        # On Windows, a table that was moved out of a private folder would stay closed to colleagues.
        self.unfinished.mkdir(exist_ok=True)
        with self._explaining_errors():
            if not (self.unfinished / "checkpoint.sqlite").exists():
                (self.unfinished / "checkpoint.sqlite").touch(mode=0o600)
            checkpoint = Checkpoint(self.unfinished / "checkpoint.sqlite", tables)
            try:
                yield checkpoint
            finally:
                is_empty = False
                with suppress(sqlite3.Error):
                    is_empty = checkpoint.identity is None and not checkpoint.is_of_another_release
                checkpoint.close()
                is_moving = (self.staging / MANIFEST).exists()
                if self._is_published or not is_moving:
                    shutil.rmtree(
                        self.unfinished if self._is_published or is_empty else self.staging, ignore_errors=True
                    )

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        goes_on = "The work so far is saved: mend that, and the same command goes on from here."
        try:
            yield
        except sqlite3.Error as error:
            if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                raise UserError(f"Another run is writing to {self.path}.") from None
            if error.sqlite_errorcode in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise UserError(f"{self.unfinished} is damaged. Delete it, and the run starts over.") from None
            raise UserError(f"Cannot write to {self.path} ({error}). Is the disk full? {goes_on}") from None
        except OSError as error:
            raise UserError(f"{error.filename or self.path}: {error.strerror or error}. {goes_on}") from None


def write_manifest(path: Path, manifest: dict[str, Any]) -> None:
    with whole_file(path) as partial:
        partial.write_text(json.dumps(manifest, indent=2) + "\n", encoding="utf-8")


def _read_manifest(path: Path) -> dict[str, Any] | None:
    try:
        data = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None
    is_ours = isinstance(data, dict) and data.get("kind") == MANIFEST_KIND and isinstance(data.get("files"), dict)
    return data if is_ours else None
