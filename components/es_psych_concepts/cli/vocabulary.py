from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import click

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers import NoteReader, Source
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subgroup
from ._options import (
    SOME_FAILED,
    claim_file,
    input_options,
    overwrite_option,
    pipeline_option,
    pipeline_options,
    vocabulary_option,
)

_FILE = click.Path(dir_okay=False, path_type=Path)
_BATCH = 64
_COUNTS = ("added", "removed", "status", "notes gained", "notes lost")


@click.group(cls=Subgroup)
def command() -> None:
    """Edit the phrases, cues and concepts in a spreadsheet."""


@command.command()
@click.option("--out", required=True, type=_FILE, help="The workbook to write (.xlsx).")
@pipeline_option()
@vocabulary_option("Include this spreadsheet's words.", type=click.Path(exists=True, dir_okay=False))
@overwrite_option
def export(out: Path, pipeline: str, vocabulary: str | None, overwrite: bool) -> None:
    """Write a pipeline's vocabulary as a workbook to edit."""
    from es_psych_concepts.io.spreadsheets.export import write_spreadsheet

    claim_file(out, overwrite, vocabulary)
    words = PipelineSpec(pipeline, vocabulary).words()
    write_spreadsheet(words, out)
    click.echo(
        f"Wrote {len(words.concepts)} concepts, {len(words.phrases):,} phrases and {len(words.cues)} cues to {out}"
    )


@command.command()
@click.argument("file", type=click.Path(exists=True))
@pipeline_option()
def check(file: str, pipeline: str) -> None:
    """List a spreadsheet's mistakes by row, or else the rules that it adds and takes away."""
    from es_psych_concepts.io.spreadsheets.sheets import SHEETS

    before, after = PipelineSpec(pipeline).words(), PipelineSpec(pipeline, file).words()
    for sheet in SHEETS:
        old, new = (dict.fromkeys(map(tuple, sheet.rows(words))) for words in (before, after))
        for sign, rows, others in (("-", old, new), ("+", new, old)):
            for row in (row for row in rows if row not in others):
                click.echo(f"{sign} {sheet.title}: {', '.join(filter(None, row[:3]))}")
    click.echo("No mistakes.")


@command.command()
@input_options
@click.option("--out", required=True, type=_FILE, help="The table of changes (.csv, .xlsx or .parquet).")
@pipeline_options
@click.option("--against", metavar="PATH", help="An earlier spreadsheet to compare with, not the built-in words.")
@click.option("--limit", type=click.IntRange(1), metavar="N", help="Read only the first N rows.")
@overwrite_option
def diff(
    source: Source, out: Path, pipeline: PipelineSpec, against: str | None, limit: int | None, overwrite: bool
) -> None:
    """Show what --vocabulary changes on your notes."""
    from tqdm import tqdm

    from es_psych_concepts.io.writers import write_table
    from es_psych_concepts.workflows.changes import CHANGE, Changes
    from es_psych_concepts.workflows.extract.extractor import Extractor

    if not pipeline.vocabulary:
        raise UserError("Name the changed spreadsheet with --vocabulary.")
    claim_file(out, overwrite, source.path, pipeline.vocabulary, against)
    after, before = Extractor(pipeline), Extractor(replace(pipeline, vocabulary=against))
    reader, changes, failed = NoteReader(source), Changes(before.layout, after.layout), []
    total = min(len(reader), limit or len(reader))

    def rows() -> Iterator[list[Any]]:
        notes = iter(tqdm(islice(reader, limit), total=total, unit=" notes", disable=None))
        while batch := list(islice(notes, _BATCH)):
            for old, new in zip(before.results(batch), after.results(batch), strict=True):
                if "failed" in (old.outcome, new.outcome):
                    failed.append(f"Not compared: {new.place}: {new.reason or old.reason}.")
                else:
                    yield from changes.rows(old, new)

    for notice in reader.notices:
        click.echo(notice, err=True)
    write_table(out, CHANGE, rows())
    width = max(map(len, ["concept", *changes.counts]))
    click.echo("  ".join(["concept".ljust(width), *_COUNTS]) if changes.counts else "Nothing changes.")
    for concept, counts in sorted(changes.counts.items()):
        click.echo("  ".join([concept.ljust(width), *(f"{counts[name]:>{len(name)},}" for name in _COUNTS)]))
    click.echo(f"Compared {total - len(failed):,} notes. Each changed mention is in {out}")
    if failed:
        click.echo("\n".join(failed), err=True)
        raise SystemExit(SOME_FAILED)
