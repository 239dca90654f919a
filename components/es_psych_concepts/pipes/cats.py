"""From a note's mentions to its concepts."""

from collections.abc import Callable, Iterable
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from es_psych_concepts.core.keys import MENTIONS_KEY
from es_psych_concepts.core.mention import is_affirmed
from es_psych_concepts.core.spans import flags_of
from es_psych_concepts.vocabulary import Vocabulary

from .base import VocabularyPipe


def concepts_of(doc: Doc, vocabulary: Vocabulary, task: str = "affirmed") -> set[str]:
    """The concepts that the note mentions, or affirms, with their ancestors."""
    spans = doc.spans.get(MENTIONS_KEY, ())
    labels = {span.label_ for span in spans if task == "mentioned" or is_affirmed(flags_of(span))}
    return {concept for label in labels.union(doc._.note_labels) for concept in vocabulary.lineage(label)}


class ConceptCats(VocabularyPipe):
    """Sets `doc.cats` to 1.0 for affirmed concepts and 0.0 for the rest. A failed note gets none."""

    def __init__(self, name: str, vocabulary: str, scorer: Callable[..., dict[str, Any]] | None) -> None:
        super().__init__(name, vocabulary)
        self.scorer = scorer

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.vocabulary.concepts)

    def __call__(self, doc: Doc) -> Doc:
        if not doc._.failures:
            doc.cats.update(dict.fromkeys(self.vocabulary.concepts, 0.0))
            doc.cats.update(dict.fromkeys(concepts_of(doc, self.vocabulary), 1.0))
        return doc

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        return self.scorer(examples, vocabulary=self.vocabulary) if self.scorer else {}
