"""Requests to an OpenAI-compatible chat endpoint: concurrent, retried, and never sent anywhere else."""

import json
import os
import ssl
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from multiprocessing.pool import ThreadPool
from typing import Any

import httpx
from tenacity import RetryCallState, Retrying, retry_if_exception_type

from .outage import Outage
from .requests import REFUSED, TOO_LONG, Completion, Failure, Request

KEY_VARIABLE = "PSYCH_CONCEPTS_LLM_KEY"
MAX_RESPONSE_BYTES = 4_000_000
FIRST_PAUSE = 0.5
MAX_PAUSE = 60.0
_HINTS = {401: f"; check {KEY_VARIABLE}", 403: f"; check {KEY_VARIABLE}", 404: "; check --llm-url and --llm-model"}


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


def _pause(state: RetryCallState) -> float:
    asked_for = getattr(state.outcome and state.outcome.exception(), "pause", 0.0)
    return min(max(asked_for, FIRST_PAUSE * 2 ** (state.attempt_number - 1)), MAX_PAUSE)


class Chat:
    def __init__(
        self, url: str, name: str, context_length: int, concurrency: int, timeout: float, retries: int
    ) -> None:
        self.url = url
        self.name = name
        self.context_length = context_length
        self.concurrency = concurrency
        self.timeout = timeout
        self.retries = retries
        self._takes_schemas = True
        self._outage = Outage(concurrency)
        self._ollama_context: int | None = None

    def complete(self, requests: list[Request]) -> Iterator[tuple[int, Completion]]:
        key = os.environ.get(KEY_VARIABLE, "").strip()
        client = httpx.Client(
            headers={b"Authorization": f"Bearer {key}".encode()} if key else None,
            timeout=self.timeout,
            limits=httpx.Limits(max_connections=None),
            verify=self.url.startswith("https") and ssl.create_default_context(),
            # A proxy variable or a redirect would take the note to a host that nobody named.
            trust_env=False,
            follow_redirects=False,
        )
        # Unlike an executor's, these threads do not hold up Ctrl-C until the server answers.
        with client, ThreadPool(min(self.concurrency, len(requests))) as pool:
            yield from pool.imap_unordered(lambda i: (i, self._with_retries(client, requests[i])), range(len(requests)))

    def _with_retries(self, client: httpx.Client, request: Request) -> Completion:
        if reason := self._outage.reason_not_to_ask():
            return Completion(failure=reason)
        counts: Counter[str] = Counter()
        retrying = Retrying(
            retry=retry_if_exception_type(_Busy),
            stop=lambda state: state.attempt_number > self.retries or not self._outage.is_worth_retrying,
            wait=_pause,
            before_sleep=lambda _: counts.update(retries=1),
            reraise=True,
        )
        try:
            content = retrying(self._post, client, request, counts)
            self._outage.answered()
            return self._completion(content, request, client, counts)
        except Failure as failure:
            if isinstance(failure, _ServerFailure):
                self._outage.failed(str(failure), failure.silent_for)
            return Completion(failure=str(failure), counts=dict(counts))

    def _post(self, client: httpx.Client, request: Request, counts: Counter[str]) -> bytes:
        body = {
            "model": self.name,
            "messages": [{"role": "user", "content": request.prompt}],
            "temperature": request.temperature,
            "seed": request.seed,
            "max_tokens": request.max_tokens,
            "stream": False,
        }
        if request.schema and self._takes_schemas:
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        counts["requests"] += 1
        response, content = self._send(client, body)
        status = response.status_code
        if status == 200:
            return content
        # The server's own message may quote the prompt, so it is searched and never shown.
        if status in (400, 422, 501) and "response_format" in body and _has(content, b"response_format", b"schema"):
            content = self._post(client, replace(request, schema=None), counts)
            # Only now is it known that the schema was the cause: an error of any kind may echo the request.
            self._takes_schemas = False
            return content
        if status in (408, 429) or status >= 500:
            raise _Busy(f"the server answered HTTP {status}", retry_after=response.headers.get("Retry-After", ""))
        if status in (400, 413) and _has(content, b"context"):
            raise Failure(TOO_LONG)
        hint = ", a redirect, which is not followed" if 300 <= status < 400 else _HINTS.get(status, "")
        raise _ServerFailure(f"the server answered HTTP {status}{hint}")

    def _send(self, client: httpx.Client, body: dict[str, Any]) -> tuple[httpx.Response, bytes]:
        started, content = time.monotonic(), bytearray()
        try:
            with client.stream("POST", f"{self.url}/chat/completions", json=body) as response:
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

    def _completion(self, content: bytes, request: Request, client: httpx.Client, counts: Counter[str]) -> Completion:
        try:
            data = json.loads(content)
            choice, usage = data["choices"][0], data.get("usage") or {}
            text, refusal = choice["message"].get("content") or "", choice["message"].get("refusal")
            tokens = {name: int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens")}
            text = text.strip()
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
            raise Failure("the response was not a chat completion") from None
        counts.update(tokens)
        ending = choice.get("finish_reason")
        if refusal or ending == "content_filter":
            raise Failure(REFUSED)
        if ending in ("abort", "error"):
            raise Failure("the server broke the answer off")
        if data.get("system_fingerprint") == "fp_ollama" and sum(tokens.values()) > self._real_context(client):
            raise Failure(TOO_LONG)
        # Where the server does not say why it ended, an open list tells; repair would close it and lose the rest.
        is_open = not ending and bool(request.schema) and text.count("[") > text.count("]")
        return Completion(text, is_cut=ending == "length" or is_open, counts=dict(counts))

    def _real_context(self, client: httpx.Client) -> int:
        """Ollama cuts a prompt to its context without a word, so ask it how much the loaded model takes."""
        if self._ollama_context is None:
            try:
                loaded = client.get(f"{self.url.removesuffix('/v1')}/api/ps").json()["models"]
                lengths = {model["name"].lower(): int(model["context_length"]) for model in loaded}
                self._ollama_context = lengths.get(self.name.lower()) or lengths[f"{self.name.lower()}:latest"]
            except (httpx.HTTPError, ValueError, LookupError, TypeError):
                return self.context_length
        return self._ollama_context


def _has(content: bytes, *words: bytes) -> bool:
    return any(word in content.lower() for word in words)
