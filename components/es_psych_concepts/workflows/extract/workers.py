"""Share the notes among processes. This one works too, between handing out batches."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from itertools import islice
from typing import TypeVar

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers import Note

from ..spec import PipelineSpec
from .cores import can_share, workers_for
from .extractor import Extractor
from .tables import Rows

# A batch is what a kill can lose, so its size follows the pipeline's speed.
_SECONDS = 0.5
_MIN_NOTES, _MAX_NOTES, _MAX_CHARACTERS = 8, 512, 250_000
_QUEUED_PER_HELPER = 3
# Results that are done wait in memory for earlier ones that are not.
_KEPT_PER_HELPER = 8
# A helper waits while a thread here reads its results, and that thread waits its turn for each 64 kB: 5 ms by default.
_TURN_SECONDS = 0.0005
# The pace of a run is judged after this long. Its first batch, in which the rules are compiled, does not count.
_TRIAL_SECONDS = 2.0

T = TypeVar("T")
Job = TypeVar("Job")
Batch = list[tuple[int, Note]]
_helper: Extractor | None = None


class Workers:
    """A context manager. Helpers that were asked for load their pipelines while this process surveys the input.

    Without a `count`, this process starts alone, and calls in helpers once its pace shows that the run will be long.
    """

    def __init__(self, spec: PipelineSpec, count: int | None) -> None:
        self._is_automatic = count is None
        self._helpers = 0
        self._size = _MIN_NOTES
        self._pool: ProcessPoolExecutor | None = None
        self._usual_turn = sys.getswitchinterval()
        self._start(spec, count or 1)

    @property
    def count(self) -> int:
        return self._helpers + 1

    def _start(self, spec: PipelineSpec, count: int) -> None:
        self._helpers = count - 1
        if self._helpers:
            sys.setswitchinterval(_TURN_SECONDS)
            self._pool = ProcessPoolExecutor(self._helpers, multiprocessing.get_context("spawn"), follow_parent)
            with ignoring_ctrl_c():
                for _ in range(self._helpers):
                    self._pool.submit(_open, spec)

    def __enter__(self) -> "Workers":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        sys.setswitchinterval(self._usual_turn)
        if self._pool:
            self._pool.shutdown(cancel_futures=True)
        if error_type is BrokenProcessPool:
            raise UserError(
                "A worker was stopped, perhaps for lack of memory. The same command goes on from here, with any "
                "number of --workers."
            ) from None

    def release(self) -> None:
        """Let the helpers end, while this process goes on alone."""
        if self._pool:
            self._pool.shutdown(wait=False)

    def process(self, extractor: Extractor, notes: Iterable[tuple[int, Note]], total: int) -> Iterator[Rows]:
        """The rows of each batch of the `total` notes, in the order in which the batches get done."""
        batches = self._share(extractor, notes)
        if self._is_automatic and can_share(extractor.nlp):
            for rows in islice(batches, 1):
                yield rows
                total -= len(rows["notes"])
            done, start = 0, time.monotonic()
            for rows in batches:
                yield rows
                done += len(rows["notes"])
                if not self._helpers and (seconds := time.monotonic() - start) >= _TRIAL_SECONDS:
                    self._start(extractor.settled_spec, workers_for(seconds * (total - done) / done))
        yield from batches

    def _share(self, extractor: Extractor, notes: Iterable[tuple[int, Note]]) -> Iterator[Rows]:
        pending: set[Future[Rows]] = set()
        for number, batch in enumerate(self._batches(notes)):
            for future in [future for future in pending if future.done()]:
                pending.remove(future)
                yield future.result()
            if number and (handed := self._hand_out(extractor, _rows, batch, pending)):
                pending.add(handed)
                continue
            start = time.monotonic()
            rows = _rows(extractor, batch)
            fitting = int(len(batch) * _SECONDS / max(time.monotonic() - start, 1e-3))
            self._size = max(_MIN_NOTES, min(fitting, 4 * self._size, _MAX_NOTES))
            yield rows
        yield from (future.result() for future in as_completed(pending))

    def map(self, extractor: Extractor, work: Callable[[Extractor, Job], T], jobs: Iterable[Job]) -> Iterator[T]:
        """What `work` makes of each job, in order."""
        pending: deque[Future[T]] = deque()
        for job in jobs:
            if not (future := self._hand_out(extractor, work, job, pending)):
                future = Future()
                future.set_result(work(extractor, job))
            pending.append(future)
            while pending and (pending[0].done() or len(pending) > _KEPT_PER_HELPER * self._helpers):
                yield pending.popleft().result()
        yield from (future.result() for future in pending)

    def _hand_out(
        self, extractor: Extractor, work: Callable[[Extractor, Job], T], job: Job, pending: Iterable[Future[T]]
    ) -> Future[T] | None:
        """None if the helpers have enough to do."""
        if self._pool and sum(not future.done() for future in pending) < _QUEUED_PER_HELPER * self._helpers:
            return self._pool.submit(_help, extractor.spec, extractor.fingerprint, work, job)
        return None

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


def _rows(extractor: Extractor, batch: Batch) -> Rows:
    results = extractor.results([note for _, note in batch])
    return extractor.layout.tables.rows(zip([number for number, _ in batch], results, strict=True))


def _open(spec: PipelineSpec) -> None:
    global _helper
    _helper = _helper or Extractor(spec)


def _help(spec: PipelineSpec, fingerprint: str, work: Callable[[Extractor, Job], T], job: Job) -> T:
    global _helper
    if _helper is None or _helper.fingerprint != fingerprint:
        _helper = Extractor(spec, fingerprint)
    return work(_helper, job)


def follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end with it even if it is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def ignoring_ctrl_c() -> Iterator[None]:
    """Processes started meanwhile inherit this, so they print no traceback if it comes while they import spaCy."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
