"""Have other processes write some files, while this one writes the rest."""

import multiprocessing
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from .workers import follow_parent, ignoring_ctrl_c

# It must be possible to pickle it, and its file must appear only when whole.
Write = Callable[[Path], None]


@contextmanager
def written_aside(jobs: Mapping[Path, Write]) -> Iterator[Callable[[Path], bool]]:
    """Gives a function that waits for a file, and says if it is there.

    A helper that fails says nothing. This process then writes the file itself, and meets the error if it lasts.
    """
    context = multiprocessing.get_context("spawn")
    helpers = {path: context.Process(target=_help, args=(write, path)) for path, write in jobs.items()}

    def is_written(path: Path) -> bool:
        if path in helpers:
            helpers[path].join()
        return path.exists()

    try:
        with ignoring_ctrl_c():
            for helper in helpers.values():
                helper.start()
        yield is_written
    finally:
        for helper in filter(lambda each: each.is_alive(), helpers.values()):
            helper.kill()
            helper.join()


def _help(write: Write, path: Path) -> None:
    follow_parent()
    with suppress(Exception):
        write(path)
