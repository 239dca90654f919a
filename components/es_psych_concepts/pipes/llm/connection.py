"""HTTP to a model's server: bounded, retried, and never sent anywhere else."""

import json
import os
import ssl
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, TypeVar

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type

from .outage import Outage
from .requests import Failure

KEY_VARIABLE = "PSYCH_CONCEPTS_LLM_KEY"
MAX_RESPONSE_BYTES = 4_000_000
FIRST_PAUSE = 0.5
MAX_PAUSE = 60.0
_HINTS = {401: f"; check {KEY_VARIABLE}", 403: f"; check {KEY_VARIABLE}", 404: "; check --llm-url and --llm-model"}
_NOT_IMPLEMENTED = 501

T = TypeVar("T")


class _ServerFailure(Failure):
    """One that is not the note's doing. `silent_for` is the seconds that were waited, if no response came."""

    def __init__(self, reason: str, silent_for: float | None = None) -> None:
        super().__init__(reason)
        self.silent_for = silent_for


class _Busy(_ServerFailure):
    """One that may pass."""

    def __init__(self, reason: str, silent_for: float | None = None, retry_after: str = "") -> None:
        super().__init__(reason, silent_for)
        self.pause = float(retry_after) if retry_after.isdecimal() else 0.0


def failure_of(response: httpx.Response) -> Failure:
    """The server's own message may quote the prompt, so it is never shown."""
    status = response.status_code
    if status in (408, 429) or status >= 500:
        return _Busy(f"the server answered HTTP {status}", retry_after=response.headers.get("Retry-After", ""))
    hint = ", a redirect, which is not followed" if 300 <= status < 400 else _HINTS.get(status, "")
    return _ServerFailure(f"the server answered HTTP {status}{hint}")


def _pause(state: RetryCallState) -> float:
    asked_for = getattr(state.outcome and state.outcome.exception(), "pause", 0.0)
    return min(max(asked_for, FIRST_PAUSE * 2 ** (state.attempt_number - 1)), MAX_PAUSE)


class Connection:
    def __init__(self, url: str, concurrency: int, timeout: float, retries: int) -> None:
        self.url = url
        self.timeout = timeout
        self.retries = retries
        self._outage = Outage(concurrency)

    def client(self) -> httpx.Client:
        key = os.environ.get(KEY_VARIABLE, "").strip()
        return httpx.Client(
            headers={b"Authorization": f"Bearer {key}".encode()} if key else None,
            timeout=self.timeout,
            limits=httpx.Limits(max_connections=None),
            verify=self.url.startswith("https") and ssl.create_default_context(),
            # A proxy variable or a redirect would take the note to a host that nobody named.
            trust_env=False,
            follow_redirects=False,
        )

    def with_retries(self, attempt: Callable[[], T], counts: Counter[str]) -> T:
        if reason := self._outage.reason_not_to_ask():
            raise Failure(reason)
        retrying = Retrying(
            retry=retry_if_exception_type(_Busy),
            stop=lambda state: state.attempt_number > self.retries or not self._outage.is_worth_retrying,
            wait=_pause,
            before_sleep=lambda _: counts.update(retries=1),
            reraise=True,
        )
        try:
            result = retrying(attempt)
        except _ServerFailure as failure:
            self._outage.failed(str(failure), failure.silent_for)
            raise
        self._outage.answered()
        return result

    def fetch(self, client: httpx.Client, path: str, body: dict[str, Any] | None) -> dict[str, Any]:
        """The JSON object at a path under the server's root. It is empty if the server has none there."""
        response, content = self.send(client, self.url.removesuffix("/v1") + path, body)
        if response.status_code != _NOT_IMPLEMENTED and isinstance(failure := failure_of(response), _Busy):
            raise failure
        try:
            data = json.loads(content) if response.status_code == 200 else None
        except (ValueError, RecursionError):
            data = None
        return data if isinstance(data, dict) else {}

    def send(self, client: httpx.Client, url: str, body: dict[str, Any] | None) -> tuple[httpx.Response, bytes]:
        started, content = time.monotonic(), bytearray()
        try:
            with client.stream("POST" if body else "GET", url, json=body) as response:
                for chunk in response.iter_bytes():
                    content += chunk
                    if len(content) > MAX_RESPONSE_BYTES:
                        raise Failure(f"the response was over {MAX_RESPONSE_BYTES:,} bytes")
                    if time.monotonic() - started > self.timeout:
                        raise httpx.ReadTimeout("")
        except httpx.TimeoutException:
            raise _ServerFailure(f"no answer in {self.timeout:g} seconds (--llm-timeout)", self.timeout) from None
        except httpx.ConnectError:
            reason = f"no connection to {self.url}; start the server, or check --llm-url"
            raise _Busy(reason, time.monotonic() - started) from None
        except httpx.HTTPError as error:
            raise _Busy(f"the connection to {self.url} broke ({type(error).__name__})") from None
        return response, bytes(content)
