"""Import the heavy libraries that only some commands need. Each comes with an extra of setup.cfg."""

import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

from .errors import UserError

# run.py names a file here. It installs the extra whose name it finds in that file, and runs the command again.
REQUEST_VARIABLE = "PSYCH_CONCEPTS_EXTRA_REQUEST"


def require(module: str, extra: str) -> ModuleType:
    """Call it before long work and before any output is written, since the command will start again."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        if request := os.environ.get(REQUEST_VARIABLE):
            Path(request).write_text(extra, encoding="utf-8")
        hint = f"To install it, run: {install_command(extra)}"
        raise UserError(f"This needs {error.name}, which comes with the '{extra}' extra. {hint}") from None


def install_command(extra: str) -> str:
    """With this very Python, whose pip finds the package installed and so adds only the extra's libraries."""
    return f'{subprocess.list2cmdline([sys.executable])} -m pip install "es_psych_concepts[{extra}]"'


def is_about_to_be_installed() -> bool:
    request = os.environ.get(REQUEST_VARIABLE)
    return bool(request and Path(request).is_file())
