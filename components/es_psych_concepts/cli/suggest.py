from collections.abc import Iterator
from pathlib import Path

import click
from spacy.tokens import Doc

from es_psych_concepts.io.readers import NoteReader, Source, to_doc
from es_psych_concepts.io.writers import write_table
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subcommand
from ._options import SOME_FAILED, claim_file, input_options, overwrite_option, pipeline_option, vocabulary_option


@click.command(cls=Subcommand)
@input_options
@click.option("--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="A .xlsx or .csv file.")
@pipeline_option("A hybrid pipeline.", default="training/hybrid")
@vocabulary_option("Your own words so far, which are then not suggested again.")
@click.option("--min-score", default=0.5, type=click.FloatRange(0, 1), help="Leave out weaker guesses.")
@click.option("--top", default=500, type=click.IntRange(min=1), help="The most rows to write.")
@overwrite_option
def command(
    source: Source, out: Path, pipeline: str, vocabulary: str | None, min_score: float, top: int, overwrite: bool
) -> None:
    """Rank the wordings in INPUT that a trained model finds and the rules miss, as rows for your vocabulary."""
    from tqdm import tqdm

    from es_psych_concepts.workflows.training.suggestions import Suggestion, gate_of, suggest

    if out.suffix.lower() not in (".xlsx", ".csv"):
        raise click.UsageError("--out must end in .xlsx or .csv.")
    claim_file(out, overwrite, *source.paths, vocabulary)
    nlp = PipelineSpec(pipeline, vocabulary).open()
    gate = gate_of(nlp)
    reader = NoteReader(source)
    failed = 0

    def docs() -> Iterator[tuple[str, Doc]]:
        nonlocal failed
        for note in tqdm(reader, unit="note", disable=None, delay=2):
            if note.failure or len(note.text) > nlp.max_length:
                failed += 1
            elif not note.skipped:
                yield note.id, nlp(to_doc(nlp, note))

    rows = suggest(gate, docs(), min_score)[:top]
    write_table(out, Suggestion.__annotations__, rows)
    for notice in reader.notices:
        click.echo(notice, err=True)
    click.echo(f"{len(rows)} rows in {out}. They quote your notes. Delete the wrong ones, and pass it as --vocabulary.")
    if failed:
        click.echo(f"{failed:,} notes could not be read; `extract` lists them with the cause.", err=True)
        raise SystemExit(SOME_FAILED)
