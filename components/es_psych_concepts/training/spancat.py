"""spaCy's span categorizer, reading sentence by sentence."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy
from spacy.pipeline import SpanCategorizer
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import minibatch
from thinc.api import Ops, get_current_ops
from thinc.types import Ragged

from .guesses import FLOOR, Guess, Passage, annotate, is_word, overlap_f1, read_scored

_STOPS = frozenset(',;.()"')
_MIN_LAST_WORD = 3
# Candidates below this add nothing to a guess.
_NEGLIGIBLE = 0.01


def suggest_spans(docs: Iterable[Doc], *, max_words: int, ops: Ops | None = None) -> Ragged:
    """Every run of words inside a clause that does not end in a tiny word."""
    ops = ops or get_current_ops()
    spans, counts = [], []
    for doc in docs:
        words, before, opened = [token.text for token in doc], len(spans), 0
        for end, word in enumerate(words, 1):
            if word in _STOPS:
                opened = end
            elif len(word) >= _MIN_LAST_WORD or end == len(words):
                spans += [(i, end) for i in range(max(opened, end - max_words), end) if is_word(words[i])]
        counts.append(len(spans) - before)
    return Ragged(ops.asarray2i(numpy.array(spans, dtype="i").reshape(-1, 2)), ops.asarray1i(counts))


class SentenceSpanCategorizer(SpanCategorizer):
    """It is trained on Docs that are one passage each, and cuts a note into such Docs to read it."""

    def __call__(self, doc: Doc) -> Doc:
        annotate([doc], self.guess, self.key)
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 64) -> Iterator[Doc]:
        for docs in minibatch(stream, batch_size):
            annotate(docs, self.guess, self.key)
            yield from docs

    def guess(self, passages: Sequence[Passage]) -> list[list[Guess]]:
        candidates, scores = self.predict([Doc(self.vocab, words=list(words)) for words in passages])
        places, labels = candidates.dataXd.tolist(), self.labels
        owners = numpy.repeat(numpy.arange(len(passages)), candidates.lengths)
        found: list[list[Guess]] = [[] for _ in passages]
        for row, column in numpy.argwhere(scores[:, : len(labels)] >= _NEGLIGIBLE).tolist():
            start, end = places[row]
            found[owners[row]].append(Guess(start, end, labels[column], float(scores[row, column])))
        return [_pooled(each) for each in found]

    def _get_aligned_spans(self, eg: Example) -> list[Span]:
        """Both Docs of an example have the same words, and aligning them would take longer than the update."""
        return list(eg.reference.spans[self.key])

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, float]:
        pairs = (
            (
                [Guess(span.start, span.end, span.label_) for span in example.reference.spans[self.key]],
                [Guess(s.start, s.end, s.label_, score) for s, score in read_scored(example.predicted, self.key)],
            )
            for example in examples
        )
        return {"overlap_f": overlap_f1(pairs)}


def _pooled(candidates: list[Guess]) -> list[Guess]:
    """Doubt about where a mention ends spreads its probability over several candidates. The best one gets it all."""
    kept: list[Guess] = []
    for guess in sorted(candidates, key=lambda guess: -guess.score):
        for number, best in enumerate(kept):
            if best.label == guess.label and best.overlaps(guess):
                kept[number] = best._replace(score=1 - (1 - best.score) * (1 - guess.score))
                break
        else:
            kept.append(guess)
    return [guess for guess in kept if guess.score >= FLOOR]
