from datetime import date

import click

from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subcommand
from ._options import find_concept, pipeline_options
from ._tables import typed_day


@click.command(cls=Subcommand)
@click.argument("text", nargs=-1, required=True)
@click.option("--concept", metavar="ID", help="The concept that you expected, to see its closest phrases.")
@click.option("--date", "day", metavar="DATE", callback=typed_day, help="The note's date, to which 'ayer' refers.")
@pipeline_options
def command(text: tuple[str, ...], concept: str | None, day: date | None, pipeline: PipelineSpec) -> None:
    """Say why a sentence was or was not matched, and what set its status."""
    from es_psych_concepts.workflows.explain import explain

    nlp = pipeline.open()
    typed = " ".join(text).encode(errors="replace").decode()
    click.echo("\n".join(explain(nlp, typed, concept and find_concept(concept, vocabulary_of(nlp)), day)))
