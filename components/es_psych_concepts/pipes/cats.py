"""From a note's mentions to its concepts."""

from collections.abc import Callable, Iterable
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from es_psych_concepts.core.spans import mentions_of

from .base import VocabularyPipe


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
            doc.cats.update(dict.fromkeys(self.vocabulary.concepts_in(mentions_of(doc), doc._.note_labels), 1.0))
        return doc

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        return self.scorer(examples, vocabulary=self.vocabulary) if self.scorer else {}
