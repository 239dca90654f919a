"""The files that a path stands for: itself, those of a folder, or those inside a .gz or a .zip.

Nothing is unpacked to disk, where a copy of the notes could be left behind.
"""

import gzip
import hashlib
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, BinaryIO, TypeAlias

from es_psych_concepts.core.errors import UserError

# Notes shrink to between a third and a thirtieth of their size.
MAX_RATIO, ANY_RATIO_UP_TO = 200, 200 << 20
# For the formats that cannot be streamed.
MAX_BYTES_IN_MEMORY = 2 << 30
ZIP, GZIP = b"PK\x03\x04", b"\x1f\x8b"
_NOT_NOTES = ("__MACOSX", "Thumbs.db", "desktop.ini", "run.json")
# The parts by which a zip file is a workbook or a document, whatever its name.
_OFFICE_PARTS = ("[Content_Types].xml", "mimetype")
_DAMAGE = (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError)


@dataclass(frozen=True)
class Packed:
    """A file inside another. It offers what the readers use of a Path."""

    archive: Path
    name: str
    size: int
    opener: Callable[[], Any]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    def open(self, mode: str) -> BinaryIO:
        return io.BufferedReader(_Unpacking(self), 1 << 16)

    def __str__(self) -> str:
        return str(self.archive) if self.archive.name == f"{self.name}.gz" else f"{self.archive}, {self.name}"


File: TypeAlias = Path | Packed


class _Unpacking(io.RawIOBase):
    """Damage shows only when the bytes are read."""

    def __init__(self, file: Packed) -> None:
        self._archive = file.archive
        self._stream: Any = io.BytesIO()
        try:
            self._stream = file.opener()
        except (RuntimeError, *_DAMAGE):
            raise UserError(f"{file.archive} has a password, or cannot be unpacked here. Unpack it first.") from None

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except _DAMAGE:
            raise _damaged(self._archive) from None

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._stream.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._stream.close()
        super().close()


def size_of(file: File) -> int:
    return file.stat().st_size if isinstance(file, Path) else file.size


def start_of(file: File, size: int = 2048) -> bytes:
    if isinstance(file, Path) and not file.is_file():
        raise UserError(f"There is no file {file}.")
    with file.open("rb") as stream:
        return stream.read(size)


def content_of(file: File, limit: int = MAX_BYTES_IN_MEMORY) -> bytes:
    if size_of(file) > limit:
        raise UserError(f"{file} has more than {limit >> 20:,} MB, the limit for its format. Save it as CSV.")
    return start_of(file, -1)


def file_hash(file: File) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()  # type: ignore[call-overload]


def hash_files(files: Iterable[tuple[str, File]], seed: str = "") -> str:
    digest = hashlib.sha256(seed.encode())
    for name, file in files:
        try:
            content = file_hash(file)
        except (OSError, UserError):  # the reader lists such a file as failed
            content = ""
        digest.update(f"{name}\0{content}\0".encode(errors="replace"))
    return digest.hexdigest()


def is_too_packed(packed: int, unpacked: int) -> bool:
    return unpacked > ANY_RATIO_UP_TO + MAX_RATIO * packed


def files_in(path: Path, ignore: Path | None = None) -> list[tuple[str, File]] | None:
    """Those of a folder or an archive, in the order of their names. None for any other file."""
    found = _walk(path, "", ignore and ignore.resolve()) if path.is_dir() else _unpacked(path)
    return None if found is None else sorted(found, key=lambda pair: pair[0])


def _walk(folder: Path, prefix: str, ignore: Path | None) -> Iterator[tuple[str, File]]:
    for path in folder.iterdir():
        if _is_hidden(path.name) or _is_ignored_file(path, ignore):
            continue
        if path.is_dir():
            is_results = (path / "run.json").exists() and any(path.glob("mentions.*"))
            if not (is_results or path.resolve() == ignore or folder.resolve().is_relative_to(path.resolve())):
                yield from _walk(path, f"{prefix}{path.name}/", ignore)
        elif path.suffix.lower() in (".gz", ".zip") and (members := _members_if_sound(path)):
            inside = f"{path.stem}/" if path.suffix.lower() == ".zip" else ""
            yield from ((prefix + inside + name, member) for name, member in members)
        else:
            yield prefix + path.name, path


def _is_ignored_file(path: Path, ignore: Path | None) -> bool:
    """A cohort file, or SQLite's journal of it."""
    name = path.name.removesuffix("-journal")
    return bool(ignore and name == ignore.name and path.with_name(name).resolve() == ignore)


def _members_if_sound(path: Path) -> list[tuple[str, File]] | None:
    """Otherwise it stays in the list, and fails by its name."""
    try:
        return _unpacked(path)
    except (UserError, OSError):
        return None


def _is_hidden(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _NOT_NOTES


def _unpacked(path: Path) -> list[tuple[str, File]] | None:
    start = start_of(path, len(ZIP))
    try:
        if start.startswith(GZIP):
            name = path.stem if path.suffix.lower() == ".gz" else path.name
            return [(name, Packed(path, name, _gzip_size(path), partial(gzip.open, path)))]
        if path.suffix.lower() == ".zip" or (start == ZIP and zipfile.is_zipfile(path)):
            return _members(path)
    except _DAMAGE:
        raise _damaged(path) from None
    return None


def _gzip_size(path: Path) -> int:
    """Its header does not say, so it is unpacked once, which also shows whether it is whole."""
    size = 0
    with path.open("rb") as packed, gzip.open(packed) as stream:
        while block := stream.read(1 << 20):
            size += len(block)
            _check_ratio(path, packed.tell(), size)
    return size


def _members(path: Path) -> list[tuple[str, File]] | None:
    archive = zipfile.ZipFile(path)
    if any(name in _OFFICE_PARTS for name in archive.namelist()):
        archive.close()
        return None
    _check_ratio(path, path.stat().st_size, sum(member.file_size for member in archive.infolist()))
    if any(member.flag_bits & 1 for member in archive.infolist()):
        raise UserError(f"{path} has a password. Unpack it first.")
    members = [
        (parts, Packed(path, member.filename, member.file_size, partial(archive.open, member)))
        for member in archive.infolist()
        if not member.filename.endswith(("/", "\\")) and not any(map(_is_hidden, parts := _parts(member.filename)))
    ]
    # Zipping a folder puts its name above the subfolders, where it would be taken for the only patient.
    is_wrapped = len({parts[0] for parts, _ in members}) == 1 and any(len(parts) > 2 for parts, _ in members)
    return [("/".join(parts[is_wrapped:]), member) for parts, member in members]


def _parts(name: str) -> list[str]:
    """PowerShell's archives have backslashes."""
    return [part for part in re.split(r"[/\\]", name) if part.strip(".")] or [name]


def _check_ratio(path: Path, packed: int, unpacked: int) -> None:
    if is_too_packed(packed, unpacked):
        raise UserError(f"{path} unpacks to over {MAX_RATIO} times its size, which is the limit. Unpack it first.")


def _damaged(path: Path) -> UserError:
    return UserError(f"{path} is a compressed file that is damaged or cut short. Copy or export it again.")
