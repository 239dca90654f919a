from pathlib import Path

import click

from ..gold import read_gold, write_gold
from ..pipelines import DEFAULT_PIPELINE, open_pipeline, vocabulary_of


@click.group()
def command() -> None:
    """Convert and split files of labelled notes."""


@command.command()
@click.argument("gold", type=click.Path(exists=True, path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A folder for the parts.")
@click.option("--pipeline", default=DEFAULT_PIPELINE)
@click.option(
    "--dev-share", default=0.1, type=click.FloatRange(0, 0.5, min_open=True), help="Dev's share of train and dev."
)
@click.option("--seed", default=0, type=click.IntRange(0, 2**32 - 1))
def split(gold: Path, out: Path, pipeline: str, dev_share: float, seed: int) -> None:
    """Split GOLD by patient into train, dev and test, each as JSONL and as a DocBin.

    Test gets 20% to 50% of the notes of each concept.
    """
    from ..gold.split import split_gold

    vocabulary = vocabulary_of(open_pipeline(pipeline))
    result = split_gold(read_gold(gold, vocabulary), vocabulary, dev_share, seed)
    for name, notes in result.parts.items():
        for suffix in (".jsonl", ".spacy"):
            write_gold(notes, out / f"{name}{suffix}", vocabulary)
        click.echo(f"{name}: {len(notes)} notes in {out / name}.jsonl and .spacy")
    if result.too_rare:
        click.echo(f"Found in one patient only, so on one side only: {', '.join(result.too_rare)}.")
    if result.unmet:
        click.echo(f"No split by patient was found that gives these their shares: {', '.join(result.unmet)}.")
