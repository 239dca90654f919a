"""Import the heavy libraries that only some commands need."""

from importlib import import_module
from types import ModuleType

from .errors import UserError


def require(module: str, extra: str) -> ModuleType:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        hint = f'In the project\'s folder, run: pip install ".[{extra}]"'
        raise UserError(f"This needs {error.name}, which comes with the '{extra}' extra. {hint}") from None
