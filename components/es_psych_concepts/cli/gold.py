from pathlib import Path

import click

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.gold import read_gold, write_gold
from es_psych_concepts.vocabulary import Vocabulary

from ._command import Subgroup
from ._options import claim_file, overwrite_option
from ._scoring import EXISTING, concept_options, out_folder_option, seed_option

_SUFFIXES = (".jsonl", ".spacy")


@click.group(cls=Subgroup)
def command() -> None:
    """Convert and split files of labelled notes."""


@command.command()
@click.argument("gold", type=EXISTING)
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A .jsonl or .spacy file.")
@overwrite_option
@concept_options
def convert(gold: Path, out: Path, overwrite: bool, vocabulary: Vocabulary) -> None:
    """Check GOLD, and write it as JSONL or as a DocBin."""
    if out.suffix.lower() not in _SUFFIXES:
        raise UserError(f"{out} must end in {' or '.join(_SUFFIXES)}.")
    claim_file(out, overwrite, gold)
    notes = read_gold(gold, vocabulary)
    write_gold(notes, out, vocabulary)
    click.echo(f"{len(notes)} notes in {out}")


@command.command()
@click.argument("gold", type=EXISTING)
@out_folder_option
@click.option(
    "--dev-share", default=0.1, type=click.FloatRange(0, 0.5, min_open=True), help="Dev's share of train and dev."
)
@seed_option
@overwrite_option
@concept_options
def split(gold: Path, out: Path, dev_share: float, seed: int, overwrite: bool, vocabulary: Vocabulary) -> None:
    """Split GOLD by patient into train, dev and test, each as JSONL and as a DocBin.

    Test gets 20% to 50% of the notes of each concept.
    """
    from es_psych_concepts.gold.split import split_gold

    result = split_gold(read_gold(gold, vocabulary), vocabulary, dev_share, seed)
    files = {out / f"{name}{suffix}": notes for name, notes in result.parts.items() for suffix in _SUFFIXES}
    for path in files:
        claim_file(path, overwrite, gold)
    for path, notes in files.items():
        write_gold(notes, path, vocabulary)
        click.echo(f"{len(notes)} notes in {path}")
    if result.too_rare:
        click.echo(f"Found in one patient only, so on one side only: {', '.join(result.too_rare)}.")
    if result.unmet:
        click.echo(f"No split by patient was found that gives these their shares: {', '.join(result.unmet)}.")
