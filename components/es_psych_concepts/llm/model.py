"""What the back ends share: requests in, answers or failures out.

model = ServerModel("qwen3:4b", "http://localhost:11434")    # or HuggingFaceModel("google/flan-t5-base")
for answer in model.ask(["A prompt", Request("Another", schema={...}, temperature=0.8, seed=1)]):
    print(answer.failure or answer.value)
"""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Iterable  # noqa: UP035  (spacy-llm checks for this very Iterable)

from ..errors import UserError
from .cache import AnswerCache

_PIECE = re.compile(r"[^\W\d_]{1,4}|\S|\n")
# A reasoning model's thoughts are no answer, even where they were cut off. Some chat templates write the first tag.
_THOUGHTS = re.compile(r"\A(.*</think(ing)?>|\s*<think(ing)?>.*)", re.DOTALL)
REFUSED = "the model refused"
TOO_LONG = "the prompt did not fit the model's context; set --llm-context-length to the model's"
CUT_OFF = "the answer was cut off; raise --llm-max-tokens"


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


class Model(ABC):
    def __init__(self, name: str, cache: bool | str) -> None:
        self.name = name
        self.cache = cache

    # Not called `context_length`: spacy-llm would read that while the pipeline loads, and so fetch the model.
    @abstractmethod
    def room(self, answer_tokens: int) -> int:
        """How many tokens a prompt may have, if its answer may have so many."""

    @abstractmethod
    def identity(self) -> Any:
        """What, beside the request, decides the answer."""

    @abstractmethod
    def complete(self, requests: list[Request]) -> Iterator[tuple[int, Completion]]:
        """Each request's index and completion, as they become ready."""

    def check(self) -> None:
        if not self.name:
            raise UserError("Name a model: pass --llm-model, or set components.llm.model.name in the config.")

    def count_tokens(self, text: str) -> int:
        """On the high side for common tokenizers: a token for every four letters, and for each digit or mark."""
        return len(_PIECE.findall(text))

    def ask(self, requests: Iterable[str | Request]) -> list[Answer]:
        """One answer for each request, in order. Each is cached as it arrives, so a stopped run loses none."""
        asked = [Request(each) if isinstance(each, str) else each for each in requests]
        if not asked:
            return []
        self.check()
        identity = self.identity()
        keys = [_key(identity, request) for request in asked]
        with AnswerCache(self.cache) as cache:
            answers = {key: Answer(value, counts={"cached_answers": 1}) for key, value in cache.get(keys)}
            missing = {key: request for key, request in zip(keys, asked, strict=True) if key not in answers}
            order = list(missing)
            for index, completion in self.complete(list(missing.values())) if missing else ():
                key = order[index]
                answers[key] = _read(missing[key], completion)
                if answers[key].failure is None:
                    cache.put(key, answers[key].value)
        results = []
        for key in keys:
            results.append(answers[key])
            if key in missing:  # a request that is repeated was paid for once
                answers[key] = replace(answers[key], counts={"cached_answers": 1})
        return results

    def __call__(self, prompts: Iterable[Iterable[Any]]) -> Iterable[Iterable[Any]]:
        """What spacy-llm calls, with each Doc's prompts: a list of Questions from our tasks, strings from its own."""
        from .questions import put

        by_doc = [list(each) for each in prompts]
        if all(isinstance(prompt, list) for each in by_doc for prompt in each):
            return [[replies] for replies in put(self, [questions for (questions,) in by_doc])]
        answers = iter(self.ask(prompt for each in by_doc for prompt in each))
        return [[_text(next(answers)) for _ in each] for each in by_doc]


def _text(answer: Answer) -> str:
    """spacy-llm's own tasks would read a failure as "nothing found", so it stops the run."""
    if answer.failure:
        raise UserError(f"The model gave no answer: {answer.failure}.")
    return answer.value


def _key(identity: Any, request: Request) -> str:
    settings = {name: value for name, value in vars(request).items() if name != "read"}
    return hashlib.sha256(json.dumps([identity, settings], sort_keys=True).encode()).hexdigest()


def _read(request: Request, completion: Completion) -> Answer:
    text = _THOUGHTS.sub("", completion.text).strip()
    try:
        if completion.failure:
            raise Failure(completion.failure)
        if completion.is_cut and not (request.may_be_cut and text):
            raise Failure(CUT_OFF)
        if not text:
            raise Failure("the answer was empty")
        return Answer(request.read(text), counts=completion.counts)
    except Failure as failure:
        return Answer(failure=str(failure), counts={**completion.counts, **failure.counts, "failed_answers": 1})
