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
from es_psych_concepts.workflows.llm.settings import COMPONENT, LlmSettings, task_of
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import LlmOption, Subgroup
from ._folder import results_folder
from ._llm import llm_options_except, model_options
from ._options import SOME_FAILED, input_options, overwrite_option, pipeline_option, vocabulary_option
from ._printing import echo_table
from ._scoring import EXISTING, out_folder_option


@click.group(cls=Subgroup)
def command() -> None:
    """Compare language models, tasks and prompts, or export a fine-tuned model."""


@command.command()
@click.argument("gold", type=EXISTING)
@out_folder_option
@click.option("--llm-model", "models", cls=LlmOption, multiple=True, metavar="NAME", help="Or hf:NAME. Repeatable.")
@click.option(
    "--llm-task",
    "tasks",
    cls=LlmOption,
    multiple=True,
    default=["joint"],
    type=click.Choice(list(TASKS)),
    help="Repeatable.",
)
@click.option(
    "--against",
    multiple=True,
    metavar="PIPELINE",
    help="Also measure this pipeline as it is, such as psychiatry or a fine-tuned one. Repeatable.",
)
@click.option("--price-per-hour", type=click.FloatRange(min=0), help="What the machine costs, in any currency.")
@click.option("--notes", "limit", type=click.IntRange(min=1), metavar="N", help="Use only the first N notes.")
@click.option("--failed-as-negative", is_flag=True, help="Score a failed note as one with no concept.")
@pipeline_option(default="llm")
@vocabulary_option()
@llm_options_except("model", "task", "cache", "only", "insist")
@overwrite_option
def compare(
    gold: Path,
    out: Path,
    models: tuple[str, ...],
    tasks: tuple[str, ...],
    against: tuple[str, ...],
    limit: int | None,
    pipeline: str,
    vocabulary: str | None,
    llm_config: dict[str, Any],
    overwrite: bool,
    price_per_hour: float | None,
    failed_as_negative: bool,
) -> None:
    """Measure accuracy, requests, tokens, time, energy and cost for each model and task on the notes of GOLD."""
    from es_psych_concepts.evaluation.comparison import compare as compare_methods
    from es_psych_concepts.evaluation.comparison_report import FILES, PAGE, write_comparison
    from es_psych_concepts.studies.psychiatry.cost import Measured, cost_table, measure
    from es_psych_concepts.workflows.llm.trial import report_trial

    if not models and not against:
        raise UserError("Name what to measure, with --llm-model or --against.")
    runs = []
    for model, task in product(models, tasks):
        settings = LlmSettings(**llm_config, model=model, task=task, cache="off", only=True).without_unused()
        runs.append((model, task, PipelineSpec(pipeline, vocabulary, vars(settings)).open()))
    for source in against:
        has_model = COMPONENT in PipelineSpec(source).open().pipe_names
        nlp = PipelineSpec(source, vocabulary, {"cache": "off"} if has_model else {}).open()
        runs.append((source, getattr(task_of(nlp), "kind", "") if has_model else "", nlp))
    concepts = vocabulary_of(runs[0][2])
    notes = read_gold(gold, concepts)[:limit]
    if not (energy := find_spec("codecarbon") is not None):
        click.echo(f"Energy is not measured. For that, run: {install_command('energy')}", err=True)
    measured = {}
    with results_folder(out, FILES, overwrite, gold):
        # A run may take hours, so the report is written anew after each.
        for model, task, nlp in runs:
            name = f"{model}, {task}" if task else model
            trial = report_trial(nlp, lambda words: click.echo(words, err=True), name)
            measured[name] = Measured(model, task, trial, *measure(nlp, notes, price_per_hour, energy))
            predicted = {name: each.predicted for name, each in measured.items()}
            scored = compare_methods(notes, predicted, concepts, failed_as_negative=failed_as_negative)
            write_comparison({gold.stem: scored}, "affirmed", out, study=(table := cost_table(measured, scored)))
    echo_table(table.rows, table.shown)
    click.echo(f"All figures are in {out / table.file}. Open {out / PAGE}")
    for row in (failed := [row for row in table.rows if row["failed_notes"]]):
        click.echo(f"{row['model']}, {row['task']} failed most often with: {row['commonest_failure']}.", err=True)
    if failed:
        raise SystemExit(SOME_FAILED)


@command.command()
@click.argument("pipeline", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A new folder.")
def export(pipeline: Path, out: Path) -> None:
    """Write the model that `train lora` saved in PIPELINE as a folder for `ollama create`. Needs the hf extra."""
    from es_psych_concepts.workflows.llm.export import MODELFILE, adapter_of, export_for_ollama
    from es_psych_concepts.workflows.training.provenance import read_provenance

    adapter = adapter_of(pipeline)
    if out.exists() and any(out.iterdir()):
        raise UserError(f"{out} is not empty. Give --out another name.")
    record = read_provenance(pipeline)
    export_for_ollama(adapter, out)
    click.echo(f"Wrote {out}. Give it to Ollama with: ollama create NAME -f {out / MODELFILE}")
    if not record or record.saw_real_notes:
        click.echo("It may hold words of real notes: keep it as you keep them.")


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
    from es_psych_concepts.evaluation.comparison_report import PAGE, write_comparison
    from es_psych_concepts.io.writers import write_table
    from es_psych_concepts.studies.disability.methods import CONCEPT, RULES, classify, reviewed
    from es_psych_concepts.studies.disability.tables import (
        METHODS,
        PHENOTYPES,
        TASK,
        method_table,
        phenotype_rows,
        scored,
    )
    from es_psych_concepts.studies.genetics.phenotypes import read_phenotypes

    if decisions and reviewed_method != RULES and not llm_config:
        raise UserError(f"--reviewed {reviewed_method} needs the --llm-model that extracted the passages.")
    notes = list(NoteReader(source))
    given = read_phenotypes(labels, [CONCEPT], by="note_id")[CONCEPT] if labels else {}
    known = {note.id: label for note in notes if (label := given.get(note.id)) is not None}
    if labels and not known:
        raise UserError(f"No id of {labels} is a note's id.")
    decided = read_gold(decisions) if decisions else []

    names = [METHODS, PHENOTYPES, *([PAGE] if known else [])]
    with results_folder(out, names, overwrite, *source.paths, labels):
        methods = {method.name: method for method in classify(notes, LlmSettings(**llm_config))}
        if decided:
            methods["reviewed"] = reviewed(methods[reviewed_method], decided)
        runs = scored(methods.values(), notes, known) if known else {}
        table = method_table(methods.values(), notes, known, runs)
        if runs:
            write_comparison({"labels": runs}, TASK, out, files=names, study=table)
        else:
            write_table(out / METHODS, table.columns, table.rows)
        phenotypes = list(phenotype_rows(notes, methods.values(), known))
        write_table(out / PHENOTYPES, list(phenotypes[0]), phenotypes)
    echo_table(table.rows, table.shown)
    click.echo(f"Wrote {', '.join(names[:-1])} and {names[-1]} to {out}.")
    reasons = {reason for method in methods.values() for reason in method.failures}
    for reason in sorted(reasons):
        click.echo(f"Some notes have no verdict: {reason}.", err=True)
    if reasons:
        raise SystemExit(SOME_FAILED)
