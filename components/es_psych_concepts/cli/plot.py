from pathlib import Path

import click

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers.names import key
from es_psych_concepts.pipelines import DEFAULT_PIPELINE
from es_psych_concepts.workflows.plot.course import has_scales, read_course
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subcommand
from ._options import claim_file, find_concept, overwrite_option, vocabulary_option

_SUFFIXES = (".png", ".svg", ".pdf")
_ALS_VALUES = ("alsfrs_r_total", "fvc_percent")


@click.command(cls=Subcommand)
@click.argument("results", type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A .png, .svg or .pdf.")
@click.option("--patient", metavar="ID", help="Needed if there are several.")
@click.option("--concept", "typed", multiple=True, help="A scale or concept, for one panel.")
@vocabulary_option("Your own words, if `extract` used them.")
@overwrite_option
def command(
    results: Path, out: Path, patient: str | None, typed: tuple[str, ...], vocabulary: str | None, overwrite: bool
) -> None:
    """Plot a patient's scale scores over time.

    RESULTS is the folder that `extract` wrote, or its scales.csv. After `extract --pipeline als`, it is the folder or
    its mentions.csv, and the plot has the ALSFRS-R and the FVC.
    """
    from es_psych_concepts.workflows.plot.drawing import measure_panels, plot_course, scale_panels

    if out.suffix.lower() not in _SUFFIXES:
        raise UserError(f"{out} must end in one of {', '.join(_SUFFIXES)}.")
    if has_scales(results):
        panels = scale_panels(PipelineSpec(DEFAULT_PIPELINE, vocabulary).words())
        names = {panel.title: label for label, panel in panels.items()} | {label: label for label in panels}
        concepts = [_scale(each, names) for each in typed]
    else:
        words = PipelineSpec("als", vocabulary).words()
        panels, concepts = measure_panels(words), [find_concept(each, words) for each in typed or _ALS_VALUES]
        if without := [concept for concept in concepts if words.concepts[concept].unit in ("", "date")]:
            raise UserError(f"The concept {without[0]} has no number to plot.")
    course = read_course(results, patient, concepts)
    for reason, count in course.left_out.items():
        click.echo(f"Left out, as {reason}: {count}")
    if not any(course.values.values()):
        raise UserError(f"This patient has no dated value of {' or '.join(concepts) or 'any scale'}.")
    claim_file(out, overwrite)
    plot_course(course, panels, out)
    click.echo(f"Open {out}")


def _scale(typed: str, names: dict[str, str]) -> str:
    if scale := {key(name): label for name, label in names.items()}.get(key(typed)):
        return scale
    raise UserError(f"There is no scale '{typed}'. Write one of: {', '.join(dict.fromkeys(names.values()))}.")
