"""Merge the engines' span groups into `doc.spans["sc"]`."""

from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from es_psych_concepts.core.keys import MENTIONS_KEY
from es_psych_concepts.core.spans import mark_entities
from es_psych_concepts.vocabulary import Vocabulary

from .base import VocabularyPipe
from .batches import InBatches


def is_routed_to(engine: str, label: str, routes: dict[str, list[str]], vocabulary: Vocabulary) -> bool:
    """A concept's own route counts before its domain's. Without either, every engine has it."""
    concept = vocabulary.concepts.get(label)
    return engine in routes.get(label, routes.get(concept.domain if concept else "", [engine]))


class Merger(InBatches, VocabularyPipe):
    """`psych_merge`: joins the engines' mentions. A later engine adds one only where no earlier has it or its kin.

    Extensions:
        `doc.spans["sc"]` has the mentions, and `doc.ents` the longest of them that do not overlap.

    Parameters:
        vocabulary: The name of a built-in vocabulary, or the path of a folder.
        engines: The span groups to take, the most trusted first.
        routes: For a concept or a whole domain, the only engines that may find it.

    Example:
        >>> import spacy
        >>> nlp = spacy.load("es_psych_concepts")
        >>> nlp.get_pipe("merge").routes = {"insomnia": ["llm"]}
        >>> [span.label_ for span in nlp("Insomnio y anhedonia.").ents]
        ['anhedonia']
    """

    def __init__(self, name: str, vocabulary: str, engines: list[str], routes: dict[str, list[str]]) -> None:
        super().__init__(name, vocabulary)
        self.engines = engines
        self.routes = routes

    def annotate(self, docs: list[Doc]) -> None:
        for doc in docs:
            self._merge(doc)

    def _merge(self, doc: Doc) -> None:
        mentions: list[Span] = []
        for engine in self.engines:
            spans = list(doc.spans.get(engine, ()))
            if self.routes:
                spans = [span for span in spans if is_routed_to(engine, span.label_, self.routes, self.vocabulary)]
            if spans and mentions:
                mentions = sorted(mentions + self._new(spans, mentions), key=lambda span: (span.start, span.end))
            else:
                mentions += spans
        doc.spans[MENTIONS_KEY] = mentions
        self._add_entities(doc, mentions)

    def _new(self, spans: list[Span], mentions: list[Span]) -> list[Span]:
        lineage = self.vocabulary.lineage
        taken = {(i, mention.label_) for mention in mentions for i in range(mention.start, mention.end)}
        implied = {(i, ancestor) for i, label in taken for ancestor in lineage(label)}
        return [
            span
            for span in spans
            if not any(
                (i, span.label_) in implied or any((i, ancestor) in taken for ancestor in lineage(span.label_))
                for i in range(span.start, span.end)
            )
        ]

    @staticmethod
    def _add_entities(doc: Doc, mentions: list[Span]) -> None:
        """`doc.ents` cannot overlap: the longest mentions go in, around the entities of other components."""
        existing = list(doc.ents)
        taken = {i for entity in existing for i in range(entity.start, entity.end)}
        free = [span for span in mentions if taken.isdisjoint(range(span.start, span.end))] if taken else mentions
        doc.set_ents(existing + filter_spans(free))
        mark_entities(doc)
