"""The options that point a pipeline's `llm` component at a model."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click


def llm_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Pass the command `llm_config`: config overrides for `open_pipeline`, empty when no option is given."""

    @click.option("--llm-url", metavar="URL", help="An OpenAI-compatible server, such as http://localhost:11434.")
    @click.option("--llm-model", metavar="NAME", help="The model's name on that server.")
    @wraps(command)
    def wrapper(*args: Any, llm_url: str | None, llm_model: str | None, **options: Any) -> Any:
        given = {"components.llm.model.url": llm_url, "components.llm.model.name": llm_model}
        return command(*args, llm_config={key: value for key, value in given.items() if value}, **options)

    return wrapper
