"""Psychiatric concepts and their status in Spanish clinical notes."""

from importlib import import_module

from .about import __version__
from .pipelines import build, load

__all__ = ["__version__", "build", "load"]

# These register with spaCy, which imports them whenever it starts, so heavy libraries stay out of them.
for _module in ("factories", "text.tokenizer"):
    import_module(f"{__name__}.{_module}")
for _stage in ("diagnosis", "evaluation", "labeler", "llm", "training", "values"):
    import_module(f"{__name__}.{_stage}.registry")
