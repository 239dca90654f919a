"""The tables and the page of every comparison of methods. None holds a note's text or id."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from es_psych_concepts.gold import GoldNote
from es_psych_concepts.io.writers import write_table
from es_psych_concepts.vocabulary import Wording

from . import plots
from .agreement import Agreement
from .comparison import Correlation, Difference, Results, concept_traits, correlations, differences, gaps, ranks
from .reports import cells_of, write_page

PAGE, TABLE = "comparison.html", "comparison.csv"
FILES = (PAGE, TABLE, "wilcoxon.csv", "spearman.csv")


class StudyTable(NamedTuple):
    """What only one study measures. The page shows the columns in `shown`. Its file may replace a usual table."""

    file: str
    title: str
    rows: list[dict[str, Any]]
    shown: Sequence[str]

    @property
    def columns(self) -> list[str]:
        return list({name: None for row in self.rows for name in row})


def write_comparison(
    results: Results,
    task: str,
    folder: Path,
    *,
    files: Sequence[str] = FILES,
    study: StudyTable | None = None,
    training: Sequence[GoldNote] | None = None,
    agreement: Agreement | None = None,
    language: str = "en",
) -> None:
    """Write the page, the study's table, and the usual tables that are in `files`.

    A concept's frequency and lexical variety are counted in `training`, or else in the notes that were scored.
    """
    ranked = {test_set: ranks(methods, task) for test_set, methods in results.items()}
    rows = [
        {"test_set": test_set, "method": method, "task": task, "notes": len(run.gold), "failed": len(run.failed_ids)}
        | cells_of(run.tasks[task].overall)
        | {f"{metric}_rank": rank for metric, rank in ranked[test_set][method].items()}
        for test_set, methods in results.items()
        for method, run in methods.items()
    ]
    tested = differences(results, task)
    correlated: list[Correlation] = []
    for test_set, methods in results.items():
        fullest = max(methods.values(), key=lambda run: len(run.gold))
        traits = concept_traits(training or fullest.gold, fullest.vocabulary, task, agreement)
        correlated += correlations(test_set, methods, task, traits)

    usual: dict[str, tuple[Sequence[str], Sequence[Any]]] = {
        TABLE: (list(rows[0]), rows),
        "wilcoxon.csv": (Difference._fields, tested),
        "spearman.csv": (Correlation._fields, correlated),
    }
    own = {study.file: (study.columns, study.rows)} if study else {}
    for name, table in ({name: usual[name] for name in files if name in usual} | own).items():
        write_table(folder / name, *table)
    f1 = {
        test_set: {method: run.tasks[task].overall["micro_f1"] for method, run in methods.items()}
        for test_set, methods in results.items()
    }
    wording = Wording(fullest.vocabulary, language)
    compared = {
        name: methods for name, methods in results.items() if sum(bool(run.gold) for run in methods.values()) > 1
    }
    write_page(
        folder / PAGE,
        PAGE,
        wording,
        gaps={test_set: gaps(methods, task) for test_set, methods in compared.items()},
        results=results,
        task=task,
        ranks=ranked,
        study=study,
        differences=tested,
        correlations=correlated,
        plot=plots.interval_plot(f1, wording.texts("metric.micro_f1")),
    )
