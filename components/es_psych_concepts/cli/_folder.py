"""How a command takes an --out folder without losing anything that is in it."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.writers import whole_file

from ._options import claim_file

# The hash of each file that a command wrote to the folder.
RECORD = ".psych-concepts.json"


@contextmanager
def results_folder(
    out: Path, names: Sequence[str], overwrite: bool, *inputs: Path | str | None, renew: bool = False
) -> Iterator[None]:
    """Refuse, before any work, if a file of one of these names is in the way.

    With `renew`, a file is not in the way if an earlier run wrote it and nobody has changed it since.
    """
    record = _read_record(out / RECORD) if renew else {}
    for name in names:
        is_own = name in record and (out / name).is_file() and record[name] == _hash(out / name)
        claim_file(out / name, overwrite or renew, *inputs)
        if (out / name).exists() and not (overwrite or is_own):
            why = "was edited after its run" if name in record else "no run is known to have written"
            raise UserError(f"{out} has a {name} that {why}. Give --out another folder, or add --overwrite to lose it.")
    before = _times(out, names)
    try:
        yield
    finally:
        # Also after a failure, so that what was written by then does not stop the next run.
        if renew and (written := [name for name, time in _times(out, names).items() if time != before.get(name)]):
            record |= {name: _hash(out / name) for name in written}
            with whole_file(out / RECORD) as partial:
                partial.write_text(json.dumps({"format": 1, "files": record}, indent=1) + "\n", encoding="utf-8")


def _read_record(path: Path) -> dict[str, str]:
    try:
        return dict(json.loads(path.read_bytes())["files"])
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def _times(out: Path, names: Sequence[str]) -> dict[str, int]:
    return {name: (out / name).stat().st_mtime_ns for name in names if (out / name).is_file()}


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
