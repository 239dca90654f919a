"""What the tasks share: spacy-llm's protocol, the prompt, and how failures and counts reach the Doc."""

from abc import ABC, abstractmethod
from collections import Counter
from functools import cached_property, partial
from typing import Any, ClassVar, Iterable  # noqa: UP035  (spacy-llm checks for this very Iterable)

from jinja2 import Template
from spacy.tokens import Doc, Span

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.keys import LLM_KEY
from es_psych_concepts.core.mention import TASKS, is_affirmed
from es_psych_concepts.core.spans import flags_of

from ...base import VocabularyPipe
from ..names import Names
from ..prompts import fill, load_prompt
from ..questions import Question, Replies, Reply

_MAX_TOKENS_ASIDE = 60


class Task(VocabularyPipe, ABC):
    """The task of spacy-llm's component `llm`: what to ask a language model about a note.

    A subclass makes the questions, and writes the replies to the Doc. The model splits what is too long.

    Extensions:
        doc.spans["llm"]: The mentions, from a task that quotes the note.
        doc._.note_labels: The concepts of the whole note, from a task that does not.
        doc._.failures: Why an answer could not be had or read. Such a note has failed, and is not negative.
        doc._.counts: Requests, tokens, retries and what was dropped from the answers.

    Parameters:
        vocabulary: A vocabulary's name or folder.
        prompt: A prompt's name, or a file.
        max_tokens: The longest answer. None leaves that to the task, which goes by the length of the note.
        asks: For a task that does not quote, whether it lists the "affirmed" concepts or all that are "mentioned".

    Example:
        >>> import es_psych_concepts
        >>> nlp = es_psych_concepts.load(exclude=["llm"])
        >>> config = {
        ...     "task": {"@llm_tasks": "es_psych_concepts.Presence.v1", "asks": "mentioned"},
        ...     "model": {"@llm_models": "es_psych_concepts.Server.v1", "name": "qwen2.5:14b"},
        ... }
        >>> nlp.add_pipe("llm", before="merge", config=config).task.kind  # nothing is sent until a note is read
        'presence'
    """

    # The task's prompts are the files prompts/KIND.NAME.jinja.
    kind: ClassVar[str]
    default_max_tokens: ClassVar[int]
    # The most that a right answer takes for each word of the note. None if it does not grow with the note.
    tokens_per_word: ClassVar[int | None] = None
    # Whether the model is to tell what a note affirms, or only what it mentions.
    asks = "mentioned"

    def __init__(self, vocabulary: str = "psychiatry", prompt: str = "basic", max_tokens: int | None = None) -> None:
        super().__init__(self.kind, vocabulary)
        self.prompt = prompt
        self.max_tokens = max_tokens or self.default_max_tokens
        self._tokens_per_word = None if max_tokens else self.tokens_per_word

    @abstractmethod
    def questions(self, doc: Doc) -> list[Question]: ...

    @abstractmethod
    def annotate(self, doc: Doc, replies: list[Reply]) -> None:
        """Write the replies that did not fail to the Doc."""

    @cached_property
    def template(self) -> Template:
        return load_prompt(self.kind, self.prompt, self.vocabulary)

    @cached_property
    def _names(self) -> Names:
        return Names(self.vocabulary)

    def check(self) -> None:
        """Raise now what a wrong setting would raise at the first note."""
        _ = self.template

    def question(self, note: str, variables: dict[str, Any], **settings: Any) -> Question:
        """About the whole note, with this task's prompt, unless `settings` say otherwise."""
        prompt = partial(fill, self.template, **variables)
        defaults: dict[str, Any] = {"start": 0, "end": len(note), "prompt": prompt, "max_tokens": self.max_tokens}
        defaults |= {"read_as": self.kind, "tokens_per_word": self._tokens_per_word}
        return Question(note, **(defaults | settings))

    def questions_on(self, doc: Doc, concept: str) -> list[Question]:
        """Those that it takes to learn of this one concept."""
        about_others = self.vocabulary.concepts.keys() - {concept}
        return [each for each in self.questions(doc) if getattr(each.about, "id", each.about) not in about_others]

    def has_found(self, doc: Doc, concept: str) -> bool:
        """Whether the model's own answer gives the Doc what was asked: the concept, or a kind of it."""
        spans = (span for span in doc.spans[LLM_KEY] if self.asks == "mentioned" or is_affirmed(flags_of(span)))
        labels = (*doc._.note_labels, *(span.label_ for span in spans))
        return any(concept in self.vocabulary.lineage(label) for label in labels)

    def generate_prompts(self, docs: Iterable[Doc]) -> Iterable[Any]:
        return (self.questions(doc) for doc in docs)

    def parse_responses(self, docs: Iterable[Doc], responses: Iterable[Any]) -> Iterable[Doc]:
        for doc, (replies,) in zip(docs, responses, strict=True):
            if not isinstance(replies, Replies):
                raise UserError("This task needs es_psych_concepts.Server.v1 or HuggingFace.v1 as its model.")
            failures = dict.fromkeys(f"llm: {reply.failure}" for reply in replies.each if reply.failure)
            doc._.failures = (*doc._.failures, *failures)
            doc._.counts = dict(Counter(doc._.counts) + replies.counts)
            doc.spans[LLM_KEY] = []
            self.annotate(doc, [reply for reply in replies.each if not reply.failure])
            yield doc


class LabellingTask(Task):
    """A task without evidence. Its labels have no status, so `asks` says which are wanted: affirmed or mentioned."""

    def __init__(
        self, vocabulary: str = "psychiatry", prompt: str = "basic", max_tokens: int | None = None, asks: str = TASKS[0]
    ) -> None:
        if asks not in TASKS:
            raise UserError(f"A task asks what is {' or what is '.join(TASKS)}, not '{asks}'.")
        super().__init__(vocabulary, prompt, max_tokens)
        self.asks = asks

    def annotate(self, doc: Doc, replies: list[Reply]) -> None:
        labels = {label for reply in replies for label in self.labels_in(reply)}
        doc._.note_labels = tuple(sorted(labels.union(doc._.note_labels)))

    def labels_in(self, reply: Reply) -> list[str]:
        return reply.value


def span_at(doc: Doc, start: int, end: int, label: str) -> Span:
    span = doc.char_span(start, end, label=label, span_id=LLM_KEY, alignment_mode="expand")
    assert span is not None
    return span


def passage_around(span: Span) -> dict[str, int]:
    """A Question's `start` and `end` for the span's sentences, or for the near part of one that runs on."""
    first = max(span[0].sent.start, span.start - _MAX_TOKENS_ASIDE)
    passage = span.doc[first : min(span[-1].sent.end, span.end + _MAX_TOKENS_ASIDE)]
    return {"start": passage.start_char, "end": passage.end_char}
