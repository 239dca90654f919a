"""What the trained models share: they read one sentence at a time, and write scored guesses to a span group."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from spacy.tokens import Doc, Span, SpanGroup
from spacy.util import minibatch

from es_psych_concepts.matching.passages import Passage, passages
from es_psych_concepts.matching.words import words_of

# Weaker guesses are not written.
FLOOR = 0.1
CONFIDENT = 0.5
_WORDS_IN_A_BATCH = 1024


class Guess(NamedTuple):
    """Counted in the words of a passage. A gold label is a guess with a score of 1."""

    start: int
    end: int
    label: str
    score: float = 1.0

    def overlaps(self, other: "Guess") -> bool:
        return self.start < other.end and other.start < self.end


Guesser = Callable[[Sequence[Passage]], list[list[Guess]]]


def guess_all(guesser: Guesser, texts: Iterable[Passage]) -> dict[Passage, list[Guess]]:
    """Each passage is read once, in batches of like length and bounded size."""
    found: dict[Passage, list[Guess]] = {}
    waiting = sorted(dict.fromkeys(texts), key=len)
    while waiting:
        size = max(1, _WORDS_IN_A_BATCH // len(waiting[-1]))
        batch, waiting[-size:] = waiting[-size:], []
        found.update(zip(batch, guesser(batch), strict=True))
    return found


class GuessingPipe:
    """Makes a spaCy component of a model that guesses in passages. Its guesses go to the span group `key`."""

    key: str

    def guess(self, passages: Sequence[Passage]) -> list[list[Guess]]:
        raise NotImplementedError

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 64) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            by_doc = [list(passages(doc)) for doc in docs]
            found = guess_all(self.guess, (text for each in by_doc for _, text in each))
            for doc, each in zip(docs, by_doc, strict=True):
                words = words_of(doc)
                scored = [
                    (words.span(doc, first + guess.start, first + guess.end, guess.label), guess.score)
                    for first, text in each
                    for guess in sorted(found[text])
                ]
                write_scored(doc, self.key, scored)
                yield doc


def write_scored(doc: Doc, key: str, scored: Sequence[tuple[Span, float]]) -> None:
    """As spaCy's span categorizer does, with the scores in the group's attributes."""
    scores = [round(score, 3) for _, score in scored]
    doc.spans[key] = SpanGroup(doc, name=key, spans=[span for span, _ in scored], attrs={"scores": scores})


def read_scored(doc: Doc, key: str) -> list[tuple[Span, float]]:
    return list(zip(doc.spans[key], doc.spans[key].attrs["scores"], strict=True))


def overlap_f1(pairs: Iterable[tuple[Sequence[Guess], Sequence[Guess]]]) -> float:
    """Of the confident guesses against the gold labels of each passage. It picks the best point of a training."""
    right = total = 0
    for gold, guesses in pairs:
        confident = [guess for guess in guesses if guess.score >= CONFIDENT]
        for one, others in ((gold, confident), (confident, gold)):
            right += sum(any(each.label == other.label and each.overlaps(other) for other in others) for each in one)
            total += len(one)
    return right / max(1, total)
