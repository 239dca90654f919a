"""The options of the commands that make training data and train on it."""

from functools import wraps
from typing import Any

import click

from es_psych_concepts.pipelines import DEFAULT_PIPELINE
from es_psych_concepts.workflows.spec import PipelineSpec

from ._options import Command


def base_options(command: Command) -> Command:
    """Pass the command `base`: the PipelineSpec of the rules that it builds on."""

    @click.option("--pipeline", default=DEFAULT_PIPELINE, metavar="NAME_OR_PATH", help="Whose rules and concepts.")
    @click.option("--vocabulary", metavar="PATH", help="Your own words: a spreadsheet or a vocabulary's folder.")
    @wraps(command)
    def wrapper(*args: Any, pipeline: str, vocabulary: str | None, **options: Any) -> Any:
        return command(*args, base=PipelineSpec(pipeline, vocabulary), **options)

    return wrapper
