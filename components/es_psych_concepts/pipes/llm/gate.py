"""Let fewer requests through at once when they prove to crowd each other out."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Gate:
    def __init__(self, width: int) -> None:
        self._width, self._inside = width, 0
        self._changed = threading.Condition()

    @contextmanager
    def passage(self) -> Iterator[int]:
        """Gives the width at which the request went through."""
        with self._changed:
            self._changed.wait_for(lambda: self._inside < self._width)
            self._inside += 1
            width = self._width
        try:
            yield width
        finally:
            with self._changed:
                self._inside -= 1
                self._changed.notify_all()

    def narrow(self, too_wide: int) -> None:
        with self._changed:
            self._width = min(self._width, max(1, too_wide // 2))
