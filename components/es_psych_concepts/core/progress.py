"""A count of the notes that are done, which a slow component can move before its whole batch is through."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from contextvars import ContextVar
from typing import Any, Self, TypeVar

from tqdm import tqdm

T = TypeVar("T")


class NoteCount:
    """A context manager. `show` is given the count whenever it moves."""

    def __init__(self, show: Callable[[int], object]) -> None:
        self._show = show
        self.done = self._answered = 0

    def __enter__(self) -> Self:
        _CURRENT.set(self)
        return self

    def __exit__(self, *error: object) -> None:
        _CURRENT.set(None)

    def answered(self) -> None:
        self._answered += 1
        # Inside a pipeline, an error would fail the note. It comes again when the batch is finished.
        with suppress(Exception):
            self._show(self._answered)

    def finished(self, notes: int) -> None:
        self.done += notes
        self._answered = max(self._answered, self.done)
        self._show(self._answered)


_CURRENT: ContextVar[NoteCount | None] = ContextVar("count", default=None)


def note_answered() -> None:
    if count := _CURRENT.get():
        count.answered()


def counted(results: Iterable[T], total: int, **options: Any) -> Iterator[T]:
    """A pipeline's results, one for each note, with a bar in a terminal if they are slow. `options` are tqdm's."""
    with (
        tqdm(total=total, unit="note", miniters=1, disable=None, delay=2, **options) as bar,
        NoteCount(lambda done: bar.update(done - bar.n)) as count,
    ):
        for result in results:
            count.finished(1)
            yield result
