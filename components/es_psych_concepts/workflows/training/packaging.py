"""Make a wheel of a site's trained pipeline."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

from es_psych_concepts.about import __version__
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.extras import require
from es_psych_concepts.io.writers import folder_beside
from es_psych_concepts.pipes.trained.encoder import ENCODER

from .provenance import read_provenance

OUR_NAME = "es_psych_concepts"
_NAME = re.compile(r"[a-z][a-z0-9]*(_[a-z0-9]+)*")
_VERSION = re.compile(r"(0|[1-9]\d*)(\.(0|[1-9]\d*))*", re.ASCII)


def wheel_name(folder: Path, name: str, version: str) -> str:
    """spaCy puts the language before a package's name."""
    if not (folder / "meta.json").is_file() or not (folder / "config.cfg").is_file():
        raise UserError(f"{folder} is not a saved pipeline's folder.")
    if not _NAME.fullmatch(name) or not _VERSION.fullmatch(version):
        raise UserError("A name has small letters, digits and _, as in san_juan. A version looks like 1.0.0.")
    language = _meta(folder)["lang"]
    package = f"{language}_{name.removeprefix(f'{language}_')}"
    if package == OUR_NAME:
        raise UserError(f"Installing a package named {OUR_NAME} would replace the code that it needs. Choose another.")
    return f"{package}-{version}-py3-none-any.whl"


def refuse_real_notes(folder: Path) -> None:
    provenance = read_provenance(folder)
    if provenance is None:
        cause = (
            "has no record of what it learned from, or was changed after its training, so it may hold words of notes"
        )
    elif provenance.saw_real_notes:
        cause = "was trained or fitted on notes that are not known to be synthetic, and holds their words"
    else:
        return
    raise UserError(
        f"{folder} {cause}. Train on synthetic notes alone for a pipeline that anyone may have. "
        "If the package will stay with people who may read those notes, add --allow-real-notes."
    )


def build_wheel(folder: Path, wheel: Path) -> None:
    """With the build tools that are installed, so that no network is needed."""
    from spacy.cli.package import package

    require("build", "package")
    name, version, *_ = wheel.name.split("-")
    meta = _meta(folder)
    extra = "[hf]" if {ENCODER, "llm"} & set(meta["pipeline"]) else ""
    meta |= {"requirements": [f"{OUR_NAME}{extra}>={__version__}"], "license": ""}
    # Beside the wheel, since the system's temporary folder may be no place for what a model holds.
    with folder_beside(wheel) as scratch:
        (scratch / "meta.json").write_text(json.dumps(meta), encoding="utf-8")
        package(
            folder, scratch, scratch / "meta.json", name=name.partition("_")[2], version=version, create_sdist=False
        )
        command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", str(scratch)]
        built = subprocess.run(
            [*command, scratch / f"{name}-{version}"], capture_output=True, text=True, errors="replace"
        )
        if built.returncode:
            raise UserError(f"The wheel could not be built:\n{(built.stdout + built.stderr)[-1000:]}")
        shutil.move(next(scratch.glob("*.whl")), wheel)


def _meta(folder: Path) -> dict:
    return json.loads((folder / "meta.json").read_bytes())
