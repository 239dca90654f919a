from functools import partial
from pathlib import Path

import click

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.extras import require
from es_psych_concepts.io.readers import NoteReader, Source
from es_psych_concepts.pipes.diagnosis.classifier import DEFAULT_ENCODER, ENCODER, EXTRA, MIN_LENGTH, MODELS
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subgroup
from ._options import SOME_FAILED, claim_file, input_options, overwrite_option, vocabulary_option
from ._scoring import EXISTING, out_folder_option, seed_option

_warn = partial(click.echo, err=True)


@click.group(cls=Subgroup)
def command() -> None:
    """Train a classifier of diagnoses on your own notes."""


@command.command()
@input_options
@out_folder_option
@click.option("--label-column", metavar="C", help="Each note's diagnosis. Without it, the one that the note states.")
@click.option("--reviewed", type=EXISTING, metavar="GOLD", help="Corrected diagnoses, from `review import`.")
@click.option(
    "--class", "classes", multiple=True, metavar="LABEL", help="Repeat it for each class. One alone faces the rest."
)
@click.option("--min-length", default=MIN_LENGTH, type=click.IntRange(1), help="Leave out notes of fewer characters.")
@click.option(
    "--model",
    "models",
    multiple=True,
    default=MODELS,
    type=click.Choice([*MODELS, ENCODER], case_sensitive=False),
    help="Repeat it for each model to compare.",
)
@click.option(
    "--encoder",
    is_flag=False,
    flag_value=DEFAULT_ENCODER,
    metavar="[NAME]",
    help="Also fine-tune a Hugging Face encoder, multilingual DistilBERT if none is named. Slow on a CPU.",
)
@click.option("--encoder-epochs", default=3, type=click.IntRange(1, 100), help="Passes over the training notes.")
@click.option("--encoder-tokens", default=512, type=click.IntRange(16), help="How much of each note it reads.")
@vocabulary_option("Your own diagnoses: a spreadsheet or a vocabulary's folder.")
@seed_option
@overwrite_option
def train(
    source: Source,
    out: Path,
    label_column: str | None,
    reviewed: Path | None,
    classes: tuple[str, ...],
    min_length: int,
    models: tuple[str, ...],
    encoder: str | None,
    encoder_epochs: int,
    encoder_tokens: int,
    vocabulary: str | None,
    seed: int,
    overwrite: bool,
) -> None:
    """Compare classifiers on the notes of INPUT, with their diagnoses masked, and save the winner.

    `extract --pipeline OUT/model` applies it. The exit status is 3 if a row could not be read.
    """
    require("sklearn", EXTRA)
    from es_psych_concepts.pipes.diagnosis.classifier.encoder import EncoderClassifier
    from es_psych_concepts.studies.diagnosis.comparison import compare
    from es_psych_concepts.studies.diagnosis.dataset import FAILED, Selection, describe, read_dataset
    from es_psych_concepts.studies.diagnosis.report import OUTPUTS, save_winner, write_report
    from es_psych_concepts.studies.diagnosis.splits import split_dataset

    if label_column and reviewed:
        raise UserError("--reviewed corrects the extracted diagnoses, so it does not go with --label-column.")
    for name in OUTPUTS:
        claim_file(out / name, overwrite, *source.paths, reviewed)
    network = None
    if encoder or ENCODER in models:
        network = EncoderClassifier(encoder or DEFAULT_ENCODER, encoder_epochs, encoder_tokens, seed)
        network.check()
    pipeline, reader = PipelineSpec("diagnosis", vocabulary), NoteReader(source)
    for notice in reader.notices:
        _warn(notice)
    dataset = read_dataset(reader, pipeline.open(), Selection(label_column, reviewed, classes, min_length), _warn)
    split = split_dataset(dataset, seed)
    click.echo(describe(dataset))
    if unknown := sum(not example.patient_id for example in dataset.examples):
        _warn(f"{unknown:,} notes have no patient id, and each counts as a patient. See --patient-column.")

    comparison = compare(split, [model for model in MODELS if model in models], network, seed)
    save_winner(comparison, pipeline.open(), min_length, out / "model")
    write_report(comparison, dataset, network, out)

    winner = comparison.winner
    click.echo(f"Winner by cross-validation: {winner.model}, oversampling {winner.oversampling}.")
    click.echo(f"Macro F1 on {len(split.test):,} test notes:")
    figures = {"masked": winner.masked, "majority baseline": comparison.baseline, "unmasked": winner.unmasked}
    for title, scored in figures.items():
        click.echo(f"  {title:19}{scored.macro_f1}".replace("–", "-"))
    click.echo(f"Open {out / 'report.html'}")
    if dataset.left_out[FAILED]:
        raise SystemExit(SOME_FAILED)
