import json
from pathlib import Path
from typing import Any

import click

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.gold import read_gold
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subgroup
from ._comparing import echo_comparison
from ._folder import results_folder
from ._llm import llm_options_except
from ._options import SOME_FAILED, claim_file, overwrite_option, pipeline_option, vocabulary_option
from ._scoring import EXISTING, out_folder_option, scoring_options


@click.group(cls=Subgroup)
def command() -> None:
    """Fit the regex + TF-IDF labeler, and compare its methods."""


def _echo(name: str, figure: object) -> None:
    click.echo(f"{name}: {figure}".replace("–", "-"))


@command.command()
@click.argument("gold", type=EXISTING)
@click.option(
    "--out",
    required=True,
    type=click.Path(path_type=Path),
    help="A folder for the refitted pipeline, or the labeler.json of a vocabulary's folder.",
)
@pipeline_option("A pipeline that has a labeler.")
@vocabulary_option()
@overwrite_option
def fit(gold: Path, out: Path, pipeline: str, vocabulary: str | None, overwrite: bool) -> None:
    """Choose each label's TF-IDF threshold on GOLD, by five-fold cross-validation."""
    from es_psych_concepts.evaluation.scoring import score
    from es_psych_concepts.studies.als.methods import FORM_NAMES
    from es_psych_concepts.workflows.training.labeler import TASK, cross_validate, labeler_of

    claim_file(out, overwrite, gold)
    nlp = PipelineSpec(pipeline, vocabulary).open()
    notes = read_gold(gold, vocabulary_of(nlp))
    fitted = cross_validate(nlp, notes)
    for form, predicted in fitted.held_out.items():
        overall = score(notes, predicted, vocabulary_of(nlp)).tasks[TASK].overall
        _echo(f"{FORM_NAMES[form]}, micro F1 on held-out folds", overall["micro_f1"])
    if out.suffix.lower() == ".json":
        out.write_text(fitted.fit.to_json(), encoding="utf-8", newline="\n")
    else:
        labeler_of(nlp).use_fit(fitted.fit)
        nlp.to_disk(out)
    click.echo(f"Saved {out}")


@command.command()
@click.argument("dev", type=EXISTING)
@click.argument("test", type=EXISTING)
@out_folder_option
@pipeline_option("A pipeline that has a labeler.")
@vocabulary_option()
@scoring_options
@overwrite_option
@llm_options_except("task", "asks", "examples", "only", "insist")
def compare(
    dev: Path,
    test: Path,
    out: Path,
    pipeline: str,
    vocabulary: str | None,
    overwrite: bool,
    llm_config: dict[str, Any],
    **scoring: Any,
) -> None:
    """Compare regex, TF-IDF, a language model if one is named, and routing by category.

    Thresholds and routes are chosen on DEV, and measured on TEST. A note has a label if it mentions it at all.
    The exit status is 3 if failed notes were left out of the scores.
    """
    from es_psych_concepts.evaluation.comparison import compare as compare_methods
    from es_psych_concepts.evaluation.comparison_report import FILES, PAGE, write_comparison
    from es_psych_concepts.evaluation.predictions import predict
    from es_psych_concepts.studies.als import methods
    from es_psych_concepts.studies.als.values import score_values
    from es_psych_concepts.workflows.training.labeler import TASK
    from es_psych_concepts.workflows.training.routing import routed

    nlp = PipelineSpec(pipeline, vocabulary).open()
    concepts = vocabulary_of(nlp)
    gold = {"dev": read_gold(dev, concepts), "test": read_gold(test, concepts)}
    if shared := {note.id for note in gold["dev"]} & {note.id for note in gold["test"]}:
        raise UserError(f"The note {min(shared)} is in both DEV and TEST. Part them with: psych-concepts gold split")
    presence = {"task": "presence", "asks": TASK, "only": True}
    llm = PipelineSpec(pipeline, vocabulary, llm_config | presence).open() if llm_config else None
    has_values = any(span.value is not None for note in gold["test"] for span in note.spans)

    names = [*FILES, methods.CATEGORIES, *(["values.json"] if has_values else [])]
    with results_folder(out, names, overwrite, dev, test, vocabulary, renew=True):
        predicted = dict(zip(gold, methods.labeler_methods(nlp, gold["dev"], gold["test"]), strict=True))
        if llm:
            for part, notes in gold.items():
                predicted[part][methods.LLM] = predict(llm, notes)
        routes = methods.best_by_category(gold["dev"], predicted["dev"], concepts)
        for each in predicted.values():
            each[methods.ROUTED] = routed(each, routes, concepts, TASK)
        results = {part: compare_methods(gold[part], predicted[part], concepts, **scoring) for part in gold}
        write_comparison(results, TASK, out, study=methods.category_table(results, routes))
        if has_values:
            values = score_values(nlp, gold["test"], scoring["resamples"], scoring["seed"])
            (out / "values.json").write_text(json.dumps({"format": 1, **values.to_dict()}, indent=1), encoding="utf-8")
            _echo("Gold values read exactly", values["recall"])
            _echo("Reported values that are right", values["precision"])
    if echo_comparison(results, TASK, out / PAGE) and not scoring["failed_as_negative"]:
        raise SystemExit(SOME_FAILED)
