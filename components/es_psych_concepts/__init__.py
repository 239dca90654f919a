"""Psychiatric concepts and their status in Spanish clinical notes."""

from . import factories  # noqa: F401  (registers the components)
from .about import __version__
from .pipelines import build, load

__all__ = ["__version__", "build", "load"]
