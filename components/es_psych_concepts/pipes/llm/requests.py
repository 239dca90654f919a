"""What is sent to a model, and what comes back."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

REFUSED = "the model refused"
TOO_LONG = "the prompt did not fit the model's context; set --llm-context-length to the model's"
CUT_OFF = "the answer was cut off; raise --llm-max-tokens"
RAN_ON = "the answer ran on, repeating itself"


class Failure(Exception):
    """Why there is no usable answer. The message goes into tables and logs, so it never holds note text."""

    def __init__(self, reason: str, **counts: int) -> None:
        super().__init__(reason)
        self.counts = counts


@dataclass(frozen=True)
class Request:
    prompt: str
    schema: dict[str, Any] | None = None
    temperature: float = 0.0
    # Above temperature 0, the same prompt needs another seed to get another answer.
    seed: int = 0
    max_tokens: int = 512
    # Turns the model's text into plain data, or raises Failure. Only its result is cached.
    read: Callable[[str], Any] = str
    # Names the reader, and whatever it depends on that is not in the prompt.
    read_as: str = "text"
    # Whether the start of an answer is enough.
    may_be_cut: bool = False
    # What any right answer fits in, where that is less than `max_tokens`. A whole answer does not depend on it.
    enough_tokens: int | None = None

    @property
    def longest_answer(self) -> int:
        return min(self.max_tokens, self.enough_tokens or self.max_tokens)


@dataclass(frozen=True)
class Completion:
    text: str = ""
    failure: str | None = None
    is_cut: bool = False
    counts: dict[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Answer:
    """`value` is what the request's reader made of the text: by default the text itself."""

    value: Any = None
    failure: str | None = None
    counts: dict[str, int] = field(default_factory=dict)
