"""Open a text file of any size."""

import codecs
from pathlib import Path
from typing import TextIO

from es_psych_concepts.core.decoding import encoding_in, may_be_utf16
from es_psych_concepts.core.errors import UserError

# Stands for bytes that the encoding lacks, so that they spoil one row and not the whole file.
UNDECODABLE = "\udfff"
UNDECODABLE_REASON = "it has bytes that do not fit the file's encoding; name the right one with --encoding"
_BLOCK = 1 << 16

codecs.register_error("es_psych_concepts.mark", lambda error: (UNDECODABLE, error.end))  # type: ignore[attr-defined]


def encoding_of(path: Path) -> str:
    if not (encoding := encoding_in(_telling_bytes(path))):
        raise UserError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Name its encoding with --encoding.")
    return encoding


def _telling_bytes(path: Path) -> bytes:
    """The first block that is not plain ASCII, up to the end of a character."""
    with path.open("rb") as file:
        while (block := file.read(_BLOCK)) and block.isascii() and not may_be_utf16(block):
            pass
        while not block[-2:].isascii() and len(block) < 2 * _BLOCK and (more := file.read(2)):
            block += more
    return block


def open_text(path: Path, encoding: str) -> TextIO:
    """The text after its byte order mark, with its line ends as they are."""
    file = path.open(encoding=encoding, errors="es_psych_concepts.mark", newline="")
    try:
        if file.read(1) != "\ufeff":
            file.seek(0)
    except UnicodeError:
        file.close()
        raise UserError(f"{path} is not in the encoding {encoding}.") from None
    return file
