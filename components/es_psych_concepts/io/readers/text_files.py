"""Open a text file of any size."""

import codecs
import io
from collections.abc import Iterator
from typing import TextIO

from es_psych_concepts.core.decoding import encoding_in, may_be_utf16
from es_psych_concepts.core.errors import UserError

from .files import File

# Stands for bytes that the encoding lacks, so that they spoil one row and not the whole file.
UNDECODABLE = "\udfff"
UNDECODABLE_REASON = "it has bytes that do not fit the file's encoding; name the right one with --encoding"
MARK_UNDECODABLE = "es_psych_concepts.mark"
MAX_LINE_LENGTH = 100_000_000
_BLOCK = 1 << 16

codecs.register_error(MARK_UNDECODABLE, lambda error: (UNDECODABLE, error.end))  # type: ignore[attr-defined]


def encoding_of(path: File) -> str:
    if not (encoding := encoding_in(_telling_bytes(path))):
        raise UserError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with --encoding.")
    return encoding


def _telling_bytes(path: File) -> bytes:
    """The first block that is not plain ASCII, up to the end of a character."""
    with path.open("rb") as file:
        while (block := file.read(_BLOCK)) and block.isascii() and not may_be_utf16(block):
            pass
        while not block[-2:].isascii() and len(block) < 2 * _BLOCK and (more := file.read(2)):
            block += more
    return block


def open_text(path: File, encoding: str) -> TextIO:
    """The text after its byte order mark, with its line ends as they are."""
    file = io.TextIOWrapper(path.open("rb"), encoding, MARK_UNDECODABLE, newline="")
    try:
        if file.read(1) != "\ufeff":
            file.seek(0)
    except UnicodeError:
        file.close()
        raise UserError(f"{path} is not in the encoding {encoding}.") from None
    return file


def whole_text(path: File, encoding: str) -> str:
    """For a format that is parsed at once, so that one bad byte spoils all of it."""
    with open_text(path, encoding) as file:
        text = file.read()
    if UNDECODABLE in text:
        raise UserError(f"{path}: {UNDECODABLE_REASON}.")
    return text


def lines_of(file: TextIO, path: File) -> Iterator[str]:
    """A file with no line break is not read into memory whole."""
    while line := file.readline(MAX_LINE_LENGTH):
        if len(line) == MAX_LINE_LENGTH:
            raise UserError(f"{path} has a line of {MAX_LINE_LENGTH:,} characters or more, so it is no table of notes.")
        yield line
