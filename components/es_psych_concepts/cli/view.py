from pathlib import Path

import click
from tqdm import tqdm

from es_psych_concepts.io.readers import NoteReader, Source
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subcommand
from ._options import (
    SOME_FAILED,
    claim_file,
    find_concept,
    input_options,
    language_option,
    overwrite_option,
    pipeline_options,
)


@click.command(cls=Subcommand)
@input_options
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The page to write (.html)."
)
@pipeline_options
@click.option("--concept", "concepts", multiple=True, metavar="ID", help="Only notes that mention it. Repeatable.")
@click.option("--patient", "patients", multiple=True, metavar="ID", help="Only this patient's notes. Repeatable.")
@click.option("--note", "note_ids", multiple=True, metavar="ID", help="Only this note. Repeatable.")
@click.option("--limit", type=click.IntRange(1), default=500, metavar="N", help="The most notes to show.")
@language_option
@overwrite_option
def command(
    source: Source,
    out: Path,
    pipeline: PipelineSpec,
    concepts: tuple[str, ...],
    patients: tuple[str, ...],
    note_ids: tuple[str, ...],
    limit: int,
    language: str | None,
    overwrite: bool,
) -> None:
    """Write a page of notes with their mentions highlighted. It opens in any browser, offline."""
    from es_psych_concepts.io.writers import whole_file
    from es_psych_concepts.workflows.view.page import view_page
    from es_psych_concepts.workflows.view.selection import Selection, chosen_notes

    claim_file(out, overwrite, *source.paths, pipeline.vocabulary)
    nlp = pipeline.open_checked(lambda words: click.echo(words, err=True))
    vocabulary = vocabulary_of(nlp)
    wanted = list(dict.fromkeys(find_concept(concept, vocabulary) for concept in concepts))
    reader = NoteReader(source)
    notes = chosen_notes(tqdm(reader, unit="note", disable=None, delay=2), patients, note_ids)
    selection = Selection(nlp, notes, wanted, limit)
    with whole_file(out) as partial:
        partial.write_text(view_page(selection, language or vocabulary.language), encoding="utf-8", newline="")
    for notice in reader.notices:
        click.echo(notice, err=True)
    click.echo(f"Wrote {len(selection.shown):,} notes to {out}")
    if left_out := selection.left_out:
        affirmed = f", and {left_out['affirmed']:,} of those affirm a concept that you chose" if wanted else ""
        click.echo(f"{left_out.total():,} more did not fit{affirmed}. Raise --limit, or choose fewer.", err=True)
    if selection.failed_count:
        click.echo(f"{selection.failed_count:,} of the notes failed; the page says why.", err=True)
        raise SystemExit(SOME_FAILED)
