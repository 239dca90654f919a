"""The Jinja environment of every page, whether it is written to a file or served."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from es_psych_concepts.about import __version__
from es_psych_concepts.core.mention import STATUSES
from es_psych_concepts.core.texts import Texts

from .highlight import segments

if TYPE_CHECKING:
    from jinja2 import Environment

# pages.css and pages.js. A server gives this folder an address, and passes that to its pages as `static_url`.
STATIC = Path(__file__).parent / "static"
_TEMPLATES = Path(__file__).parent / "templates"


@cache
def environment(folder: Path, language: str) -> "Environment":
    """For a folder of templates, which may extend "base.html", import "highlight.html" and call `t("table.key")`."""
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    made = Environment(
        loader=FileSystemLoader([folder, _TEMPLATES, STATIC]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    made.globals.update(version=__version__, segments=segments, statuses=STATUSES, t=Texts(language), static_url=None)
    made.filters["upper_first"] = lambda text: text[:1].upper() + text[1:]
    return made


def render(template: Path, language: str = "en", /, **values: Any) -> str:
    return environment(template.parent, language).get_template(template.name).render(values)
