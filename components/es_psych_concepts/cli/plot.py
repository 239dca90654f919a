from pathlib import Path

import click

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.studies.als.course import read_course
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subcommand
from ._options import claim_file, find_concept, overwrite_option, vocabulary_option

_SUFFIXES = (".png", ".svg", ".pdf")


@click.command(cls=Subcommand)
@click.argument("results", type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A .png, .svg or .pdf.")
@click.option("--patient", metavar="ID", help="Needed if there are several.")
@click.option("--concept", "typed", multiple=True, default=("alsfrs_r_total", "fvc_percent"), help="One for a panel.")
@vocabulary_option("Your own words, if `extract` used them.")
@overwrite_option
def command(
    results: Path, out: Path, patient: str | None, typed: tuple[str, ...], vocabulary: str | None, overwrite: bool
) -> None:
    """Plot a patient's ALSFRS-R and FVC, or other values, over time.

    RESULTS is the folder that `extract --pipeline als` wrote, or its mentions.csv.
    """
    from es_psych_concepts.studies.als.plot import plot_course

    if out.suffix.lower() not in _SUFFIXES:
        raise UserError(f"{out} must end in one of {', '.join(_SUFFIXES)}.")
    words = PipelineSpec("als", vocabulary).words()
    concepts = [find_concept(each, words) for each in typed]
    if without := [concept for concept in concepts if words.concepts[concept].unit in ("", "date")]:
        raise UserError(f"The concept {without[0]} has no number to plot.")
    course = read_course(results, patient, concepts)
    for reason, count in course.left_out.items():
        click.echo(f"Left out, as {reason}: {count}")
    if not any(course.values.values()):
        raise UserError(f"This patient has no dated value of {' or '.join(concepts)}.")
    claim_file(out, overwrite)
    plot_course(course, words, out)
    click.echo(f"Open {out}")
