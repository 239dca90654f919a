"""Turn the bytes of a user's file into text."""

from pathlib import Path

from charset_normalizer import from_bytes

from ..errors import UserError

# Left to choose among all code pages, charset-normalizer misreads short Spanish files.
ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


def read_text(path: Path) -> str:
    """The whole of a small file."""
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    best = from_bytes(path.read_bytes(), cp_isolation=ENCODINGS, threshold=1.0).best()
    if best is None:
        raise UserError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252.")
    return str(best)
