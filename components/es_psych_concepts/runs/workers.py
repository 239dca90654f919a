"""Share the notes among processes. This one works too, between handing out batches."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager

from ..errors import UserError
from ..readers import Note
from .checkpoint import Record, record_of
from .extractor import Extractor
from .spec import PipelineSpec

# A batch is what a kill can lose, so its size follows the pipeline's speed.
_SECONDS = 1.0
_MIN_NOTES, _MAX_NOTES, _MAX_CHARACTERS = 8, 512, 250_000
_QUEUED_PER_HELPER = 3

Batch = list[tuple[int, Note]]
_helper: Extractor | None = None


class Workers:
    """A context manager. The helpers load their pipelines while this process surveys the input."""

    def __init__(self, spec: PipelineSpec, count: int) -> None:
        self._helpers = count - 1
        self._size = _MIN_NOTES
        self._pool = None
        if self._helpers:
            self._pool = ProcessPoolExecutor(self._helpers, multiprocessing.get_context("spawn"), _follow_parent)
            with _ignoring_ctrl_c():
                for _ in range(self._helpers):
                    self._pool.submit(_open, spec)

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, *details: object) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def process(self, extractor: Extractor, notes: Iterable[tuple[int, Note]]) -> Iterator[list[Record]]:
        """The records of each batch, in the order in which they get done."""
        pending: set[Future[list[Record]]] = set()
        try:
            for number, batch in enumerate(self._batches(notes)):
                for future in [future for future in pending if future.done()]:
                    pending.remove(future)
                    yield future.result()
                if self._pool and number and len(pending) < _QUEUED_PER_HELPER * self._helpers:
                    pending.add(self._pool.submit(_help, extractor.spec, extractor.fingerprint, batch))
                    continue
                start = time.monotonic()
                records = _records(extractor, batch)
                fitting = int(len(batch) * _SECONDS / max(time.monotonic() - start, 1e-3))
                self._size = max(_MIN_NOTES, min(fitting, 4 * self._size, _MAX_NOTES))
                yield records
            yield from (future.result() for future in as_completed(pending))
            if self._pool:  # the helpers give their memory back while the tables are written
                self._pool.shutdown(wait=False)
        except BrokenProcessPool:
            raise UserError(
                "A worker was stopped, perhaps for lack of memory. The same command goes on from here, with any "
                "number of --workers."
            ) from None

    def _batches(self, notes: Iterable[tuple[int, Note]]) -> Iterator[Batch]:
        batch: Batch = []
        characters = 0
        for number, note in notes:
            batch.append((number, note))
            characters += len(note.text)
            if len(batch) >= self._size or characters >= _MAX_CHARACTERS:
                yield batch
                batch, characters = [], 0
        if batch:
            yield batch


def _records(extractor: Extractor, batch: Batch) -> list[Record]:
    results = extractor.results([note for _, note in batch])
    return [record_of(number, note, result) for (number, note), result in zip(batch, results, strict=True)]


def _open(spec: PipelineSpec) -> None:
    global _helper
    _helper = _helper or Extractor(spec)


def _help(spec: PipelineSpec, fingerprint: str, batch: Batch) -> list[Record]:
    global _helper
    if _helper is None or _helper.fingerprint != fingerprint:
        _helper = Extractor(spec, fingerprint)
    return _records(_helper, batch)


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _ignoring_ctrl_c() -> Iterator[None]:
    """Processes started meanwhile inherit this, so they print no traceback if it comes while they import spaCy."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
