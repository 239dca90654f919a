"""Assemble sentences into notes, and let the rules label what the writer left unlabelled."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from spacy.language import Language

from es_psych_concepts.core.mention import Mention
from es_psych_concepts.gold import GoldNote, prediction_of

from .sentences import Sentence

MAX_SENTENCES = 6
# The key in a note's row that says that it holds no patient's words.
SYNTHETIC = "synthetic"


def with_weak_labels(sentences: Sequence[Sentence], nlp: Language) -> list[Sentence]:
    """The pipeline's mentions are added, except to look-alikes and on words that have a label already."""
    labelled = []
    for sentence, doc in zip(sentences, nlp.pipe(sentence.text for sentence in sentences), strict=True):
        found = () if sentence.is_lookalike else prediction_of(doc).spans
        weak = [span for span in found if not any(map(span.overlaps, sentence.spans))]
        labelled.append(replace(sentence, spans=tuple(sorted((*sentence.spans, *weak), key=lambda s: s.start))))
    return labelled


def assemble(sentences: Sequence[Sentence], seed: int) -> Iterator[GoldNote]:
    """Notes of one to six sentences, in random order."""
    draw = random.Random(seed)
    left = draw.sample(sentences, len(sentences))
    for number in range(1, len(left) + 1):
        if left:
            group = [left.pop() for _ in range(min(len(left), draw.randint(1, MAX_SENTENCES)))]
            yield _note(f"synthetic-{number}", group)


def _note(note_id: str, sentences: list[Sentence]) -> GoldNote:
    text = ""
    spans: list[Mention] = []
    for sentence in sentences:
        if text:
            # Without its full stop, a sentence would run on into the next.
            text += " " if text.endswith(".") and sentence.text[0].isupper() else "\n\n"
        spans += [replace(span, start=span.start + len(text), end=span.end + len(text)) for span in sentence.spans]
        text += sentence.text
    return GoldNote(note_id, text, tuple(spans), meta={SYNTHETIC: all(each.is_model_written for each in sentences)})
