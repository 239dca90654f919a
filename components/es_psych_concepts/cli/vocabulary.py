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
@click.option("--out", required=True, type=_FILE, help="A workbook (.xlsx), or the cues for medspaCy (.json).")
@pipeline_option()
@vocabulary_option("Use this spreadsheet's or folder's words.", type=click.Path(exists=True))
@overwrite_option
def export(out: Path, pipeline: str, vocabulary: str | None, overwrite: bool) -> None:
    """Write a pipeline's vocabulary as a workbook to edit, or its cues as medspaCy's JSON."""
    from es_psych_concepts.io.spreadsheets.export import write_spreadsheet
    from es_psych_concepts.io.writers import whole_file
    from es_psych_concepts.matching.medspacy_export import cues_as_json

    if out.suffix.lower() not in (".xlsx", ".json"):
        raise UserError(f"{out} must end in .xlsx or .json.")
    claim_file(out, overwrite, vocabulary)
    words = PipelineSpec(pipeline, vocabulary).words()
    if out.suffix.lower() == ".json":
        with whole_file(out) as partial_path:
            partial_path.write_text(cues_as_json(words), encoding="ascii")
        click.echo(f"Wrote {len(words.cues)} cues to {out}")
        return
    write_spreadsheet(words, out)
    click.echo(
        f"Wrote {len(words.concepts)} concepts, {len(words.phrases):,} phrases and {len(words.cues)} cues to {out}"
    )


@command.command()
@click.argument("file", type=click.Path(exists=True), metavar="FILE_OR_FOLDER")
@pipeline_option()
def check(file: str, pipeline: str) -> None:
    """Find the mistakes in a spreadsheet or a vocabulary's folder.

    For a spreadsheet with none, list the rules that it adds and takes away. For a folder, run the examples that stand
    under its phrases and cues.
    """
    if Path(file).is_dir():
        _run_examples(Path(file), pipeline)
    else:
        _list_changed_rules(file, pipeline)
    click.echo("No mistakes.")


def _run_examples(folder: Path, pipeline: str) -> None:
    from es_psych_concepts.matching.notation import Notation
    from es_psych_concepts.pipelines import vocabulary_of
    from es_psych_concepts.vocabulary import Phrase
    from es_psych_concepts.vocabulary.folder import rule_files, rules_of
    from es_psych_concepts.workflows.examples import Examples
    from es_psych_concepts.workflows.record_examples import record_mistakes

    # A full path, since a bare name such as "als" would mean the built-in vocabulary.
    nlp = PipelineSpec(pipeline, str(folder.absolute())).open()
    rules = [each for path in rule_files(folder) for each in rules_of(path, {})]
    notation = Notation(vocabulary_of(nlp))
    for rule, line in rules:
        try:
            notation.parse(rule.text if isinstance(rule, Phrase) else rule.literal)
        except UserError as error:
            raise UserError(f"{line.place}: {error}") from None
    mistakes = [*Examples(nlp).mistakes(rules), *record_mistakes(nlp)]
    examples, without = sum(len(line.examples) for _, line in rules), sum(not line.examples for _, line in rules)
    click.echo(f"Rules: {len(rules):,}. Rules with no example: {without:,}. Examples run: {examples:,}.")
    if mistakes:
        raise UserError("\n".join([f"Examples that fail: {len(mistakes):,}.", *mistakes]))


def _list_changed_rules(file: str, pipeline: str) -> None:
    from es_psych_concepts.io.spreadsheets.sheets import SHEETS

    before, after = PipelineSpec(pipeline).words(), PipelineSpec(pipeline, file).words()
    for sheet in SHEETS:
        old, new = (dict.fromkeys(map(tuple, sheet.rows(words))) for words in (before, after))
        for sign, rows, others in (("-", old, new), ("+", new, old)):
            for row in (row for row in rows if row not in others):
                click.echo(f"{sign} {sheet.title}: {', '.join(filter(None, row[:3]))}")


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
    claim_file(out, overwrite, *source.paths, pipeline.vocabulary, against)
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
