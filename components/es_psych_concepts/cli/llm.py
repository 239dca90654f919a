from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

import click

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.extras import install_command
from es_psych_concepts.gold import read_gold
from es_psych_concepts.io.readers import NoteReader, Source
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.workflows.llm.registry import TASKS
from es_psych_concepts.workflows.llm.settings import LlmSettings
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import LlmOption, Subgroup
from ._llm import llm_options_except, model_options
from ._options import SOME_FAILED, claim_file, input_options, overwrite_option, pipeline_option, vocabulary_option
from ._printing import echo_table
from ._scoring import EXISTING, out_folder_option

_SHOWN_COSTS = (
    *("model", "task", "failed_notes", "affirmed_f1", "mentioned_f1"),
    *("requests_per_100", "seconds_per_100", "watt_hours_per_100", "hours_per_million", "cost_per_million"),
)
_SHOWN_METHODS = ("method", "positive", "no_verdict", "precision", "recall", "f1", "words_to_review", "words_in_notes")


@click.group(cls=Subgroup)
def command() -> None:
    """Compare language models, tasks and prompts."""


@command.command()
@click.argument("gold", type=EXISTING)
@out_folder_option
@click.option(
    "--llm-model", "models", cls=LlmOption, multiple=True, required=True, metavar="NAME", help="Or hf:NAME. Repeatable."
)
@click.option(
    "--llm-task",
    "tasks",
    cls=LlmOption,
    multiple=True,
    default=["joint"],
    type=click.Choice(list(TASKS)),
    help="Repeatable.",
)
@click.option("--price-per-hour", type=click.FloatRange(min=0), help="What the machine costs, in any currency.")
@click.option("--notes", "limit", type=click.IntRange(min=1), metavar="N", help="Use only the first N notes.")
@click.option("--failed-as-negative", is_flag=True, help="Score a failed note as one with no concept.")
@pipeline_option(default="llm")
@vocabulary_option()
@llm_options_except("model", "task", "cache", "only")
@overwrite_option
def compare(
    gold: Path,
    out: Path,
    models: tuple[str, ...],
    tasks: tuple[str, ...],
    limit: int | None,
    pipeline: str,
    vocabulary: str | None,
    llm_config: dict[str, Any],
    overwrite: bool,
    **measuring: Any,
) -> None:
    """Measure accuracy, requests, tokens, time, energy and cost for each model and task on the notes of GOLD."""
    from es_psych_concepts.io.writers import write_table
    from es_psych_concepts.studies.psychiatry.cost import measure

    claim_file(table := out / "comparison.csv", overwrite, gold)
    runs = []
    for model, task in product(models, tasks):
        settings = LlmSettings(**llm_config, model=model, task=task, cache="off", only=True).without_unused()
        runs.append((model, task, PipelineSpec(pipeline, vocabulary, vars(settings)).open()))
    notes = read_gold(gold, vocabulary_of(runs[0][2]))[:limit]
    if not (energy := find_spec("codecarbon") is not None):
        click.echo(f"Energy is not measured. For that, run: {install_command('energy')}", err=True)
    rows = []
    for model, task, nlp in runs:
        rows.append({"model": model, "task": task} | measure(nlp, notes, energy=energy, **measuring))
        write_table(table, list(rows[0]), rows)
    echo_table(rows, _SHOWN_COSTS)
    click.echo(f"All figures are in {table}.")
    for row in (failed := [row for row in rows if row["failed_notes"]]):
        click.echo(f"{row['model']}, {row['task']} failed most often with: {row['commonest_failure']}.", err=True)
    if failed:
        raise SystemExit(SOME_FAILED)


@command.command()
@input_options
@out_folder_option
@click.option("--labels", type=EXISTING, help="A table of note ids and a column intellectual_disability of 1 or 0.")
@click.option("--decisions", type=EXISTING, help="What `review import` made of the reviewed passages.")
@click.option(
    "--reviewed",
    "reviewed_method",
    default="rules",
    type=click.Choice(["rules", "extract_basic", "extract_definitions", "extract_examples"]),
    help="Whose passages the decisions are about.",
)
@model_options
@overwrite_option
def disability(
    source: Source,
    out: Path,
    labels: Path | None,
    decisions: Path | None,
    reviewed_method: str,
    llm_config: dict[str, Any],
    overwrite: bool,
) -> None:
    """Classify English notes for intellectual disability by keywords, by rules and, given a model, by each prompt."""
    from es_psych_concepts.io.writers import write_table
    from es_psych_concepts.studies.disability.methods import CONCEPT, RULES, classify, phenotype_rows, reviewed, summary
    from es_psych_concepts.studies.genetics.phenotypes import read_phenotypes

    for name in ("methods.csv", "phenotypes.csv"):
        claim_file(out / name, overwrite, source.path, labels)
    if decisions and reviewed_method != RULES and not llm_config:
        raise UserError(f"--reviewed {reviewed_method} needs the --llm-model that extracted the passages.")
    notes = list(NoteReader(source))
    given = read_phenotypes(labels, [CONCEPT], by="note_id")[CONCEPT] if labels else {}
    known = {note.id: label for note in notes if (label := given.get(note.id)) is not None}
    if labels and not known:
        raise UserError(f"No id of {labels} is a note's id.")
    decided = read_gold(decisions) if decisions else []

    methods = {method.name: method for method in classify(notes, LlmSettings(**llm_config))}
    if decided:
        methods["reviewed"] = reviewed(methods[reviewed_method], decided)
    rows = [summary(method, notes, known) for method in methods.values()]
    write_table(out / "methods.csv", list({name: None for row in rows for name in row}), rows)
    phenotypes = list(phenotype_rows(notes, list(methods.values()), known))
    write_table(out / "phenotypes.csv", list(phenotypes[0]), phenotypes)
    echo_table(rows, _SHOWN_METHODS)
    click.echo(f"Wrote methods.csv and phenotypes.csv to {out}.")
    reasons = {reason for method in methods.values() for reason in method.failures}
    for reason in sorted(reasons):
        click.echo(f"Some notes have no verdict: {reason}.", err=True)
    if reasons:
        raise SystemExit(SOME_FAILED)
