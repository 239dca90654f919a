"""Questions about a note, put to a model in as many parts as its context needs."""

import math
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Protocol

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.progress import note_answered

from .requests import CUT_OFF, TOO_LONG, Answer, Request

_MIN_ROOM = 48
# How often a part is halved when the model finds it, or its answer, too long after all.
_MAX_HALVINGS = 2
_MIN_HALVED_LENGTH = 200
_OVERLAP = 200
# An answer's frame, such as the start and the end of its JSON, counts as this many words.
_FRAME_WORDS = 2
_WORD = re.compile(r"\w+")
_PARAGRAPH_END, _SENTENCE_END, _SPACE = re.compile(r"\n\s*?\n"), re.compile(r"[.!?]\s+"), re.compile(r"\s+")
# A chat template's markers and our prompts' own tags, which a note must not be able to write.
_MARKER = re.compile(r"<(?=[|｜]|/?[A-Za-z_]\w{0,30}>)|\[(?=/?(INST|THINK|SYSTEM_PROMPT|AVAILABLE_TOOLS|TOOL_\w+)\])")


class Answerer(Protocol):
    """What the questions need of a model."""

    def prepare(self) -> None: ...

    def room(self, answer_tokens: int) -> int: ...

    def count_tokens(self, text: str) -> int: ...

    def answers(self, requests: list[Request]) -> Iterator[tuple[int, Answer]]: ...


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
    # A right answer takes at most this many tokens for each word of the text. None leaves the bound to `max_tokens`.
    tokens_per_word: int | None = None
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
    pending = [(note, question) for note, questions in enumerate(questions_by_note) for question in questions]
    if pending:
        model.prepare()
    while pending:
        parts = [(note, part) for note, question in pending for part in _parts(model, question)]
        unanswered = Counter(note for note, _ in parts)
        further: dict[int, list[Question]] = {}
        replies: dict[int, Reply | None] = {}
        for index, answer in model.answers([_request(part) for _, part in parts]):
            note, part = parts[index]
            replies[index], further[index] = _take(part, answer, results[note].counts)
            unanswered[note] += len(further[index]) - 1
            if not unanswered[note]:
                note_answered()
        # In the order of the questions, whichever was answered first.
        pending = [(note, question) for index, (note, _) in enumerate(parts) for question in further[index]]
        for index, (note, _) in enumerate(parts):
            results[note].each += filter(None, [replies[index]])
    for result in results:
        result.each.sort(key=lambda reply: reply.question.start)
    return results


def _take(part: Question, answer: Answer, counts: Counter[str]) -> tuple[Reply | None, list[Question]]:
    """The reply, if there is one yet, and what must be asked next."""
    counts.update(answer.counts)
    if answer.failure in (TOO_LONG, CUT_OFF) and _can_be_halved(part, answer.failure):
        return None, list(_cut(replace(part, halvings=part.halvings + 1), 0.5))
    if answer.failure:
        return Reply(part, failure=answer.failure), []
    value, read_counts = answer.value
    counts.update(read_counts)
    reply = Reply(part, value)
    return reply, part.follow_up(reply) if part.follow_up else []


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
        enough_tokens=(question.tokens_per_word or 0) * (len(_WORD.findall(question.text)) + _FRAME_WORDS) or None,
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
            "model's context. Raise the server's context or --llm-context-length, or use a shorter --llm-prompt or "
            "another --llm-task."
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
