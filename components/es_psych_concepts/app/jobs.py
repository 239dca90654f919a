"""Work that may take longer than a page should: it runs in a thread, and tells how far it is."""

import time
from collections.abc import Callable
from threading import Event, Thread

from es_psych_concepts.workflows.extract.progress import Progress

# Returns the address of the page that follows it.
Work = Callable[[Progress], str]
_SECONDS_BEFORE_GUESSING = 3


class Stopped(Exception):
    pass


class Job:
    def __init__(self, name: str, work: Work) -> None:
        self.name, self.then = name, "/"
        self.stage, self.done, self.total = "starting", 0, 0
        self.error: Exception | None = None
        self._stage_began = time.monotonic(), 0
        self._stop, self._ended = Event(), Event()
        # Ctrl-C does not wait for it, since all that it writes is in transactions.
        Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Work) -> None:
        try:
            self.then = work(self._report)
        except Stopped:
            pass
        except Exception as error:
            self.error = error
        finally:
            self._ended.set()

    def _report(self, stage: str, done: int, total: int) -> None:
        if self._stop.is_set():
            raise Stopped
        if stage != self.stage:
            self._stage_began = time.monotonic(), done
        self.stage, self.done, self.total = stage, done, total

    @property
    def seconds_left(self) -> float | None:
        """Of this stage."""
        began, first = self._stage_began
        if (seconds := time.monotonic() - began) < _SECONDS_BEFORE_GUESSING or self.done <= first:
            return None
        return seconds * (self.total - self.done) / (self.done - first)

    def stop(self) -> None:
        self._stop.set()

    def ends_within(self, seconds: float) -> bool:
        return self._ended.wait(seconds)
