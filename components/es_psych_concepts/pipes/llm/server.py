"""A model behind an OpenAI-compatible server: Ollama, llama.cpp, vLLM."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .model import Model
from .requests import Completion, Request

if TYPE_CHECKING:
    from .chat import Chat

DEFAULT_URL = "http://localhost:11434"
# What Ollama gives a model unless it is told otherwise.
_DEFAULT_CONTEXT = 4096
_CHAT_TEMPLATE_TOKENS = 64


class ServerModel(Model):
    """Refuses a `url` that is not on this machine, unless its host is among `allow_hosts`."""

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
    ) -> None:
        super().__init__(name, cache)
        self.url = url
        self.allow_hosts = allow_hosts or []
        self._context_length = context_length or _DEFAULT_CONTEXT
        self._limits = concurrency, timeout, retries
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

        return Chat(api_url(self.url, self.allow_hosts, self.name), self.name, self._context_length, *self._limits)

    def check(self) -> None:
        _ = self._chat
        super().check()

    def room(self, answer_tokens: int) -> int:
        return self._context_length - answer_tokens - _CHAT_TEMPLATE_TOKENS

    def identity(self) -> Any:
        return self._chat.url, self.name

    def complete(self, requests: list[Request]) -> Iterator[tuple[int, Completion]]:
        return self._chat.complete(requests)
