from pathlib import Path

import click

from es_psych_concepts.io.readers import NoteReader, Source
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subcommand
from ._options import SOME_FAILED, claim_file, find_concept, input_options, overwrite_option, pipeline_options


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
@overwrite_option
def command(
    source: Source,
    out: Path,
    pipeline: PipelineSpec,
    concepts: tuple[str, ...],
    patients: tuple[str, ...],
    note_ids: tuple[str, ...],
    limit: int,
    overwrite: bool,
) -> None:
    """Write a page of notes with their mentions highlighted. It opens in any browser, offline."""
    from es_psych_concepts.io.writers import whole_file
    from es_psych_concepts.workflows.view import view_page

    claim_file(out, overwrite, *source.paths, pipeline.vocabulary)
    nlp = pipeline.open()
    wanted = {find_concept(concept, vocabulary_of(nlp)) for concept in concepts}
    reader = NoteReader(source)
    notes = (note for note in reader if note.id in (note_ids or [note.id]))
    notes = (note for note in notes if note.patient_id in (patients or [note.patient_id]))
    page, shown, is_cut = view_page(nlp, notes, wanted, limit)
    with whole_file(out) as partial:
        partial.write_text(page, encoding="utf-8", newline="")
    for notice in reader.notices:
        click.echo(notice, err=True)
    click.echo(f"Wrote {'the first ' if is_cut else ''}{len(shown):,} notes to {out}")
    if failed := sum(each.has_failed for each in shown):
        click.echo(f"{failed:,} of them failed; the page says why.", err=True)
        raise SystemExit(SOME_FAILED)
