"""spaCy's span categorizer, reading sentence by sentence."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy
from spacy.pipeline import SpanCategorizer
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Model, Ops, concatenate, get_current_ops, reduce_first, reduce_last, reduce_max, reduce_mean
from thinc.types import Ragged

from es_psych_concepts.matching.passages import Passage, is_word

from .guesses import FLOOR, Guess, GuessingPipe, overlap_f1, read_scored

SPANCAT = "spancat"

_STOPS = frozenset(',;.()"')
_MIN_LAST_WORD = 3
_MIN_SHARE = 0.3


def suggest_spans(docs: Iterable[Doc], *, max_words: int, ops: Ops | None = None) -> Ragged:
    """Every run of words inside a clause that does not end in a tiny word."""
    ops = ops or get_current_ops()
    spans: list[tuple[int, int]] = []
    counts = []
    for doc in docs:
        words, before, opened = [token.text for token in doc], len(spans), 0
        for end, word in enumerate(words, 1):
            if word in _STOPS:
                opened = end
            elif len(word) >= _MIN_LAST_WORD or end == len(words):
                spans += [(i, end) for i in range(max(opened, end - max_words), end) if is_word(words[i])]
        counts.append(len(spans) - before)
    return Ragged(ops.xp.array(spans, dtype="i").reshape(-1, 2), ops.asarray1i(counts))


def plain_reducer() -> Model:
    """spaCy's mean_max_reducer without its hidden layer, which would cost more than all the rest of the model."""
    return concatenate(reduce_first(), reduce_last(), reduce_mean(), reduce_max())


class SentenceSpanCategorizer(GuessingPipe, SpanCategorizer):
    """`psych_spancat`: guesses mentions with a small network. `psych-concepts train spancat` trains it.

    It is trained on Docs that are one passage each, and cuts a note into such Docs to read it.

    Extensions:
        doc.spans["spancat"]: The guesses, for `psych_trained`. Their scores are in its `attrs["scores"]`.

    Parameters:
        model: The network, as for spaCy's span categorizer.
        suggester: The function that lists the runs of words to be judged.

    Example:
        >>> import spacy
        >>> from es_psych_concepts.core.paths import CONFIGS
        >>> config = spacy.util.load_config(CONFIGS / "training" / "spancat.cfg", interpolate=True)
        >>> settings = {name: config["components"]["spancat"][name] for name in ("model", "suggester")}
        >>> spacy.blank("es").add_pipe("psych_spancat", "spancat", config=settings).key
        'spancat'
    """

    def guess(self, passages: Sequence[Passage]) -> list[list[Guess]]:
        candidates, scores = self.predict([Doc(self.vocab, words=list(words)) for words in passages])
        places, labels = candidates.dataXd.tolist(), self.labels
        owners = numpy.repeat(numpy.arange(len(passages)), candidates.lengths)
        found: list[list[Guess]] = [[] for _ in passages]
        for row, column in numpy.argwhere(scores[:, : len(labels)] >= FLOOR).tolist():
            start, end = places[row]
            found[owners[row]].append(Guess(start, end, labels[column], float(scores[row, column])))
        return [_surest(each) for each in found]

    def get_loss(self, examples: Iterable[Example], spans_scores: tuple[Any, Any]) -> tuple[float, Any]:
        """A candidate is as right as the share of words that it has in common with a mention.

        With spaCy's own loss only exact bounds are right, and so few candidates take many times longer to learn from.
        """
        candidates, scores = spans_scores
        targets, columns, first = numpy.zeros_like(scores), self._label_map, 0
        for example, count in zip(examples, candidates.lengths.tolist(), strict=True):
            starts, ends = candidates.dataXd[first : first + count].T
            # Both Docs of an example have the same words.
            for span in example.reference.spans[self.key]:
                shared = numpy.minimum(ends, span.end) - numpy.maximum(starts, span.start)
                share = shared / (numpy.maximum(ends, span.end) - numpy.minimum(starts, span.start))
                targets[first : first + count, columns[span.label_]] += numpy.where(share >= _MIN_SHARE, share**2, 0)
            first += count
        targets /= numpy.maximum(1, targets.sum(axis=1, keepdims=True))
        targets[:, -1] = 1 - targets.sum(axis=1)
        gradient = scores - targets
        return float((gradient**2).sum()), gradient

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, float]:
        pairs = (
            (
                [Guess(span.start, span.end, span.label_) for span in example.reference.spans[self.key]],
                [Guess(s.start, s.end, s.label_, score) for s, score in read_scored(example.predicted, self.key)],
            )
            for example in examples
        )
        return {"overlap_f": overlap_f1(pairs)}


def _surest(candidates: list[Guess]) -> list[Guess]:
    kept: list[Guess] = []
    for guess in sorted(candidates, key=lambda guess: -guess.score):
        if not any(other.label == guess.label and other.overlaps(guess) for other in kept):
            kept.append(guess)
    return kept
