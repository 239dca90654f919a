"""Draw a patient's course."""

import datetime
import math
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from es_psych_concepts.pipes.values.measures import measures_of
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.vocabulary.scales import scales_of

from .course import Course

_STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False, "grid.color": "#e4e8ee"}
_MOST_NUMBERED = 20
_MARGIN = datetime.timedelta(days=20)


class Panel(NamedTuple):
    title: str
    unit: str
    # The axis reaches this far, or to the highest value.
    top: float


def scale_panels(vocabulary: Vocabulary) -> dict[str, Panel]:
    return {label: Panel(scale.name, "points", scale.maxima[0]) for label, scale in scales_of(vocabulary).items()}


def measure_panels(vocabulary: Vocabulary) -> dict[str, Panel]:
    panels = {}
    for label, measure in measures_of(vocabulary).items():
        is_scale = measure.kind in ("score", "grade") and math.isfinite(measure.maximum)
        top = measure.maximum if is_scale else 100 if measure.unit == "%" else 1
        panels[label] = Panel(vocabulary.concepts[label].name or label, measure.unit, top)
    return panels


def plot_course(course: Course, known: dict[str, Panel], out: Path) -> None:
    """A panel for each concept. The line joins the first value of each day; any other of that day is a ring."""
    days = [day for values in course.values.values() for day in values]
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(8, 0.8 + 2.4 * len(course.values)), layout="constrained")
        panels = figure.subplots(len(course.values), sharex=True, squeeze=False)[:, 0]
        for number, (axes, (concept, values)) in enumerate(zip(panels, course.values.items(), strict=True)):
            panel = known.get(concept) or Panel(concept, "points", 1)
            axes.set_title(panel.title, loc="left", fontsize=11)
            _draw(axes, dict(sorted(values.items())), panel, f"C{number}")
        locator = dates.AutoDateLocator(minticks=3, maxticks=8)
        panels[-1].set_xlim(min(days) - _MARGIN, max(days) + _MARGIN)
        panels[-1].xaxis.set(major_locator=locator, major_formatter=dates.AutoDateFormatter(locator))
        figure.suptitle(f"Patient {course.patient}" if course.patient else "", fontweight="bold")
        figure.align_ylabels()
        figure.savefig(out, dpi=150)


def _draw(axes: Axes, values: dict[datetime.date, list[float]], panel: Panel, color: str) -> None:
    highest = max((number for numbers in values.values() for number in numbers), default=0)
    lowest = min([0, *(number for numbers in values.values() for number in numbers)])
    axes.set(ylabel=panel.unit, ylim=(lowest, max(highest, panel.top) * 1.12))
    axes.grid(axis="y")
    if not values:
        axes.text(0.5, 0.5, "No value in the notes", ha="center", color="gray", transform=axes.transAxes)
    axes.plot(dates.date2num(list(values)), [numbers[0] for numbers in values.values()], "o-", color=color)
    if others := [(dates.date2num(day), other) for day, each in values.items() for other in set(each) - {each[0]}]:
        axes.plot(*zip(*others, strict=True), "o", color=color, markerfacecolor="white", label="Also stated that day")
        axes.legend(loc="lower left", framealpha=1, fontsize=9)
    for day, (first, *_) in values.items() if len(values) <= _MOST_NUMBERED else ():
        place = dates.date2num(day), first
        axes.annotate(f"{first:g}", place, (0, 7), textcoords="offset points", ha="center", fontsize=9)
