"""From a note's mentions to its concepts."""

from collections.abc import Callable, Iterable
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example

from es_psych_concepts.core.keys import MENTIONS_KEY
from es_psych_concepts.core.mention import is_affirmed
from es_psych_concepts.core.spans import flags_of

from .base import VocabularyPipe
from .batches import InBatches


class ConceptCats(InBatches, VocabularyPipe):
    """`psych_cats`: turns a note's mentions into its concepts.

    Extensions:
        `doc.cats` has every concept: 1.0 if it or a descendant is affirmed, else 0.0. A failed note gets none.

    Parameters:
        vocabulary: The name of a built-in vocabulary, or the path of a folder.
        scorer: What `nlp.evaluate` scores the pipeline with.

    Example:
        >>> import spacy
        >>> doc = spacy.load("es_psych_concepts")("Oye voces. Niega insomnio.")
        >>> doc.cats["hallucinations"], doc.cats["insomnia"]
        (1.0, 0.0)
    """

    def __init__(self, name: str, vocabulary: str, scorer: Callable[..., dict[str, Any]] | None) -> None:
        super().__init__(name, vocabulary)
        self.scorer = scorer

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.vocabulary.concepts)

    def annotate(self, docs: list[Doc]) -> None:
        for doc in docs:
            if not doc._.failures:
                doc.cats.update(dict.fromkeys(self.vocabulary.concepts, 0.0))
                affirmed = [span.label_ for span in doc.spans.get(MENTIONS_KEY, ()) if is_affirmed(flags_of(span))]
                doc.cats.update(dict.fromkeys(self.vocabulary.concepts_in((), [*affirmed, *doc._.note_labels]), 1.0))

    def score(self, examples: Iterable[Example], **options: Any) -> dict[str, Any]:
        return self.scorer(examples, vocabulary=self.vocabulary) if self.scorer else {}
