"""The Jinja environment of every page."""

from pathlib import Path
from typing import Any

from es_psych_concepts.about import __version__

from .highlight import segments

_TEMPLATES = Path(__file__).parent / "templates"


def render(template: Path, **values: Any) -> str:
    """Fill a template, which may extend "base.html" and import "highlight.html"."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    environment = Environment(
        loader=FileSystemLoader([template.parent, _TEMPLATES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(version=__version__, segments=segments)
    return environment.get_template(template.name).render(values)
