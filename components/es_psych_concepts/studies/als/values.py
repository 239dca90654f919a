"""How many of the gold notes' values a pipeline reads exactly."""

import math
from collections.abc import Sequence

import numpy as np
from spacy.language import Language
from spacy.tokens import Span

from es_psych_concepts.core.keys import MENTIONS_KEY
from es_psych_concepts.core.mention import Mention
from es_psych_concepts.core.readings import reading_of
from es_psych_concepts.evaluation.estimates import Bootstrap, Detection, Scores
from es_psych_concepts.evaluation.predictions import docs_of
from es_psych_concepts.gold import GoldNote


def score_values(nlp: Language, gold: Sequence[GoldNote], resamples: int, seed: int) -> Scores:
    """A value is exact if an overlapping mention of its concept has it. A mention that was missed counts against it.

    Recall is the share of gold values that are exact, and precision the share of reported values that are.
    """
    counts = []
    for note, doc in zip(gold, docs_of(nlp, gold), strict=True):
        expected = [span for span in note.spans if span.value is not None]
        given = [found for span in doc.spans[MENTIONS_KEY] if (found := _with_value(span)).value is not None]
        exact = sum(any(_agree(each, other) for other in given) for each in expected)
        wrong = sum(not any(_agree(other, each) for other in expected) for each in given)
        counts.append((exact, wrong, len(expected) - exact))
    detection = Detection(Bootstrap(gold, resamples, seed), *np.hsplit(np.array(counts), 3))
    return Scores(detection.figures_of(0), detection.counts_of(0))


def _with_value(span: Span) -> Mention:
    reading = reading_of(span)
    value = reading.value_date if reading.value is None else reading.value
    return Mention(span.start_char, span.end_char, span.label_, value=value)


def _agree(expected: Mention, given: Mention) -> bool:
    if expected.label != given.label or not expected.overlaps(given):
        return False
    try:
        return math.isclose(float(str(expected.value)), float(str(given.value)))
    except ValueError:
        return expected.value == given.value
