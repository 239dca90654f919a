"""A folder as a ZIP to download. The system deletes it when the program ends, even by a kill."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from weakref import finalize
from zipfile import ZIP_DEFLATED, ZipFile

_CHUNK_BYTES = 2**20


class Archive:
    def __init__(self, folder: Path, revision: str) -> None:
        """`revision` is that of the cohort, when the folder's tables were written."""
        self.revision, self._lock = revision, Lock()
        self._file = TemporaryFile(dir=folder.parent)  # noqa: SIM115
        finalize(self, self._file.close)
        with ZipFile(self._file, "w", ZIP_DEFLATED) as packed:
            for path in sorted(folder.iterdir()):
                packed.write(path, path.name)
        self.size = self._file.tell()

    def chunks(self) -> Iterator[bytes]:
        for start in range(0, self.size, _CHUNK_BYTES):
            with self._lock:  # two downloads share the file's position
                self._file.seek(start)
                chunk = self._file.read(_CHUNK_BYTES)
            yield chunk
