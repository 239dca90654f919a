"""A model behind an OpenAI-compatible server: Ollama, llama.cpp, vLLM."""

from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .model import DEFAULT_MAX_CONTEXT, Model
from .requests import TOO_LONG, Completion, Failure, Request

if TYPE_CHECKING:
    from .chat import Chat

DEFAULT_URL = "http://localhost:11434"
# For a server that does not tell. It is what Ollama gives a model on a small machine.
_ASSUMED_CONTEXT = 4096
_CHAT_TEMPLATE_TOKENS = 64


class ServerModel(Model):
    """Refuses a `url` that is not on this machine, or a model that it passes on, unless the host is in `allow_hosts`.

    A reasoning model answers without thinking first, unless `reasoning` is an effort such as "low".
    """

    def __init__(
        self,
        name: str = "",
        url: str = DEFAULT_URL,
        allow_hosts: list[str] | None = None,
        context_length: int | None = None,
        concurrency: int = 4,
        timeout: float = 300.0,
        retries: int = 3,
        cache: bool | str = True,
        reasoning: str | None = None,
    ) -> None:
        super().__init__(name, cache)
        self.url = url
        self.allow_hosts = allow_hosts or []
        self.concurrency = concurrency
        self.reasoning = reasoning
        self._context_length = context_length
        self._patience = timeout, retries
        # With no name nothing can be sent, which spares the installed pipeline the import of httpx.
        if name:
            self.check()

    def __getstate__(self) -> dict[str, Any]:
        """For `n_process` on Windows. Each process keeps its own watch on the server."""
        return {name: value for name, value in vars(self).items() if name != "_chat"}

    @cached_property
    def _chat(self) -> "Chat":
        from .address import api_url
        from .chat import Chat
        from .connection import Connection

        connection = Connection(api_url(self.url, self.allow_hosts, self.name), self.concurrency, *self._patience)
        return Chat(connection, self.name, self.allow_hosts, self.concurrency, self.reasoning)

    def check(self) -> None:
        _ = self._chat
        super().check()

    def prepare(self) -> None:
        self.check()
        # The answers may all be in the cache. If not, `complete` tries again and reports why.
        with suppress(Failure):
            self._chat.survey()

    def room(self, answer_tokens: int) -> int:
        served = self._chat.serving and self._chat.serving.context
        wanted = self._context_length or (DEFAULT_MAX_CONTEXT if served else _ASSUMED_CONTEXT)
        return min(wanted, served or wanted) - answer_tokens - _CHAT_TEMPLATE_TOKENS

    def identity(self) -> Any:
        return self._chat.connection.url, self.name, *filter(None, [self.reasoning])

    def complete(self, requests: list[Request]) -> Iterator[tuple[int, Completion]]:
        try:
            serving = self._chat.survey()
        except Failure as failure:
            yield from ((index, Completion(failure=str(failure))) for index in range(len(requests)))
            return
        context, fitting = serving.context or self._context_length or _ASSUMED_CONTEXT, []
        for index, request in enumerate(requests):
            # Other servers count for themselves, and refuse.
            if serving.is_ollama and self.count_tokens(request.prompt) + request.longest_answer > context:
                yield index, Completion(failure=TOO_LONG)
            else:
                fitting.append(index)
        for number, completion in self._chat.complete([requests[i] for i in fitting], context) if fitting else ():
            yield fitting[number], completion
