"""What the back ends share: requests in, answers or failures out.

model = ServerModel("qwen3:4b", "http://localhost:11434")    # or HuggingFaceModel("google/flan-t5-base")
for answer in model.ask(["A prompt", Request("Another", schema={...}, temperature=0.8, seed=1)]):
    print(answer.failure or answer.value)
"""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, Iterable  # noqa: UP035  (spacy-llm checks for this very Iterable)

from es_psych_concepts.core.errors import UserError

from .cache import AnswerCache
from .questions import put
from .requests import CUT_OFF, Answer, Completion, Failure, Request

_PIECE = re.compile(r"[^\W\d_]{1,4}|\S|\n")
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
