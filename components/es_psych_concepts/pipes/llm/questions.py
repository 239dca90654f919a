"""Questions about a note, put to a model in as many parts as its context needs."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol

from es_psych_concepts.core.errors import UserError

from .requests import CUT_OFF, TOO_LONG, Answer, Request

_MIN_ROOM = 48
# How often a part is halved when the model finds it, or its answer, too long after all.
_MAX_HALVINGS = 2
_MIN_HALVED_LENGTH = 200
_OVERLAP = 200
_PARAGRAPH_END, _SENTENCE_END, _SPACE = re.compile(r"\n\s*?\n"), re.compile(r"[.!?]\s+"), re.compile(r"\s+")
# A chat template's markers and our prompts' own tags, which a note must not be able to write.
_MARKER = re.compile(r"<(?=[|｜]|/?[A-Za-z_]\w{0,30}>)|\[(?=/?(INST|THINK|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_\w+)\])")


class Answerer(Protocol):
    """What the questions need of a model."""

    def room(self, answer_tokens: int) -> int: ...

    def count_tokens(self, text: str) -> int: ...

    def ask(self, requests: Iterable[str | Request]) -> list[Answer]: ...


@dataclass(frozen=True)
class Question:
    """About `note[start:end]`."""

    note: str
    start: int
    end: int
    prompt: Callable[[str], str]
    # From the model's answer, the text asked about and a counter, to plain data; or it raises Failure.
    # The result is cached, so it holds offsets into that text and never its words.
    read: Callable[[str, str, Counter[str]], Any]
    # Names the reader, and whatever it depends on that is not in the prompt.
    read_as: str
    max_tokens: int
    schema: dict[str, Any] | None = None
    may_be_cut: bool = False
    # For the task, to know the reply by.
    about: Any = None
    follow_up: "Callable[[Reply], list[Question]] | None" = None
    halvings: int = 0

    @property
    def text(self) -> str:
        return self.note[self.start : self.end]


@dataclass(frozen=True)
class Reply:
    """`question` covers the part that was answered. A reply has a value or a failure."""

    question: Question
    value: Any = None
    failure: str | None = None


@dataclass
class Replies:
    """All that was answered about one note, and what that took."""

    each: list[Reply] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)


def put(model: Answerer, questions_by_note: list[list[Question]]) -> list[Replies]:
    results = [Replies() for _ in questions_by_note]
    pending = [(result, q) for result, questions in zip(results, questions_by_note, strict=True) for q in questions]
    while pending:
        parts = [(result, part) for result, question in pending for part in _parts(model, question)]
        pending = []
        for (result, part), answer in zip(parts, model.ask(_request(part) for _, part in parts), strict=True):
            result.counts.update(answer.counts)
            if answer.failure in (TOO_LONG, CUT_OFF) and _can_be_halved(part, answer.failure):
                pending += [(result, half) for half in _cut(replace(part, halvings=part.halvings + 1), 0.5)]
            elif answer.failure:
                result.each.append(Reply(part, failure=answer.failure))
            else:
                value, counts = answer.value
                result.counts.update(counts)
                result.each.append(reply := Reply(part, value))
                pending += [(result, question) for question in (part.follow_up(reply) if part.follow_up else ())]
    for result in results:
        result.each.sort(key=lambda reply: reply.question.start)
    return results


def prompt_of(question: Question) -> str:
    return question.prompt(_MARKER.sub("(", question.text))


def _request(question: Question) -> Request:
    return Request(
        prompt_of(question),
        schema=question.schema,
        max_tokens=question.max_tokens,
        read=partial(_read, question),
        read_as=question.read_as,
        may_be_cut=question.may_be_cut,
    )


def _read(question: Question, answer: str) -> tuple[Any, dict[str, int]]:
    counts: Counter[str] = Counter()
    return question.read(answer, question.text, counts), dict(+counts)


def _can_be_halved(part: Question, failure: str) -> bool:
    could_help = failure == TOO_LONG or not part.may_be_cut
    return could_help and part.halvings < _MAX_HALVINGS and part.end - part.start >= _MIN_HALVED_LENGTH


def _parts(model: Answerer, question: Question) -> Iterator[Question]:
    if not question.text.strip():
        return
    limit, tokens = model.room(question.max_tokens), model.count_tokens(prompt_of(question))
    if tokens <= limit:
        yield question
        return
    fixed = model.count_tokens(question.prompt(""))
    if limit - fixed < _MIN_ROOM:
        raise UserError(
            f"The prompt ({fixed:,} tokens) and its answer ({question.max_tokens:,}) leave no room for a note in the "
            "model's context. Raise --llm-context-length, or use a shorter --llm-prompt or another --llm-task."
        )
    count = math.ceil((tokens - fixed) / (limit - fixed))
    for piece in _cut(question, count // 2 / count):
        yield from _parts(model, piece)


def _cut(question: Question, share: float) -> tuple[Question, Question]:
    """In two, near `share` of its length. Where that must be inside a sentence, the two overlap."""
    note, length = question.note, question.end - question.start
    aim, leeway = question.start + int(length * share), length // 6

    def nearest(boundary: re.Pattern[str], position: int, leeway: int) -> int | None:
        ends = (match.end() for match in boundary.finditer(note, position - leeway, position + leeway))
        return min(ends, key=lambda end: abs(end - position), default=None)

    if clean := nearest(_PARAGRAPH_END, aim, leeway) or nearest(_SENTENCE_END, aim, leeway):
        return replace(question, end=clean), replace(question, start=clean)
    half = min(_OVERLAP // 2, leeway // 2)
    end, start = (nearest(_SPACE, position, half // 2) or position for position in (aim + half, aim - half))
    return replace(question, end=end), replace(question, start=start)
