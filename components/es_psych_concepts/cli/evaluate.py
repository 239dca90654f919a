from pathlib import Path
from typing import Any

import click

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.gold import GoldNote, read_gold
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subcommand
from ._folder import results_folder
from ._options import SOME_FAILED, language_option, overwrite_option, pipeline_options
from ._scoring import EXISTING, out_folder_option, scoring_options


@click.command(cls=Subcommand)
@click.argument("gold", type=EXISTING)
@out_folder_option
@click.option("--predictions", type=EXISTING, help="Score this JSONL file or `extract` folder, and run no pipeline.")
@scoring_options
@language_option
@overwrite_option
@pipeline_options
def command(
    gold: Path,
    out: Path,
    predictions: Path | None,
    language: str | None,
    overwrite: bool,
    pipeline: PipelineSpec,
    **scoring: Any,
) -> None:
    """Measure a pipeline against labelled notes, and write a report.

    GOLD is a JSONL file, a DocBin, or a marked-up file or folder. The exit status is 3 if a note failed.
    """
    from es_psych_concepts.evaluation.methods import Method
    from es_psych_concepts.evaluation.predictions import predict, read_predictions, write_predictions
    from es_psych_concepts.evaluation.reports import EVALUATION_FILES, METRICS, write_evaluation
    from es_psych_concepts.evaluation.scoring import score
    from es_psych_concepts.workflows.llm.trial import report_trial

    nlp, stored = pipeline.open(), out / "predictions.jsonl"
    vocabulary = vocabulary_of(nlp)
    notes = read_gold(gold, vocabulary)
    _warn_of_shifted_offsets(notes)
    names = [*EVALUATION_FILES, *([] if predictions else [stored.name])]
    with results_folder(out, names, overwrite, gold, pipeline.vocabulary, renew=True):
        if not predictions:
            report_trial(nlp, lambda words: click.echo(words, err=True))
        predicted = read_predictions(predictions, notes, vocabulary) if predictions else predict(nlp, notes)
        if predicted is None:
            raise UserError(f"{predictions} has none of the note ids of {gold}.")
        evaluation = score(notes, predicted, vocabulary, **scoring)
        method = Method(Path(pipeline.name).name, Path(pipeline.llm.get("model") or "").name)
        method = Method(predictions.name, is_stored=True) if predictions else method
        write_evaluation(evaluation, method, out, language or vocabulary.language)
        if not predictions:
            write_predictions(predicted, stored)

    click.echo(f"{'':18}" + "".join(f"{task:22}" for task in evaluation.tasks).rstrip())
    for metric, title in METRICS.items():
        figures = "".join(f"{scores.overall[metric]!s:22}" for scores in evaluation.tasks.values())
        click.echo(f"{title:18}{figures}".rstrip().replace("–", "-"))
    if by_patient := evaluation.by_patient:
        figures = ", ".join(f"{name} {by_patient.overall[name]}" for name in ("precision", "recall"))
        click.echo(f"Ever affirmed, in {by_patient.patients:,} patients: {figures}".replace("–", "-"))
    click.echo(f"{len(evaluation.gold)} notes scored, {len(evaluation.failed_ids)} failed. Open {out / 'report.html'}")
    if evaluation.failed_ids:
        raise SystemExit(SOME_FAILED)


def _warn_of_shifted_offsets(notes: list[GoldNote]) -> None:
    """A few mentions rightly lie inside words that were typed together, so this is no error."""
    cuts = [note.cuts_a_word(span) for note in notes for span in note.spans]
    if sum(cuts) > len(cuts) / 20:
        click.echo(
            f"{sum(cuts):,} of {len(cuts):,} gold mentions begin or end inside a word. "
            "Offsets must count the code points of the text as it stands, with CRLF as two.",
            err=True,
        )
