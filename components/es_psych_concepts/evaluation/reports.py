"""The files that `evaluate` and `review agree` write."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import astuple
from pathlib import Path
from typing import Any

from es_psych_concepts.about import __version__
from es_psych_concepts.core.texts import Texts
from es_psych_concepts.io.pages import render
from es_psych_concepts.io.writers import write_table
from es_psych_concepts.vocabulary import Wording

from . import plots
from .agreement import Agreement
from .estimates import ENOUGH_PATIENTS, FEW, Scores
from .methods import Method, methods_paragraph, sample_in_words
from .mistakes import Mistake, mistakes, note_mistakes
from .notes import MIN_SUPPORT
from .scoring import Evaluation
from .standing import GOOD_ENOUGH, standing

METRICS = {
    "precision": "Precision",
    "recall": "Recall",
    "micro_f1": "Micro F1",
    "macro_f1": "Macro F1",
    "balanced_accuracy": "Balanced accuracy",
    "exact_match": "Exact match",
    "hamming_loss": "Hamming loss",
    "jaccard": "Jaccard",
}
EVALUATION_FILES = (
    "report.html",
    "report-for-sharing.html",
    "errors.csv",
    "metrics.json",
    "concepts.csv",
    "categories.csv",
    "by_patient.csv",
)
AGREEMENT_FILES = ("agreement.html", "kappa.csv", "disagreements.csv")
_SHOWN_PER_CONCEPT = 25
_ALL = "(all)"


def write_evaluation(evaluation: Evaluation, method: Method, folder: Path, language: str) -> None:
    """Only report.html and errors.csv hold note text or ids."""
    about = {"version": __version__, "method": method.in_words(Texts("en"))}
    _write_json(folder / "metrics.json", about | evaluation.to_dict())
    tasks = evaluation.tasks
    for name, column in (("concepts", "concept"), ("categories", "category")):
        rows = [
            {"task": task, column: key, **cells_of(scores)}
            for task in tasks
            for key, scores in getattr(tasks[task], name).items()
        ]
        write_table(folder / f"{name}.csv", list(rows[0]), rows)
    _write_patients(folder / "by_patient.csv", evaluation)
    pairs = evaluation.gold, evaluation.predicted, evaluation.vocabulary
    by_mention = list(mistakes(*pairs))
    _write_mistakes(folder / "errors.csv", by_mention, "gold", "predicted")

    errors = {task: _by_concept(note_mistakes(*pairs, task)) for task in tasks}
    errors["mentions"] = _by_concept(by_mention) if evaluation.spans.overall.support else {}
    wording = Wording(evaluation.vocabulary, language)
    shared = _report(evaluation, method, wording.texts)
    write_page(folder / "report.html", "report.html", wording, errors=errors, **shared)
    write_page(folder / "report-for-sharing.html", "report.html", wording, errors=None, **shared)


def _write_patients(path: Path, evaluation: Evaluation) -> None:
    """Without figures by patient, the header alone, so that no earlier run's table stays beside the others."""
    found = evaluation.by_patient
    named = {_ALL: found.overall, **found.concepts} if found else {}
    figures = ("precision", "recall", "f1", "specificity", "npv")
    columns = ["concept", "tp", "fp", "fn", "tn", *(name + end for name in figures for end in ("", "_low", "_high"))]
    write_table(path, columns, [{"concept": name, **cells_of(scores)} for name, scores in named.items()])


def _report(evaluation: Evaluation, method: Method, t: Texts) -> dict[str, Any]:
    tasks = evaluation.judged_tasks
    by_category = {
        t(f"report.{task}"): {t.name("domain", name): each["micro_f1"] for name, each in scores.categories.items()}
        for task, scores in tasks.items()
    }
    return {
        "run": evaluation,
        "method": method.in_words(t),
        "sample": sample_in_words(evaluation, t),
        "tasks": tasks,
        "standing": tasks and standing(next(iter(tasks.values())).concepts),
        # Most papers are in English, whatever language their authors read in.
        "paragraphs": {each: methods_paragraph(evaluation, method, Texts(each)) for each in (t.language, "en")},
        "few": FEW,
        "good_enough": GOOD_ENOUGH,
        "enough_patients": ENOUGH_PATIENTS,
        "category_plot": tasks and plots.interval_plot(by_category, t("metric.micro_f1")),
        "scatter_plots": {
            task: {
                "precision_recall_plot": plots.precision_recall_plot(scores.concepts, t),
                "frequency_plot": plots.frequency_plot(scores.concepts, t),
            }
            for task, scores in tasks.items()
        },
    }


def write_agreement(agreement: Agreement, reviewers: tuple[str, str], folder: Path, language: str) -> int:
    """Returns the number of disagreements."""
    rows = [
        [task, concept, *astuple(kappa)]
        for task, concepts in agreement.concepts.items()
        for concept, kappa in {_ALL: agreement.overall[task], **concepts}.items()
    ]
    columns = ["task", "concept", "kappa", "both", "first_only", "second_only", "kappa_low", "kappa_high"]
    write_table(folder / "kappa.csv", columns, rows)
    found = list(agreement.disagreements())
    _write_mistakes(folder / "disagreements.csv", found, "first", "second")
    write_page(
        folder / "agreement.html",
        "agreement.html",
        Wording(agreement.vocabulary, language),
        agreement=agreement,
        reviewers=reviewers,
        worst_first={task: agreement.worst_first(task) for task in agreement.concepts},
        disagreements=_by_concept(found),
    )
    return len(found)


def cells_of(scores: Scores) -> dict[str, Any]:
    figures = (estimate.cells(name, digits=6) for name, estimate in scores.figures.items())
    return {**scores.counts, **{column: number for cells in figures for column, number in cells.items()}}


def _write_mistakes(path: Path, found: Iterable[Mistake], expected: str, given: str) -> None:
    rows = (
        [m.note.id, m.concept, m.expected, m.found, m.span and m.span.start, m.span and m.span.end, *m.context]
        for m in found
    )
    write_table(path, ["note_id", "concept", expected, given, "start", "end", "before", "text", "after"], rows)


def _by_concept(found: Iterable[Mistake]) -> dict[str, list[Mistake]]:
    """The concept with the most comes first."""
    groups = defaultdict(list)
    for mistake in found:
        groups[mistake.concept].append(mistake)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def _write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def write_page(path: Path, template: str, wording: Wording, **values: Any) -> None:
    metrics = {metric: wording.texts(f"metric.{metric}") for metric in METRICS}
    values |= {"wording": wording, "metrics": metrics, "min_support": MIN_SUPPORT, "shown": _SHOWN_PER_CONCEPT}
    page = render(Path(__file__).parent / "templates" / template, wording.texts.language, **values)
    path.write_text(page, encoding="utf-8")
