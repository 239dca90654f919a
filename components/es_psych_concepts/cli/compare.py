from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import click
from spacy.language import Language

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import TASKS
from es_psych_concepts.gold import read_gold
from es_psych_concepts.pipelines import open_pipeline, vocabulary_of
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.workflows.llm.settings import COMPONENT as LLM
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subcommand
from ._comparing import echo_comparison
from ._folder import results_folder
from ._llm import llm_options
from ._options import SOME_FAILED, language_option, overwrite_option, pipeline_option, vocabulary_option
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
@vocabulary_option("Your own words, for every pipeline. As NAME=PATH, for that pipeline alone.", multiple=True)
@click.option("--task", type=click.Choice(TASKS), default="affirmed", help="What counts as a note having a concept.")
@click.option("--train", type=EXISTING, help="Count frequency and lexical variety in this gold file, not in GOLD.")
@click.option("--reviewers", nargs=2, type=EXISTING, help="Two reviewers' gold files, to set F1 against their kappa.")
@scoring_options
@language_option
@overwrite_option
@llm_options
def command(
    test_sets: tuple[str, ...],
    out: Path,
    pipelines: tuple[str, ...],
    predictions: tuple[str, ...],
    vocabulary: tuple[str, ...],
    task: str,
    train: Path | None,
    reviewers: tuple[Path, Path] | None,
    language: str | None,
    overwrite: bool,
    llm_config: dict[str, Any],
    **scoring: Any,
) -> None:
    """Compare pipelines and prediction files on one or more gold files.

    The methods are scored on the same notes. The --llm options go to the pipelines that use a language model. The exit
    status is 3 if a note failed.
    """
    from es_psych_concepts.evaluation.agreement import agree
    from es_psych_concepts.evaluation.comparison import compare
    from es_psych_concepts.evaluation.comparison_report import FILES, PAGE, write_comparison
    from es_psych_concepts.evaluation.predictions import predict, read_methods
    from es_psych_concepts.workflows.llm.trial import report_trial

    files: dict[str, list[Path]] = defaultdict(list)
    for name, path in map(_named, predictions):
        files[name].append(Path(path))
    sources, gold_files = _distinct(pipelines, taken=files), _distinct(test_sets)
    if not sources and not files:
        raise UserError("Name what to compare, with --pipeline or --predictions.")
    shared, own = _vocabularies(vocabulary, sources)
    opened = {name: _open(source, own.get(name, shared), llm_config) for name, source in sources.items()}
    first = next(iter(opened.values()), None) or PipelineSpec(vocabulary=shared).open()
    concepts = _joined([vocabulary_of(nlp) for nlp in (first, *(opened[name] for name in own))])
    gold = {name: read_gold(Path(path), concepts) for name, path in gold_files.items()}
    training = read_gold(train, concepts) if train else None
    agreement = reviewers and agree(read_gold(reviewers[0], concepts), read_gold(reviewers[1], concepts), concepts)
    stored = read_methods(files, gold, concepts)
    if not opened and (bare := [name for name, methods in stored.items() if not methods]):
        raise UserError(f"None of the predictions is for the notes of '{bare[0]}'.")

    with results_folder(out, FILES, overwrite, shared, *own.values(), renew=True):
        for method, nlp in opened.items():
            report_trial(nlp, lambda words: click.echo(words, err=True), method)
        results = {}
        for name, notes in gold.items():
            predicted = {method: predict(nlp, notes) for method, nlp in opened.items()} | stored[name]
            results[name] = compare(notes, predicted, concepts, **scoring)
        write_comparison(
            results, task, out, training=training, agreement=agreement, language=language or concepts.language
        )
    if echo_comparison(results, task, out / PAGE):
        raise SystemExit(SOME_FAILED)


def _vocabularies(arguments: Iterable[str], sources: dict[str, str]) -> tuple[str | None, dict[str, str]]:
    """The words for every pipeline, and those for single pipelines."""
    paths: dict[str, str] = {}
    for argument in arguments:
        name, path = _named(argument)
        name = "" if path == argument else name
        if name and name not in sources:
            raise UserError(f"--vocabulary {argument} is for a pipeline called '{name}', and no --pipeline is.")
        if name in paths:
            raise UserError("A pipeline takes one --vocabulary. Give each to its pipeline, as in NAME=PATH.")
        paths[name] = path
    shared = paths.pop("", None)
    others = [name for name in sources if name not in paths]
    for first, second in combinations(others if shared else [], 2):
        if sources[first] == sources[second]:
            raise UserError(
                f"'{first}' and '{second}' are the same pipeline, and both would get your words. "
                f"To compare with and without them, give --vocabulary {second}={shared}"
            )
    return shared, paths


def _open(source: str, vocabulary: str | None, llm_config: dict[str, Any]) -> Language:
    has_llm = llm_config and LLM in open_pipeline(source).pipe_names
    return PipelineSpec(source, vocabulary, llm_config if has_llm else {}).open()


def _joined(vocabularies: list[Vocabulary]) -> Vocabulary:
    """A concept that one pipeline's words add is scored for all, so the others miss it."""
    return replace(vocabularies[0], concepts={name: c for each in vocabularies for name, c in each.concepts.items()})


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
