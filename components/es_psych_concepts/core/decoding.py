"""Turn the bytes of a user's file into text."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from pathlib import Path

from charset_normalizer import from_bytes

from .errors import UserError


def may_be_utf16(data: bytes) -> bool:
    """Half of its bytes are zero, where a database's export has only a stray one."""
    return 10 * data.count(0) > len(data) or data.startswith((BOM_UTF16_LE, BOM_UTF16_BE))


def encoding_in(data: bytes) -> str | None:
    """Left to choose among all code pages, charset-normalizer misreads short Spanish texts: "niño" as Chinese."""
    choices = ["utf_16", "utf_16_le", "utf_16_be"] if may_be_utf16(data) else ["utf_8", "cp1252"]
    fitting = from_bytes(data, cp_isolation=choices, threshold=10.0, preemptive_behaviour=False)
    # Nearly any bytes fit Windows-1252, and none fit UTF-8 by chance.
    return min((match.encoding for match in fitting), key=lambda name: name != "utf_8", default=None)


def read_text(path: Path) -> str:
    """The whole of a small file."""
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    data = path.read_bytes()
    if not (encoding := encoding_in(data)):
        raise UserError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252.")
    return data.decode(encoding).removeprefix("\ufeff")
