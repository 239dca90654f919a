"""The reports' plots, as addresses that hold the whole image."""

from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from es_psych_concepts.core.texts import Texts

from .estimates import Estimate, Scores
from .notes import MIN_SUPPORT

_STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "the same ids in every run",
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e8ee",
}
_SHARE = (-0.03, 1.03)
# Colours stand for statuses, and are lost in print. So series differ in shape and fill.
_INK, _SHAPES = "#1d2430", "osD^vPX"


@contextmanager
def _axes(height: float, width: float = 4.8) -> Iterator[Axes]:
    with matplotlib.rc_context(_STYLE):
        yield Figure(figsize=(width, height), layout="constrained").add_subplot()


def _image(axes: Axes) -> str:
    content = BytesIO()
    axes.figure.figure.savefig(content, format="svg", metadata={"Date": None})
    return f"data:image/svg+xml;base64,{b64encode(content.getvalue()).decode()}"


def _values(estimates: Iterable[Estimate]) -> np.ndarray:
    return np.array([each.value for each in estimates], dtype=float)


def interval_plot(series: Mapping[str, Mapping[str, Estimate]], label: str) -> str:
    """A dot with its interval for each series, in a row for each name."""
    names = list(dict.fromkeys(name for each in series.values() for name, e in each.items() if e.value is not None))
    with _axes(height=1.2 + 0.16 * len(names) * (len(series) + 0.5), width=8) as axes:
        for number, (title, estimates) in enumerate(series.items()):
            shift = (number - (len(series) - 1) / 2) * 0.6 / len(series)
            shown = {names.index(name) + shift: e for name, e in estimates.items() if e.value is not None}
            look: Any = {"marker": _SHAPES[number % len(_SHAPES)], "mfc": "white" if number % 2 else _INK, "zorder": 3}
            axes.plot(_values(shown.values()), list(shown), ls="", color=_INK, label=title, **look)
            for row, each in shown.items():
                if each.low is not None and each.high is not None:
                    axes.plot([each.low, each.high], [row, row], color=_INK, lw=1)
        axes.set(xlim=_SHARE, xlabel=label, ylim=(len(names) - 0.4, -0.6))
        axes.set_yticks(range(len(names)), names)
        axes.grid(axis="x")
        axes.figure.legend(loc="outside upper center", ncols=min(len(series), 4), frameon=False)
        return _image(axes)


def precision_recall_plot(concepts: Mapping[str, Scores], t: Texts) -> str:
    shown = [s for s in concepts.values() if s.support >= MIN_SUPPORT and s["precision"].value is not None]
    largest = max((scores.support for scores in shown), default=1)
    with _axes(height=4) as axes:
        recall, precision = (_values(scores[name] for scores in shown) for name in ("recall", "precision"))
        sizes = [12 + 200 * scores.support / largest for scores in shown]
        axes.scatter(recall, precision, s=sizes, color=_INK, alpha=0.35, clip_on=False)
        axes.set(xlim=_SHARE, ylim=_SHARE, xlabel=t("metric.recall"), ylabel=t("metric.precision"))
        axes.grid()
        return _image(axes)


def frequency_plot(concepts: Mapping[str, Scores], t: Texts) -> str:
    shown = [scores for scores in concepts.values() if scores.support]
    with _axes(height=4) as axes:
        f1 = _values(scores["f1"] for scores in shown)
        axes.scatter([scores.support for scores in shown], f1, color=_INK, alpha=0.35)
        most = max([10, *(scores.support for scores in shown)])
        axes.set(xscale="log", xlim=(0.9, most * 1.2), ylim=_SHARE, xlabel=t("report.frequency"), ylabel="F1")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter="")
        axes.grid()
        return _image(axes)
