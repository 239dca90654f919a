"""The experiments' plots: a dot for each draw, and a line through their means."""

from collections.abc import Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from matplotlib.figure import Figure

from es_psych_concepts.evaluation.reports import METRICS

_TITLES = {
    **METRICS,
    "spearman": "Prevalence: Spearman's ρ",
    "jensen_shannon": "Prevalence: Jensen-Shannon",
    "hellinger": "Prevalence: Hellinger",
    "absent": "Concepts absent",
}
_COLUMNS = 4


def plot_runs(rows: Sequence[dict[str, Any]], varied: str, label: str, path: Path) -> None:
    names = [name for name in _TITLES if name in rows[0]]
    levels = list(dict.fromkeys(row[varied] for row in rows))
    figure = Figure(figsize=(12, 3 * len(names) / _COLUMNS), layout="constrained")
    for number, (axes, name) in enumerate(
        zip(figure.subplots(len(names) // _COLUMNS, _COLUMNS).flat, names, strict=True)
    ):
        axes.plot(levels, [mean(row[name] for row in rows if row[varied] == level) for level in levels], color="0.6")
        axes.plot([row[varied] for row in rows], [row[name] for row in rows], "o", alpha=0.6)
        axes.set(title=_TITLES[name], xlabel=label, ylim=(0, 1) if number < _COLUMNS else None)
        axes.margins(x=0.2 if isinstance(levels[0], str) else 0.05)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(axis="y", color="0.9")
    figure.savefig(path, dpi=130)
