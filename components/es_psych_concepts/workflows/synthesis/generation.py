"""Ask a language model for sentences. It is shown a vocabulary's phrases and concepts, never a note."""

import json
import random
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import cycle, islice
from typing import Any, NamedTuple

from spacy.util import minibatch
from tqdm import tqdm

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import FLAGS, Mention
from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.matching.quotes import Quotes
from es_psych_concepts.pipes.llm.model import Model
from es_psych_concepts.pipes.llm.prompts import fill, load_prompt
from es_psych_concepts.pipes.llm.requests import Request
from es_psych_concepts.vocabulary import Vocabulary

from .sentences import Sentence
from .wordings import Wordings

SEEDED_TEMPERATURE = 0.8
OTHER_TEMPERATURE = 0.99
_MAX_TOKENS = 120
_BATCH = 32
# Every second sentence is affirmed, and the flags share the rest.
_STATUSES = [status for flag in FLAGS for status in ((), (flag,))]
_AROUND = re.compile(r"^(?:[-*•]|\d+[.)])\s+|[\[\]*]")


class _Order(NamedTuple):
    request: Request
    concept: str = ""
    phrase: str = ""
    flags: tuple[str, ...] = ()


def language_settings(vocabulary: Vocabulary) -> dict[str, Any]:
    return json.loads((ASSETS / "languages" / vocabulary.language / "synthesis.json").read_text(encoding="utf-8"))


def generate(
    model: Model,
    vocabulary: Vocabulary,
    concepts: Iterable[str],
    per_concept: int,
    others: int,
    seed: int,
    dropped: Counter[str],
) -> list[Sentence]:
    """Sentences around each concept's phrases, then somatic and other ones. `dropped` counts the useless answers."""
    orders = [*_seeded(vocabulary, concepts, per_concept, seed), *_others(vocabulary, others, seed)]
    sentences, failures = [], []
    with tqdm(total=len(orders), unit="sentence", disable=None) as progress:
        for batch in minibatch(orders, _BATCH):
            for order, answer in zip(batch, model.ask(order.request for order in batch), strict=True):
                if answer.failure:
                    failures.append(answer.failure)
                elif sentence := _sentence(answer.value, order):
                    sentences.append(sentence)
                else:
                    dropped["without its phrase"] += 1
            progress.update(len(batch))
    dropped.update(f"not answered: {failure}" for failure in failures)
    if not sentences:
        cause = failures[0] if failures else "no answer held its phrase"
        raise UserError(f"The model wrote no usable sentence: {cause}.")
    return sentences


def _seeded(vocabulary: Vocabulary, concepts: Iterable[str], per_concept: int, seed: int) -> Iterator[_Order]:
    template, language = load_prompt("synthesis", "seeded", vocabulary), language_settings(vocabulary)["language"]
    wordings, draw = Wordings(vocabulary, seed=seed), random.Random(seed)
    for concept in map(vocabulary.concepts.__getitem__, concepts):
        phrases = (phrase for phrase in vocabulary.phrases if phrase.concept == concept.id and not phrase.excludes)
        # The shortest wordings are the likeliest to be grammatical.
        options = [text for phrase in phrases for text in wordings.of(phrase)[: 1 + phrase.text.count("|") // 3]]
        options = options or [concept.name or concept.id]
        chosen = islice(cycle(draw.sample(options, len(options))), per_concept)
        for number, (text, flags) in enumerate(zip(chosen, cycle(_STATUSES))):
            prompt = fill(template, text, concept=concept, language=language, status=flags[0] if flags else "affirmed")
            yield _Order(_request(prompt, SEEDED_TEMPERATURE, seed + number), concept.id, text, flags)


def _others(vocabulary: Vocabulary, count: int, seed: int) -> Iterator[_Order]:
    template, settings = load_prompt("synthesis", "other", vocabulary), language_settings(vocabulary)
    for number, topic in enumerate(islice(cycle(settings["topics"]), count)):
        yield _Order(_request(fill(template, topic, language=settings["language"]), OTHER_TEMPERATURE, seed + number))


def _request(prompt: str, temperature: float, seed: int) -> Request:
    return Request(prompt, temperature=temperature, seed=seed, max_tokens=_MAX_TOKENS)


def _sentence(answer: str, order: _Order) -> Sentence | None:
    """The answer's last line that holds the phrase, since a chatty model opens with a line about the task."""
    for line in reversed(answer.splitlines()):
        text = " ".join(_AROUND.sub("", line.strip()).split()).lstrip("/= ")
        if text and not order.concept:
            return Sentence(text)
        if places := Quotes(text).find(order.phrase):
            return Sentence(text, (Mention(*places[0], order.concept, order.flags),))
    return None
