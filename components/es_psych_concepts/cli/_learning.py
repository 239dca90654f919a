"""The options of the commands that make training data and train on it."""

from functools import wraps
from typing import Any

from es_psych_concepts.workflows.spec import PipelineSpec

from ._options import Command, pipeline_option, vocabulary_option


def base_options(command: Command) -> Command:
    """Pass the command `base`: the PipelineSpec of the rules that it builds on."""

    @pipeline_option("Whose rules and concepts.")
    @vocabulary_option()
    @wraps(command)
    def wrapper(*args: Any, pipeline: str, vocabulary: str | None, **options: Any) -> Any:
        return command(*args, base=PipelineSpec(pipeline, vocabulary), **options)

    return wrapper
