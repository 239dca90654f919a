import shutil
from collections.abc import Callable, Sequence
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import spacy

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subgroup
from ._learning import base_options
from ._options import Command, overwrite_option
from ._printing import echo_table
from ._scoring import EXISTING

if TYPE_CHECKING:
    from es_psych_concepts.workflows.training.engines import Training

_POSITIVE = click.IntRange(min=1)
_AS_CONFIG = "As in configs/training, if not given."
_steps_option = click.option("--steps", type=_POSITIVE, help=f"Updates of the span categorizer. {_AS_CONFIG}")
_model_option = click.option("--model", metavar="NAME_OR_PATH", help=f"A Hugging Face model. {_AS_CONFIG}")
_epochs_option = click.option("--epochs", type=_POSITIVE, help=f"The most epochs to choose from. {_AS_CONFIG}")
_samples_option = click.option("--samples-per-epoch", type=_POSITIVE, help=f"For the encoder. {_AS_CONFIG}")
_cost_option = click.option(
    "--false-cost",
    default=20.0,
    type=click.FloatRange(0, 1000),
    help="How many right mentions it takes to make up for a false one, in prose.",
)


@click.group(cls=Subgroup)
def command() -> None:
    """Train a model on labelled notes, or join trained models to the rules."""


def _training_command(name: str, *folders: str) -> Callable[[Command], click.Command]:
    """The function gets `training`, `out` and `seed`. It saves a pipeline as `out`, or in each of its `folders`."""

    def decorator(function: Command) -> click.Command:
        @command.command(name)
        @click.argument("gold", nargs=-1, required=True, type=EXISTING)
        @click.option("--dev", multiple=True, type=EXISTING, help="Notes to choose with. Else 15% of GOLD's patients.")
        @click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), help="A folder.")
        @overwrite_option
        @base_options
        @wraps(function)
        def wrapper(
            gold: Sequence[Path], dev: Sequence[Path], out: Path, overwrite: bool, base: PipelineSpec, **options: Any
        ) -> None:
            from es_psych_concepts.workflows.training.data import load_data
            from es_psych_concepts.workflows.training.engines import Training, claim_folder

            training = Training(base, load_data(gold, dev, base.words()), click.echo)
            training.check()
            for folder in [out / each for each in folders] or [out]:
                claim_folder(folder, overwrite, *gold, *dev, *options.get("models", ()))
            click.echo(f"{len(training.data.train):,} notes to learn from, {len(training.data.dev):,} to choose with")
            function(training, out, **options)

        return wrapper

    return decorator


def _given(**options: Any) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _schedule(steps: int | None) -> dict[str, Any]:
    """spaCy keeps only a step that it has evaluated, so a short training must be evaluated more often."""
    return {"vars.steps": steps, "training.eval_frequency": max(1, steps // 5)} if steps else {}


@_training_command("spancat")
@_steps_option
def spancat(training: "Training", out: Path, steps: int | None) -> None:
    """Train a span categorizer on GOLD, through `spacy train`."""
    training.save(training.spancat(_schedule(steps)), out)


@_training_command("encoder")
@_model_option
@_epochs_option
@_samples_option
def encoder(training: "Training", out: Path, **options: Any) -> None:
    """Fine-tune a multilingual encoder on GOLD. Needs the hf extra."""
    training.save(training.encoder(_given(**options)), out)


@_training_command("lora")
@_model_option
@_epochs_option
@click.option("--max-notes", type=_POSITIVE, help=f"The most sentences in an epoch. {_AS_CONFIG}")
def lora(training: "Training", out: Path, **options: Any) -> None:
    """Fine-tune a causal language model on GOLD with LoRA. Needs the hf extra.

    If it is stopped, the same command goes on from where it was.
    """
    unfinished = out.resolve().with_name(f"{out.resolve().name}.lora-checkpoints")
    training.save(training.lora(_given(**options), unfinished), out)
    shutil.rmtree(unfinished)


@_training_command("hybrid")
@click.option("--from", "models", multiple=True, required=True, type=EXISTING, help="A trained pipeline. Repeatable.")
@_cost_option
def hybrid(training: "Training", out: Path, models: Sequence[Path], false_cost: float) -> None:
    """Join trained models to the rules. GOLD and --dev must be those that the models were trained with."""
    _join(training, out, models, false_cost)


@_training_command("all", "spancat", "encoder", "hybrid")
@_steps_option
@_model_option
@_epochs_option
@_samples_option
@click.option("--encoder", "with_encoder", is_flag=True, help="Also try the encoder: slow, and needs the hf extra.")
@_cost_option
def everything(
    training: "Training", out: Path, steps: int | None, with_encoder: bool, false_cost: float, **options: Any
) -> None:
    """Train the models that run on a CPU, and save their best combination with the rules as OUT/hybrid."""
    models = [out / "spancat"]
    if with_encoder:
        # First, so that a model that cannot be fetched fails at once.
        training.save(training.encoder(_given(**options)), out / "encoder")
        models.append(out / "encoder")
    training.save(training.spancat(_schedule(steps)), models[0])
    _join(training, out / "hybrid", models, false_cost)


def _join(training: "Training", out: Path, models: Sequence[Path], false_cost: float) -> None:
    from es_psych_concepts.workflows.training.provenance import read_provenance

    for folder in models:
        provenance = read_provenance(folder)
        if provenance is None:
            raise UserError(f"{folder} was not written by `train`, or has been changed since.")
        if provenance.training_notes != training.training_notes:
            raise UserError(
                f"{folder} learned from other notes, which may include those that the thresholds would be fitted on. "
                "Give the GOLD and --dev that it was trained with."
            )
    nlp, fits = training.hybrid([spacy.load(folder) for folder in models], false_cost)
    click.echo("Added to the rules' mentions in the development notes; the first row is chosen:")
    echo_table([fit.summary() for fit in fits])
    training.save(nlp, out, models)
