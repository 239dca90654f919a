"""Get a prediction for each gold note."""

from collections.abc import Sequence

from spacy.language import Language

from ..gold import GoldNote, prediction_of


def predict(nlp: Language, gold: Sequence[GoldNote]) -> list[GoldNote]:
    docs = nlp.pipe(note.text for note in gold)
    return [prediction_of(doc, note.id) for note, doc in zip(gold, docs, strict=True)]
