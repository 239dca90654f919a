"""Requests to an OpenAI-compatible chat endpoint. None is sent before the server has been surveyed."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any

import httpx

from .connection import Connection, failure_of
from .gate import Gate
from .requests import REFUSED, TOO_LONG, Completion, Failure, Request
from .serving import Serving, survey

# The parts of a request that a server may not know, and the words of its complaint.
_OPTIONAL = {
    "response_format": (b"response_format", b"schema"),
    "reasoning_effort": (b"reasoning", b"think"),
    "chat_template_kwargs": (b"chat_template_kwargs",),
}
_TOO_LONG = (b"context", b"model length", b"max_model_len", b"too long")
# llama.cpp's, when the requests in its slots outgrow the context that they share.
_CROWDED = b"context size has been exceeded"
# A prompt that is within this share of the context from half of it may have been cut to that.
_NEAR = 0.05


class Chat:
    def __init__(
        self, connection: Connection, name: str, allow_hosts: list[str], concurrency: int, reasoning: str | None
    ) -> None:
        self.connection = connection
        self.name = name
        self.allow_hosts = allow_hosts
        self.concurrency = concurrency
        self.reasoning = reasoning
        self.serving: Serving | None = None
        self._unknown_parts: set[str] = set()
        self._gate = Gate(concurrency)

    def survey(self) -> Serving:
        """Raises Failure while the server cannot be reached."""
        if self.serving is None:
            with self.connection.client() as client:
                attempt = partial(survey, partial(self.connection.fetch, client), self.name, self.allow_hosts)
                self.serving = self.connection.with_retries(attempt, Counter())
        return self.serving

    def complete(self, requests: list[Request], context: int) -> Iterator[tuple[int, Completion]]:
        self.survey()
        # Unlike an executor's, these threads do not hold up Ctrl-C until the server answers.
        with self.connection.client() as client, ThreadPool(min(self.concurrency, len(requests))) as pool:
            complete = partial(self._complete, client, context)
            yield from pool.imap_unordered(lambda i: (i, complete(requests[i])), range(len(requests)))

    def _complete(self, client: httpx.Client, context: int, request: Request) -> Completion:
        counts: Counter[str] = Counter()

        def ask(request: Request) -> tuple[Completion, bool]:
            content = self.connection.with_retries(partial(self._post, client, self._body(request), counts), counts)
            completion, is_ollama = _completion(content, request)
            counts.update(completion.counts)
            return completion, is_ollama

        try:
            completion, is_ollama = ask(request)
            # Ollama cuts a prompt without a word: to its context or, in later releases, to about half of it.
            read = completion.counts["prompt_tokens"]
            if is_ollama and sum(completion.counts.values()) > context:
                raise Failure(TOO_LONG)
            if is_ollama and abs(read / context - 0.5) < _NEAR:
                # If it was whole, then a longer one counts more tokens.
                longer, _ = ask(Request(request.prompt + " 1 2 3", max_tokens=1))
                if longer.counts["prompt_tokens"] <= read:
                    raise Failure(TOO_LONG)
            return replace(completion, counts=dict(counts))
        except Failure as failure:
            return Completion(failure=str(failure), counts=dict(counts))

    def _body(self, request: Request) -> dict[str, Any]:
        body = {
            "model": self.name,
            "messages": [{"role": "user", "content": request.prompt}],
            "temperature": request.temperature,
            "seed": request.seed,
            "max_tokens": request.longest_answer,
            "stream": False,
            # Left to itself, a reasoning model spends the whole answer on its thoughts.
            "reasoning_effort": self.reasoning or "none",
            "chat_template_kwargs": {"enable_thinking": bool(self.reasoning)},
        }
        if request.schema:
            schema = {"name": "answer", "strict": True, "schema": request.schema}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return {part: value for part, value in body.items() if part not in self._unknown_parts}

    def _post(self, client: httpx.Client, body: dict[str, Any], counts: Counter[str]) -> bytes:
        counts["requests"] += 1
        with self._gate.passage() as width:
            response, content = self.connection.send(client, f"{self.connection.url}/chat/completions", body)
            status, complaint = response.status_code, content.lower()
            if is_crowded := status == 500 and _CROWDED in complaint and width > 1:
                self._gate.narrow(width)
        if status == 200:
            return content
        if is_crowded:
            counts["retries"] += 1
            return self._post(client, body, counts)
        for part, words in _OPTIONAL.items() if status in (400, 422, 501) else ():
            if part in body and any(word in complaint for word in words):
                content = self._post(client, {key: value for key, value in body.items() if key != part}, counts)
                # Only now is it known that this part was the cause: an error of any kind may echo the request.
                self._unknown_parts.add(part)
                return content
        if status in (400, 413, 422) and any(words in complaint for words in _TOO_LONG):
            raise Failure(TOO_LONG)
        raise failure_of(response)


def _completion(content: bytes, request: Request) -> tuple[Completion, bool]:
    """And whether it is Ollama's."""
    try:
        data = json.loads(content)
        choice, usage = data["choices"][0], data.get("usage") or {}
        text, refusal = choice["message"].get("content") or "", choice["message"].get("refusal")
        tokens = {name: int(usage.get(name) or 0) for name in ("prompt_tokens", "completion_tokens")}
        text = text.strip()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise Failure("the response was not a chat completion") from None
    ending, failure = choice.get("finish_reason"), None
    if refusal or ending == "content_filter":
        failure = REFUSED
    elif ending in ("abort", "error"):
        failure = "the server broke the answer off"
    # Where the server does not say why it ended, an open list tells; repair would close it and lose the rest.
    is_open = not ending and bool(request.schema) and text.count("[") > text.count("]")
    is_ollama = data.get("system_fingerprint") == "fp_ollama"
    return Completion(text, failure, ending == "length" or is_open, tokens), is_ollama
