"""How a long job tells how far it is."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

# Is given a stage, how much of it is done, and of how much. The stages are "reading", "notes", "patients" and "tables".
# It may raise an exception to stop the job, which can be resumed.
Progress = Callable[[str, int, int], None]
Say = Callable[[str], None]


def silent(*_: object) -> None:
    pass


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """In a log, a bar is drawn only now and then."""
    interval = 0.2 if sys.stderr.isatty() else 30
    bars: dict[str, tqdm] = {}

    def show(stage: str, done: int, total: int) -> None:
        if stage not in bars:
            bars[stage] = tqdm(None, stage, total, initial=done, unit="", mininterval=interval, smoothing=0.05, delay=1)
        bars[stage].update(done - bars[stage].n)
        if done >= total:
            bars.pop(stage).close()

    try:
        yield show
    finally:
        for bar in bars.values():
            bar.close()
