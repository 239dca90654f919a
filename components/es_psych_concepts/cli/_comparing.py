"""What the commands that compare methods say when they end."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from es_psych_concepts.evaluation.comparison import Results

_MAX_GAPS = 3


def echo_comparison(results: "Results", task: str, page: Path) -> bool:
    """Returns whether a note failed."""
    from es_psych_concepts.evaluation.comparison import gaps

    has_failures = False
    for test_set, methods in results.items():
        for method, run in methods.items():
            f1 = str(run.tasks[task].overall["micro_f1"]).replace("–", "-")
            click.echo(f"{test_set}, {method}: {task} micro F1 {f1}, {len(run.failed_ids)} notes failed")
        for gap in [each for each in gaps(methods, task) if each.is_supported][:_MAX_GAPS]:
            figures = ", ".join(
                f"{name} {scores[gap.metric]._replace(low=None)}" for name, scores in gap.scores.items()
            )
            click.echo(f"{test_set}: the {gap.metric} of {gap.concept} differs: {figures}")
        failing = [run for run in methods.values() if run.failed_ids]
        has_failures |= bool(failing)
        if len(methods) > 1 and (scored := [run for run in failing if run.gold and not run.failed_as_negative]):
            shared = len(scored[0].gold)
            click.echo(f"{test_set}: the methods are compared on the {shared:,} notes that none of them failed on.")
    click.echo(f"Open {page}")
    return has_failures
