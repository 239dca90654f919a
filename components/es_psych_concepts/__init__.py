"""Psychiatric concepts and their status in Spanish clinical notes."""

from typing import TYPE_CHECKING, Any

from .about import __version__

if TYPE_CHECKING:
    from .pipelines import build, load, make_tokenizer

__all__ = ["__version__", "build", "load", "make_tokenizer"]


def __getattr__(name: str) -> Any:
    """spaCy takes a second to import, which `psych-concepts --version` has no need to wait for."""
    if name not in __all__:
        raise AttributeError(name)
    from . import pipelines

    return getattr(pipelines, name)
