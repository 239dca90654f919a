"""The task that `train lora` teaches: a sentence goes in, and a short line comes out for each mention.

Note: niega alucinaciones, pero no pega el ojo
=> alucinaciones = hallucinations, negated: niega
 no pega el ojo = insomnia
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from spacy.tokens import Doc

from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.keys import LLM_KEY
from es_psych_concepts.core.mention import FLAGS, Evidence, Mention
from es_psych_concepts.core.spans import set_status
from es_psych_concepts.matching.passages import passages
from es_psych_concepts.matching.quotes import Quotes
from es_psych_concepts.matching.words import words_of

from ..prompts import fill
from ..questions import Question, Reply, prompt_of
from ..reading import key_of
from ..requests import Failure
from .base import Task, span_at

_NONE = "none"
_LINE = re.compile(r"(.+) = ([^=]+)")
# With the start and the end of its cue.
_Flag = tuple[str, int | None, int | None]
# Start, end, concept and flags.
_Answered = tuple[int, int, str, list[_Flag]]


def sentences_of(doc: Doc) -> Iterator[tuple[int, int]]:
    """The start and the end of what the model reads at once."""
    tokens = words_of(doc).tokens
    for first, words in passages(doc):
        span = doc[tokens[first] : tokens[first + len(words) - 1] + 1]
        yield span.start_char, span.end_char


class TunedTask(Task):
    """A mention to which the model gives no flag gets its status from the rules, which also see the headings."""

    kind = "tuned"
    default_max_tokens = 512
    tokens_per_word = 14

    def questions(self, doc: Doc) -> list[Question]:
        note = doc.text
        return [self._question(note, start, end) for start, end in sentences_of(doc)]

    def _question(self, note: str, start: int, end: int) -> Question:
        settings = {"prompt": self._prompt, "read_as": f"{self.kind} {self.vocabulary.hash}"}
        return self.question(note, {}, start=start, end=end, read=self._read, **settings)

    def _prompt(self, text: str) -> str:
        return fill(self.template, _plain(text))

    def training_pair(self, text: str, labelled: Sequence[Mention]) -> tuple[str, str]:
        """The prompt for a sentence, and its right answer."""
        lines = []
        for span in labelled:
            cues = {cue.flag: f": {key_of(text[cue.start : cue.end])}" for cue in span.cues}
            fields = [span.label.replace("_", " "), *(flag + cues.get(flag, "") for flag in span.flags)]
            # After a blank, the words are the same tokens as in the prompt, which makes them easy to copy.
            lines.append(f" {_plain(text[span.start : span.end])} = {', '.join(fields)}")
        return prompt_of(self._question(text, 0, len(text))), "\n".join(lines) or f" {_NONE}"

    def _read(self, answer: str, text: str, counts: Counter[str]) -> list[_Answered]:
        if answer == _NONE:
            return []
        quotes, previous = Quotes(text), 0
        mentions: dict[tuple[int, int, str], _Answered] = {}
        for quote, name, cues in map(_fields, answer.splitlines()):
            places, concepts = quotes.find(quote), self._names.concepts(name)
            counts["dropped_quotes"] += not places
            counts["unknown_names"] += not concepts
            for concept in concepts:
                if free := [place for place in places if (*place, concept) not in mentions]:
                    previous, end = next((place for place in free if place[0] >= previous), free[0])
                    flags = [_flag(flag, quotes.find(cue), previous) for flag, cue in cues.items()]
                    mentions[previous, end, concept] = previous, end, concept, flags
        return list(mentions.values())

    def annotate(self, doc: Doc, replies: list[Reply]) -> None:
        spans = {}
        for reply in replies:
            offset = reply.question.start
            for start, end, concept, flags in reply.value:
                span = span_at(doc, offset + start, offset + end, concept)
                spans[span.start, span.end, concept] = span
                if flags:
                    cues = ((flag, [offset + at for at in cue if at is not None]) for flag, *cue in flags)
                    set_status(span, [Evidence(flag, LLM_KEY, *cue) for flag, cue in cues])
        doc.spans[LLM_KEY] = [spans[key] for key in sorted(spans)]


def _plain(text: str) -> str:
    """Capitals and accents cost tokens, and a model would have to learn each word in every spelling."""
    return " ".join(fold(text).split())


def _fields(line: str) -> tuple[str, str, dict[str, str]]:
    """A line's quote, its concept's name, and the cue of each flag."""
    if not (match := _LINE.fullmatch(line)):
        raise Failure("the answer did not have the form that `train lora` teaches")
    name, *statuses = match[2].split(",")
    cues = {flag.strip(): cue for flag, _, cue in (status.partition(":") for status in statuses)}
    if not cues.keys() <= set(FLAGS):
        raise Failure("the answer had a status that could not be read")
    return match[1], name, cues


def _flag(name: str, places: list[tuple[int, int]], mention_start: int) -> _Flag:
    """With the place of its cue that is nearest to the mention."""
    start, end = min(places, key=lambda place: abs(place[0] - mention_start)) if places else (None, None)
    return name, start, end
