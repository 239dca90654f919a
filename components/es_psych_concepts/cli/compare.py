from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import TASKS
from es_psych_concepts.gold import read_gold
from es_psych_concepts.pipelines import open_pipeline, vocabulary_of
from es_psych_concepts.workflows.llm.settings import COMPONENT as LLM
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subcommand
from ._llm import llm_options
from ._options import SOME_FAILED, pipeline_option, vocabulary_option
from ._scoring import EXISTING, out_folder_option, scoring_options


@click.command(cls=Subcommand)
@click.argument("test_sets", metavar="[NAME=]GOLD...", nargs=-1, required=True)
@out_folder_option
@pipeline_option("Repeat it for each pipeline.", "pipelines", multiple=True, default=(), metavar="[NAME=]PIPELINE")
@click.option(
    "--predictions",
    multiple=True,
    metavar="[NAME=]PATH",
    help="A JSONL file or `extract` folder. Repeat it; under one NAME, give a file for each GOLD, in their order.",
)
@vocabulary_option()
@click.option("--task", type=click.Choice(TASKS), default="affirmed", help="What counts as a note having a concept.")
@click.option("--train", type=EXISTING, help="Count frequency and lexical variety in this gold file, not in GOLD.")
@click.option("--reviewers", nargs=2, type=EXISTING, help="Two reviewers' gold files, to set F1 against their kappa.")
@scoring_options
@llm_options
def command(
    test_sets: tuple[str, ...],
    out: Path,
    pipelines: tuple[str, ...],
    predictions: tuple[str, ...],
    vocabulary: str | None,
    task: str,
    train: Path | None,
    reviewers: tuple[Path, Path] | None,
    llm_config: dict[str, Any],
    **scoring: Any,
) -> None:
    """Compare pipelines and prediction files on one or more gold files.

    The --llm options go to the pipelines that use a language model. The exit status is 3 if a note failed.
    """
    from es_psych_concepts.evaluation import comparison
    from es_psych_concepts.evaluation.agreement import agree
    from es_psych_concepts.evaluation.reports import write_comparison

    files: dict[str, list[Path]] = defaultdict(list)
    for name, path in map(_named, predictions):
        files[name].append(Path(path))
    opened = {
        name: PipelineSpec(source, vocabulary, llm_config if LLM in open_pipeline(source).pipe_names else {}).open()
        for name, source in _distinct(pipelines, taken=files).items()
    }
    if not opened and not files:
        raise UserError("Name what to compare, with --pipeline or --predictions.")
    concepts = vocabulary_of(next(iter(opened.values()), None) or PipelineSpec(vocabulary=vocabulary).open())
    gold = {name: read_gold(Path(path), concepts) for name, path in _distinct(test_sets).items()}
    training = train and read_gold(train, concepts)
    agreement = reviewers and agree(read_gold(reviewers[0], concepts), read_gold(reviewers[1], concepts), concepts)
    out.mkdir(parents=True, exist_ok=True)

    results = comparison.score_methods(gold, opened, files, concepts, **scoring)
    correlations: list[comparison.Correlation] = []
    for name, methods in results.items():
        traits = comparison.concept_traits(training or gold[name], concepts, task, agreement)
        correlations += comparison.correlations(name, methods, task, traits)
        for method, run in methods.items():
            f1 = str(run.tasks[task].overall["micro_f1"]).replace("–", "-")
            click.echo(f"{name}, {method}: {task} micro F1 {f1}, {len(run.failed_ids)} notes failed")
    write_comparison(results, task, comparison.differences(results, task), correlations, out)
    click.echo(f"Open {out / 'comparison.html'}")
    if any(run.failed_ids for methods in results.values() for run in methods.values()):
        raise SystemExit(SOME_FAILED)


def _named(argument: str) -> tuple[str, str]:
    name, equals, source = argument.partition("=")
    return (name, source) if equals and not Path(argument).exists() else (Path(argument).stem, argument)


def _distinct(arguments: Iterable[str], taken: Iterable[str] = ()) -> dict[str, str]:
    named: dict[str, str] = {}
    for name, source in map(_named, arguments):
        if name in named or name in taken:
            raise UserError(f"Two things to compare are both called '{name}'. Name one, as in OTHER={source}.")
        named[name] = source
    return named
