"""Mention-level scores: whether each mention was found, and with which flags."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from es_psych_concepts.core.mention import FLAGS, Mention
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.vocabulary import Vocabulary

from .estimates import Bootstrap, Detection, Scores

Pair = tuple[Mention | None, Mention | None]


@dataclass(frozen=True)
class SpanScores:
    overall: Scores
    concepts: dict[str, Scores]

    def to_dict(self) -> dict[str, object]:
        return self.overall.to_dict() | {"concepts": {name: each.to_dict() for name, each in self.concepts.items()}}


def pair_spans(gold: GoldNote, predicted: GoldNote, vocabulary: Vocabulary) -> Iterator[Pair]:
    """Each gold mention with the first free prediction of its concept that overlaps it, then the predictions left.

    A parent laid over a labelled child is redundant, not wrong, and is passed over.
    """
    waiting: dict[str, deque[Mention]] = defaultdict(deque)
    for span in _judged_spans(predicted, gold):
        waiting[span.label].append(span)
    unpaired = []
    implied: dict[str, set[int]] = defaultdict(set)
    for span in _judged_spans(gold, gold):
        queue = waiting[span.label]
        while queue and queue[0].end <= span.start:
            unpaired.append(queue.popleft())
        yield span, queue.popleft() if queue and queue[0].overlaps(span) else None
        for ancestor in vocabulary.lineage(span.label)[1:]:
            implied[ancestor].update(range(span.start, span.end))
    for span in unpaired + [span for queue in waiting.values() for span in queue]:
        if implied[span.label].isdisjoint(range(span.start, span.end)):
            yield None, span


def _exact_pairs(gold: GoldNote, predicted: GoldNote) -> list[Pair]:
    wanted, found = ({(s.start, s.end, s.label): s for s in _judged_spans(n, gold)} for n in (gold, predicted))
    return [(wanted.get(key), found.get(key)) for key in wanted | found]


def _judged_spans(note: GoldNote, gold: GoldNote) -> list[Mention]:
    spans = (span for span in note.spans if gold.has_spans and (gold.judged is None or span.label in gold.judged))
    return sorted(spans, key=lambda span: span.start)


def score_spans(
    bootstrap: Bootstrap, predicted: Sequence[GoldNote], vocabulary: Vocabulary
) -> tuple[SpanScores, SpanScores, dict[str, Scores]]:
    """Scores for overlapping mentions, for exact ones, and for each flag on the mentions that were found."""
    points_at_words = any(note.spans for note in predicted) or not any(note.labels for note in predicted)
    notes = list(zip(bootstrap.notes, predicted, strict=True)) if points_at_words else []
    overlapping = [list(pair_spans(gold, found, vocabulary)) for gold, found in notes]
    exact = [_exact_pairs(gold, found) for gold, found in notes]
    flags = [
        [(flag, flag in gold.flags, flag in found.flags) for gold, found in pairs if gold and found for flag in FLAGS]
        for pairs in overlapping
    ]
    return (
        _score_pairs(bootstrap, overlapping, vocabulary),
        _score_pairs(bootstrap, exact, vocabulary),
        _score_outcomes(bootstrap, flags, FLAGS)[1],
    )


def _score_pairs(bootstrap: Bootstrap, notes: list[list[Pair]], vocabulary: Vocabulary) -> SpanScores:
    outcomes = [
        [(span.label, bool(gold), bool(found)) for gold, found in pairs if (span := gold or found)] for pairs in notes
    ]
    return SpanScores(*_score_outcomes(bootstrap, outcomes, tuple(vocabulary.concepts)))


def _score_outcomes(
    bootstrap: Bootstrap, notes: list[list[tuple[str, bool, bool]]], names: tuple[str, ...]
) -> tuple[Scores, dict[str, Scores]]:
    """An outcome is a name, whether the gold has it and whether the prediction does. Gives the total, then each."""
    columns = {name: column for column, name in enumerate(names)}
    counts = np.zeros((2, 2, len(bootstrap.notes), len(names) + 1), dtype=np.int32)
    for row, outcomes in enumerate(notes):
        for name, in_gold, found in outcomes:
            if name in columns:
                counts[int(in_gold), int(found), row, columns[name]] += 1
    counts[..., -1] = counts.sum(axis=-1)
    detection = Detection(bootstrap, tp=counts[1, 1], fp=counts[0, 1], fn=counts[1, 0])
    *each, total = (Scores(detection.figures_of(i), detection.counts_of(i)) for i in range(len(names) + 1))
    return total, dict(zip(names, each, strict=True))
