"""What a cohort saves: next month's notes and the tables, against the first run."""

import shutil
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from .command import run_command
from .notes import Dealer

_NOTES, _CHARACTERS = 200_000, 100
_ADDED_SHARE = 0.05
_TITLES = {
    "add": "Adding 5% more notes to a cohort",
    "overlap": "The same, from an export that repeats all the old notes",
    "tables": "`cohort tables`",
}


def measure(texts: list[str], scale: float, scratch: Path) -> dict[str, Any]:
    count = int(_NOTES * scale)
    whole = Dealer(texts).write_export(scratch / "whole.csv", int(count * (1 + _ADDED_SHARE)), _CHARACTERS)
    first, added = _rows(whole, "first", 0, count), _rows(whole, "added", count, None)
    tenth = Dealer(texts).write_export(scratch / "tenth.csv", count // 10, _CHARACTERS)

    def run(name: str, cohort: str, *arguments: object) -> dict[str, float]:
        return run_command(scratch / "cohort.log", "cohort", name, scratch / cohort, *arguments)._asdict()

    runs = {"first": run("add", "large", first), "tables": run("tables", "large", "--out", scratch / "large-tables")}
    shutil.copy(scratch / "large", scratch / "copy")
    runs |= {"add": run("add", "large", added), "overlap": run("add", "copy", whole)}
    small = {"first": run("add", "small", tenth), "tables": run("tables", "small", "--out", scratch / "small-tables")}
    return {"notes": count, "runs": runs, "runs_on_a_tenth": small}


def _rows(export: Path, name: str, start: int, stop: int | None) -> Path:
    """A dealt note has no line break."""
    with export.open("rb") as source, (path := export.with_stem(name)).open("wb") as part:
        part.write(source.readline())
        part.writelines(islice(source, start, stop))
    return path


def rows(figures: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    runs, count = figures["runs"], figures["notes"]
    for name, title in _TITLES.items():
        own, first = runs[name], runs["first"]
        cpu = f"{own['cpu_seconds'] / first['cpu_seconds']:.3f} in CPU time"
        basis = f"{own['seconds']:.0f} s and {first['seconds']:.0f} s on {count:,} notes; {cpu}"
        yield f"{title}, over the first run", f"{own['seconds'] / first['seconds']:.3f}", basis
    for name, command in (("first", "add"), ("tables", "tables")):
        large, small = (each[name]["peak_bytes"] / 1e6 for each in (runs, figures["runs_on_a_tenth"]))
        title = f"Peak memory of `cohort {command}` on {count:,} notes, over {count // 10:,}"
        yield title, f"{large / small:.2f}", f"{large:.0f} MB and {small:.0f} MB"
