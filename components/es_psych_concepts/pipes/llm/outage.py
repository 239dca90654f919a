"""Notice that a server is down, so that a run does not wait for it note after note."""

import logging
import threading
import time

_FAILURES_BORNE = 8
_MIN_SILENCES_BORNE = 4
# A silent server is left alone for this many times as long as it was last waited for.
_REST = 10

logger = logging.getLogger(__name__)


class Outage:
    def __init__(self, concurrency: int) -> None:
        # Notes on which the model hangs can hold every connection at once, while the server is well.
        self._silences_borne = max(concurrency, _MIN_SILENCES_BORNE)
        self._failures = self._silences = 0
        self._rest_until, self._reason = 0.0, ""
        self._lock = threading.Lock()

    @property
    def is_worth_retrying(self) -> bool:
        return self._failures < _FAILURES_BORNE

    def reason_not_to_ask(self) -> str | None:
        return f"not asked, after repeated failures: {self._reason}" if time.monotonic() < self._rest_until else None

    def answered(self) -> None:
        with self._lock:
            self._failures = self._silences = 0
            self._rest_until = 0.0

    def failed(self, reason: str, silent_for: float | None) -> None:
        """`silent_for` is how many seconds were spent in vain, if no response came at all."""
        with self._lock:
            self._failures += 1
            self._silences = 0 if silent_for is None else self._silences + 1
            if self._failures == _FAILURES_BORNE:
                logger.warning("The model's server keeps failing: %s. Notes fail until it answers again.", reason)
            if silent_for is not None and self._silences > self._silences_borne:
                self._rest_until, self._reason = time.monotonic() + _REST * silent_for, reason
