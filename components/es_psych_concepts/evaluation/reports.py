"""The files that `evaluate` and `review agree` write."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from es_psych_concepts.about import __version__
from es_psych_concepts.io.pages import render
from es_psych_concepts.io.writers import write_table

from . import plots
from .agreement import Agreement
from .estimates import ENOUGH_PATIENTS, FEW, Scores
from .mistakes import Mistake, mistakes
from .notes import MIN_SUPPORT
from .scoring import Evaluation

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
)
AGREEMENT_FILES = ("agreement.html", "kappa.csv", "disagreements.csv")
_SHOWN_PER_CONCEPT = 25


def write_evaluation(evaluation: Evaluation, method: str, folder: Path) -> None:
    """Only report.html and errors.csv hold note text or ids. `method` says in words what was scored."""
    _write_json(folder / "metrics.json", {"version": __version__, "method": method, **evaluation.to_dict()})
    tasks = evaluation.tasks
    for name, column in (("concepts", "concept"), ("categories", "category")):
        rows = [
            {"task": task, column: key, **cells_of(scores)}
            for task in tasks
            for key, scores in getattr(tasks[task], name).items()
        ]
        write_table(folder / f"{name}.csv", list(rows[0]), rows)
    errors = list(mistakes(evaluation.gold, evaluation.predicted, evaluation.vocabulary))
    _write_mistakes(folder / "errors.csv", errors, "gold", "predicted")

    tasks = {task: scores for task, scores in tasks.items() if any(scores.overall.counts.values())}
    by_category = {task: {name: s["micro_f1"] for name, s in tasks[task].categories.items()} for task in tasks}
    shared = {
        "run": evaluation,
        "method": method,
        "tasks": tasks,
        "few": FEW,
        "enough_patients": ENOUGH_PATIENTS,
        "category_plot": tasks and plots.interval_plot(by_category, "Micro F1"),
        "precision_recall_plots": {task: plots.precision_recall_plot(tasks[task].concepts) for task in tasks},
        "frequency_plots": {task: plots.frequency_plot(tasks[task].concepts) for task in tasks},
    }
    write_page(folder / "report.html", "report.html", errors=_by_concept(errors), **shared)
    write_page(folder / "report-for-sharing.html", "report.html", errors=None, **shared)


def write_agreement(agreement: Agreement, reviewers: tuple[str, str], folder: Path) -> int:
    """Returns the number of disagreements."""
    rows = [
        [task, concept, *asdict(kappa).values()]
        for task, concepts in agreement.concepts.items()
        for concept, kappa in {"(all)": agreement.overall[task], **concepts}.items()
    ]
    write_table(folder / "kappa.csv", ["task", "concept", "kappa", "both", "first_only", "second_only"], rows)
    found = list(agreement.disagreements())
    _write_mistakes(folder / "disagreements.csv", found, "first", "second")
    page = {"agreement": agreement, "reviewers": reviewers, "disagreements": _by_concept(found)}
    write_page(folder / "agreement.html", "agreement.html", **page)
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


def write_page(path: Path, template: str, **values: Any) -> None:
    settings = {"metrics": METRICS, "min_support": MIN_SUPPORT, "shown": _SHOWN_PER_CONCEPT}
    path.write_text(render(Path(__file__).parent / "templates" / template, **settings, **values), encoding="utf-8")
