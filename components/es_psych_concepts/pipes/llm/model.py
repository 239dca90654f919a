"""What the back ends share: requests in, answers or failures out.

model = ServerModel("qwen3:4b", "http://localhost:11434")    # or HuggingFaceModel("google/flan-t5-base")
for answer in model.ask(["A prompt", Request("Another", schema={...}, temperature=0.8, seed=1)]):
    print(answer.failure or answer.value)
"""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Iterable  # noqa: UP035  (spacy-llm checks for this very Iterable)

from es_psych_concepts.core.errors import UserError

from .cache import AnswerCache
from .questions import put
from .requests import CUT_OFF, RAN_ON, Answer, Completion, Failure, Request

# Attention over longer prompts takes more memory than most machines have; `context_length` raises it.
DEFAULT_MAX_CONTEXT = 8192
_PIECE = re.compile(r"[A-Za-z][a-z]{1,3}|[A-Z]{1,2}|\S|\n")
# An answer is in a loop if it has its last so many characters three times.
_LOOP_LENGTH = 100
# A reasoning model's thoughts are no answer, even where they were cut off. Some chat templates write the first tag.
_THOUGHTS = re.compile(r"\A(.*</think(ing)?>|\s*<think(ing)?>.*)", re.DOTALL)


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

    def prepare(self) -> None:
        """Find out what `room` depends on."""
        self.check()

    def count_tokens(self, text: str) -> int:
        """On the high side for common tokenizers: a token for four small letters, two capitals or any other sign."""
        return len(_PIECE.findall(text))

    def ask(self, requests: Iterable[str | Request]) -> list[Answer]:
        """One answer for each request, in order."""
        answers = dict(self.answers([Request(each) if isinstance(each, str) else each for each in requests]))
        return [answers[index] for index in range(len(answers))]

    def answers(self, requests: list[Request]) -> Iterator[tuple[int, Answer]]:
        """Each request's index and answer, as they arrive. Each is cached at once, so a stopped run loses none."""
        if not requests:
            return
        self.check()
        identity, waiting = self.identity(), defaultdict(list)
        for index, request in enumerate(requests):
            waiting[_key(identity, request)].append(index)
        with AnswerCache(self.cache) as cache:
            for key, value in cache.get(list(waiting)):
                yield from ((index, Answer(value, counts={"cached_answers": 1})) for index in waiting.pop(key))
            keys = list(waiting)
            for number, completion in self.complete([requests[waiting[key][0]] for key in keys]) if keys else ():
                first, *repeats = waiting[keys[number]]
                answer = _read(requests[first], completion)
                if answer.failure is None:
                    cache.put(keys[number], answer.value)
                yield first, answer
                yield from ((index, replace(answer, counts={"cached_answers": 1})) for index in repeats)

    def __call__(self, prompts: Iterable[Iterable[Any]]) -> Iterable[Iterable[Any]]:
        """What spacy-llm calls, with each Doc's prompts: a list of Questions from our tasks, strings from its own."""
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
    settings = {name: value for name, value in vars(request).items() if name not in ("read", "enough_tokens")}
    return hashlib.sha256(json.dumps([identity, settings], sort_keys=True).encode()).hexdigest()


def _read(request: Request, completion: Completion) -> Answer:
    text = _THOUGHTS.sub("", completion.text).strip()
    try:
        if completion.failure:
            raise Failure(completion.failure)
        if completion.is_cut and not (request.may_be_cut and text):
            raise Failure(RAN_ON if text.count(text[-_LOOP_LENGTH:]) >= 3 else CUT_OFF)
        if not text:
            raise Failure("the answer was empty")
        return Answer(request.read(text), counts=completion.counts)
    except Failure as failure:
        return Answer(failure=str(failure), counts={**completion.counts, **failure.counts, "failed_answers": 1})
