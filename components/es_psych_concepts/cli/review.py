from functools import partial
from importlib import import_module
from itertools import islice
from pathlib import Path

import click

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.gold import GoldNote, read_gold, write_gold
from es_psych_concepts.io.readers import NoteReader, Source, read_notes
from es_psych_concepts.io.writers import write_table
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.workflows.review.passages import reading_saved
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subgroup
from ._folder import results_folder
from ._options import (
    SOME_FAILED,
    claim_file,
    find_concept,
    input_options,
    language_option,
    overwrite_option,
    pipeline_options,
)
from ._scoring import EXISTING, concept_options, out_folder_option, seed_option

_WRITERS = {"label-studio": "label_studio", "prodigy": "prodigy", "xlsx": "workbook"}
_NEW_FILE = click.Path(dir_okay=False, path_type=Path)
_MAX_NAMED = 20
_warn = partial(click.echo, err=True)


@click.group(cls=Subgroup)
def command() -> None:
    """Send notes to a reviewer, and turn the corrections into gold files."""


@command.command()
@input_options
@click.option("--format", "kind", required=True, type=click.Choice(list(_WRITERS), case_sensitive=False))
@click.option("--out", required=True, type=_NEW_FILE, help="The file of tasks.")
@click.option("--sample", type=click.IntRange(min=1), metavar="N", help="Take N notes at random, not all.")
@click.option("--stratify", is_flag=True, help="Give the sample more notes with rare concepts, and weights to match.")
@click.option("--concept", "concepts", multiple=True, metavar="ID", help="Ask about this concept only. Repeatable.")
@click.option("--passages", is_flag=True, help="Send only the passages around mentions, for a yes or no by concept.")
@seed_option
@language_option
@overwrite_option
@pipeline_options
def export(
    source: Source,
    kind: str,
    out: Path,
    sample: int | None,
    stratify: bool,
    concepts: tuple[str, ...],
    passages: bool,
    seed: int,
    language: str | None,
    overwrite: bool,
    pipeline: PipelineSpec,
) -> None:
    """Write the notes of INPUT as tasks that show what the pipeline found. The exit status is 3 if a note failed."""
    from es_psych_concepts.workflows.review.exporting import Exporter, Selection

    if stratify and not sample:
        raise UserError("--stratify needs the size of the sample, as in --sample 200.")
    if (kind == "xlsx") != (out.suffix.lower() == ".xlsx"):
        raise UserError("--out must end in .xlsx for --format xlsx, and only then.")
    if language and kind != "xlsx":
        raise UserError("--language is for --format xlsx only.")
    writer = import_module(f"es_psych_concepts.workflows.review.{_WRITERS[kind]}")
    for path in [out] if kind == "xlsx" else [out, out.with_suffix(writer.COMPANION)]:
        claim_file(path, overwrite, *source.paths, pipeline.vocabulary)
    reader = NoteReader(source)
    for notice in reader.notices:
        _warn(notice)
    nlp = pipeline.open_checked(_warn)
    concepts = tuple(find_concept(concept, vocabulary_of(nlp)) for concept in concepts)
    exporter = Exporter(reader, nlp, Selection(sample, stratify, seed, concepts, passages), _warn)
    tasks = exporter.tasks()
    written = writer.write(tasks, exporter.vocabulary, out, **({"language": language} if language else {}))
    click.echo(f"{len(tasks):,} of {len(reader):,} notes to review, in {' and '.join(map(str, written))}")
    _echo_reading(tasks, exporter.counts["no mention"])
    if exporter.counts["failed"]:
        _warn(f"{exporter.counts['failed']:,} of the notes failed.")
        raise SystemExit(SOME_FAILED)


@command.command("import")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=EXISTING)
@click.option("--out", required=True, type=_NEW_FILE, help="The gold JSONL file. A DocBin is written beside it.")
@click.option("--reviewer", help="Take only this reviewer's work: an id in the export, or a workbook's name.")
@overwrite_option
@concept_options
def import_(files: tuple[Path, ...], out: Path, reviewer: str | None, overwrite: bool, vocabulary: Vocabulary) -> None:
    """Turn corrected tasks into gold notes. Skipped and unreviewed notes are left out."""
    from es_psych_concepts.workflows.review.importing import import_reviews

    notes, left_out, revised = import_reviews(files, vocabulary, reviewer)
    _warn_of(left_out["unfinished"], "Corrected, but not submitted or marked in the yellow cell, so left out")
    _warn_of(revised, "Answered in two ways under one reviewer's name, so the last answer counts")
    unreviewed = len(left_out["unreviewed"]) + len(left_out["unfinished"])
    summary = f"Left out: {len(left_out['skipped']):,} skipped, {unreviewed:,} unreviewed."
    if not notes:
        raise UserError(f"No note has been reviewed: submitted, accepted, or marked in its yellow cell. {summary}")
    outputs = [out.with_suffix(".jsonl") if out.suffix.lower() == ".spacy" else out, out.with_suffix(".spacy")]
    for path in outputs:
        claim_file(path, overwrite, *files)
    for path in outputs:
        write_gold(notes, path, vocabulary)
    click.echo(f"{len(notes):,} reviewed notes in {outputs[0]} and {outputs[1]}. {summary}")
    _echo_reading(notes)


@command.command()
@click.argument("first", type=EXISTING)
@click.argument("second", type=EXISTING)
@out_folder_option
@language_option
@overwrite_option
@concept_options
def agree(first: Path, second: Path, out: Path, language: str | None, overwrite: bool, vocabulary: Vocabulary) -> None:
    """Measure Cohen's kappa between two reviewers' gold files, and list their disagreements."""
    from es_psych_concepts.evaluation import agreement
    from es_psych_concepts.evaluation.estimates import Estimate
    from es_psych_concepts.evaluation.reports import AGREEMENT_FILES, write_agreement

    result = agreement.agree(read_gold(first, vocabulary), read_gold(second, vocabulary), vocabulary)
    names = ("first", "second") if first.stem == second.stem else (first.stem, second.stem)
    with results_folder(out, AGREEMENT_FILES, overwrite, first, second, renew=True):
        disagreements = write_agreement(result, names, out, language or vocabulary.language)
    for task, kappa in result.overall.items():
        click.echo(f"Cohen's kappa, {task}: {Estimate(kappa.value, kappa.low, kappa.high)}".replace("–", " to "))
    click.echo(f"{disagreements:,} disagreements in {len(result.first):,} shared notes. Open {out / 'agreement.html'}")


@command.command()
@click.argument("gold", type=EXISTING)
@partial(input_options, required=False)
@click.option("--out", required=True, type=_NEW_FILE, help="A .xlsx or .csv file.")
@overwrite_option
@pipeline_options
def suggest(gold: Path, source: Source | None, out: Path, overwrite: bool, pipeline: PipelineSpec) -> None:
    """Suggest phrases to add or switch off, as rows for a --vocabulary file, from the pipeline's errors on GOLD.

    Each row is tried on the notes of INPUT, and what it would change there is shown beside it.
    """
    from es_psych_concepts.workflows.review import suggestions, trials

    claim_file(out, overwrite, gold, pipeline.vocabulary, *(source.paths if source else ()))
    nlp = pipeline.open()
    notes = read_gold(gold, vocabulary_of(nlp))
    if not any(note.has_spans for note in notes):
        raise UserError(f"{gold} has note-level labels only. Suggestions need the words of each mention.")
    rows = suggestions.suggest(nlp, notes)
    if source:
        labelled = {note.text for note in notes if note.has_spans}
        unlabelled = (note for note in read_notes(source) if note.text not in labelled)
        rows, count = trials.tried(nlp, rows, islice(unlabelled, trials.MAX_NOTES))
        click.echo(f"The rows were tried on {count:,} other notes. Read their examples, which hold note text.")
    else:
        _warn("The rows were tried only on the gold notes. To see what they do to the others, name your export too.")
    write_table(out, suggestions.Suggestion._fields, rows)
    click.echo(f"{len(rows):,} rows in {out}. Delete those that you disagree with, then use it as --vocabulary.")


def _warn_of(note_ids: list[str], what: str) -> None:
    if note_ids:
        more = f" and {len(note_ids) - _MAX_NAMED:,} more" if len(note_ids) > _MAX_NAMED else ""
        _warn(f"{what}: note {', '.join(note_ids[:_MAX_NAMED])}{more}.")


def _echo_reading(notes: list[GoldNote], not_sent: int = 0) -> None:
    read, whole = reading_saved(notes)
    if whole:
        click.echo(f"The passages have {read:,} words of the {whole:,} in their notes ({read / whole:.0%}).")
    if not_sent:
        click.echo(f"{not_sent:,} notes have no mention, and were not sent.")
