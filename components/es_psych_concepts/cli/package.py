from pathlib import Path

import click

from ._command import Subcommand
from ._options import claim_file, overwrite_option
from ._scoring import out_folder_option


@click.command(cls=Subcommand)
@click.argument("folder", metavar="PIPELINE", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--name", required=True, help="Your own name for it: san_juan makes the package es_san_juan.")
@click.option("--version", default="1.0.0", help="The package's version.")
@out_folder_option
@click.option("--allow-real-notes", is_flag=True, help="Package it although it may hold words of patients' notes.")
@overwrite_option
def command(folder: Path, name: str, version: str, out: Path, allow_real_notes: bool, overwrite: bool) -> None:
    """Make a wheel of a trained PIPELINE, for `pip install` and `spacy.load`."""
    from es_psych_concepts.workflows.training.packaging import build_wheel, refuse_real_notes, wheel_name

    wheel = out / wheel_name(folder, name, version)
    if out.resolve().is_relative_to(folder.resolve()):
        raise click.UsageError("--out must lie outside the pipeline's folder.")
    if not allow_real_notes:
        refuse_real_notes(folder)
    claim_file(wheel, overwrite)
    build_wheel(folder, wheel)
    click.echo(f"Saved {wheel}. Once installed, it loads as {wheel.name.partition('-')[0]}.")
