"""The arguments and options of the commands that read gold notes."""

from functools import wraps
from pathlib import Path
from typing import Any

import click

from es_psych_concepts.pipelines import open_pipeline, vocabulary_of
from es_psych_concepts.workflows.spec import PipelineSpec

from ._options import Command, pipeline_option, vocabulary_option

EXISTING = click.Path(exists=True, path_type=Path)

out_folder_option = click.option(
    "--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A folder for the results."
)
seed_option = click.option("--seed", default=0, type=click.IntRange(0, 2**32 - 1), help="For the random draws.")


def concept_options(command: Command) -> Command:
    """Pass `vocabulary` to a command that needs a pipeline's concepts, and does not run it."""

    @pipeline_option("Whose concepts the labels are.")
    @vocabulary_option("Your own words, if they add concepts.")
    @wraps(command)
    def wrapper(*args: Any, pipeline: str, vocabulary: str | None, **options: Any) -> Any:
        nlp = PipelineSpec(pipeline, vocabulary).open() if vocabulary else open_pipeline(pipeline)
        return command(*args, vocabulary=vocabulary_of(nlp), **options)

    return wrapper


def scoring_options(command: Command) -> Command:
    """Pass the command the keyword arguments of `evaluation.scoring.score`."""
    failures = click.option(
        "--failed-as-negative", is_flag=True, help="Score a failed note as one with no concept, as the studies do."
    )
    resamples = click.option(
        "--resamples", default=1000, type=click.IntRange(0, 10_000), help="For the intervals; 0 gives none."
    )
    return failures(resamples(seed_option(command)))
