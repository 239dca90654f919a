from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from es_psych_concepts.core.paths import CORPUS
from es_psych_concepts.gold import read_gold
from es_psych_concepts.io.writers import write_table
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subgroup
from ._learning import base_options
from ._options import Command, claim_file, overwrite_option
from ._printing import echo_table
from ._scoring import EXISTING, out_folder_option

if TYPE_CHECKING:
    from es_psych_concepts.studies.psychiatry.experiments import Experiment


@click.group(cls=Subgroup)
def command() -> None:
    """Measure what weak labels and more synthetic notes bring to a small model."""


def _experiment_command(name: str, varied: str, label: str) -> Callable[[Command], click.Command]:
    """The function gets an Experiment and yields rows, which become NAME.csv and, along `varied`, NAME.png."""

    def decorator(function: Callable[..., Iterable[dict[str, Any]]]) -> click.Command:
        @command.command(name)
        @click.argument("files", metavar="[SENTENCES]...", nargs=-1, type=EXISTING)
        @click.option("--test", type=EXISTING, help="Gold notes to measure on. The shipped ones, if not given.")
        @out_folder_option
        @click.option("--draws", default=3, type=click.IntRange(1, 100), help="Trainings for each setting.")
        @click.option("--steps", default=400, type=click.IntRange(min=1), help="Updates in each training.")
        @overwrite_option
        @base_options
        @wraps(function)
        def wrapper(
            files: Sequence[Path],
            test: Path | None,
            out: Path,
            draws: int,
            steps: int,
            overwrite: bool,
            base: PipelineSpec,
            **options: Any,
        ) -> None:
            from tqdm import tqdm

            from es_psych_concepts.studies.psychiatry.experiments import Experiment
            from es_psych_concepts.studies.psychiatry.plots import plot_runs
            from es_psych_concepts.workflows.synthesis.sentences import checked, read_sentences

            table, plot, vocabulary = out / f"{name}.csv", out / f"{name}.png", base.words()
            for path in (table, plot):
                claim_file(path, overwrite)
            sentences = checked(read_sentences(files or [CORPUS / "synthetic"], vocabulary), Counter())
            experiment = Experiment(base, sentences, read_gold(test or CORPUS / "notes", vocabulary), draws, steps)
            rows = list(tqdm(function(experiment, **options), unit="model", disable=None))
            write_table(table, list(rows[0]), rows)
            plot_runs(rows, varied, label, plot)
            echo_table(rows)
            click.echo(f"Saved {table} and {plot}")

        return wrapper

    return decorator


@_experiment_command("weak-labels", "weak_labels", "Weak labels")
def weak_labels(experiment: "Experiment") -> Iterable[dict[str, Any]]:
    """Train with and without the rules' labels. SENTENCES are the shipped ones, if not given."""
    return experiment.weak_labels()


@_experiment_command("size", "notes", "Training notes")
@click.option("--size", "sizes", multiple=True, default=(250, 500, 750, 1000), type=click.IntRange(min=1))
def size(experiment: "Experiment", sizes: Sequence[int]) -> Iterable[dict[str, Any]]:
    """Train on draws of several sizes, and compare each draw's concept prevalence with the full set's."""
    return experiment.sizes(sizes)
