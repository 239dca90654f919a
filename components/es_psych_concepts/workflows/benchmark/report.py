"""Run the parts of the benchmark, and word their figures."""

import platform
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import psutil
import spacy

from . import cohort, pages
from .command import run_extract
from .notes import Dealer
from .pipeline import growth, rates

# A number of notes and the least characters of each, at full size.
_FOR_WORKERS = 10_000, 1_500
_FOR_MEMORY = 200_000, 20
_LONG_NOTE = 1_000_000
_MEDSPACY_WORDS = 10_000
_PIPELINES = {"concepts": "Concepts alone", "default": "Default pipeline", "medspacy": "With medspaCy's ConText"}

Figures = dict[str, Any]


def _speed(texts: list[str], scale: float, scratch: Path) -> Figures:
    found = rates(texts, int(_MEDSPACY_WORDS * scale))
    return {"notes": len(texts), "words": sum(len(text.split()) for text in texts), "words_per_second": found}


def _length(texts: list[str], scale: float, scratch: Path) -> Figures:
    characters = int(_LONG_NOTE * scale)
    return {"characters": characters, **growth(Dealer(texts), characters)}


def _workers(texts: list[str], scale: float, scratch: Path) -> Figures:
    count = int(_FOR_WORKERS[0] * scale)
    notes = Dealer(texts).write_export(scratch / "workers.csv", count, _FOR_WORKERS[1])
    (one, tables), (two, again) = run_extract(notes, 1), run_extract(notes, 2)
    return {"notes": count, "seconds": [one.seconds, two.seconds], "same_tables": tables == again}


def _memory(texts: list[str], scale: float, scratch: Path) -> Figures:
    counts = [int(_FOR_MEMORY[0] * scale) // 10, int(_FOR_MEMORY[0] * scale)]
    runs = [run_extract(Dealer(texts).write_export(scratch / f"{n}.csv", n, _FOR_MEMORY[1]), 2)[0] for n in counts]
    return {
        "notes": counts,
        "peak_mb": [run.peak_bytes / 1e6 for run in runs],
        "seconds": [run.seconds for run in runs],
    }


PARTS: dict[str, Callable[[list[str], float, Path], Figures]] = {
    "speed": _speed,
    "length": _length,
    "workers": _workers,
    "memory": _memory,
    "cohort": cohort.measure,
    "pages": pages.measure,
}


def machine() -> Figures:
    system = {"system": f"{platform.system()} {platform.machine()}", "cores": psutil.cpu_count()}
    return system | {"python": platform.python_version(), "spacy": spacy.__version__}


def table(figures: dict[str, Figures]) -> str:
    """Markdown, as docs/guide/speed.md has it."""
    rows = [("Measure", "Ratio", "From"), ("---",) * 3, *_rows(figures)]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _rows(figures: dict[str, Figures]) -> Iterator[tuple[str, str, str]]:
    if speed := figures.get("speed"):
        for name, title in _PIPELINES.items():
            title += ", over the bare tokenizer's rate"
            if runs := speed["words_per_second"].get(name):
                by_ratio = sorted(
                    (run["pipeline"] / run["tokenizer"], run["pipeline"], run["tokenizer"]) for run in runs
                )
                ratio, ours, bare = by_ratio[len(runs) // 2]
                yield title, f"{ratio:.2g}", f"{ours:,.0f} and {bare:,.0f} words/s"
            else:
                yield title, "not measured", "needs the medspacy extra"
    if workers := figures.get("workers"):
        (one, two), same = workers["seconds"], "the same" if workers["same_tables"] else "DIFFERENT"
        basis = f"{workers['notes']:,} notes in {two:.0f} s and {one:.0f} s; {same} tables"
        yield "Speed of two workers, over one", f"{one / two:.2f}", basis
    if memory := figures.get("memory"):
        (few, many), (small, large) = memory["notes"], memory["peak_mb"]
        title = f"Peak memory of a worker on {many:,} notes, over {few:,}"
        yield title, f"{large / small:.2f}", f"{large:.0f} MB and {small:.0f} MB"
    if length := figures.get("length"):
        basis = f"{length['characters']:,} characters, and its tenths"
        yield "Time of a note ten times as long", f"{length['punctuated']:.1f}", basis
        yield "The same, with no punctuation", f"{length['unpunctuated']:.1f}", "one sentence"
    if "cohort" in figures:
        yield from cohort.rows(figures["cohort"])
    if "pages" in figures:
        yield from pages.rows(figures["pages"])
