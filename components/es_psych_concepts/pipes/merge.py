"""Merge the engines' span groups into `doc.spans["sc"]`."""

from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from es_psych_concepts.core.keys import MENTIONS_KEY
from es_psych_concepts.vocabulary import Vocabulary

from .base import VocabularyPipe


def is_routed_to(engine: str, label: str, routes: dict[str, list[str]], vocabulary: Vocabulary) -> bool:
    """A concept's own route counts before its domain's. Without either, every engine has it."""
    concept = vocabulary.concepts.get(label)
    return engine in routes.get(label, routes.get(concept.domain if concept else "", [engine]))


class Merger(VocabularyPipe):
    """Takes the engines in order. A later one adds a span only where no earlier one has that concept or its kin.

    `routes` limits a concept, or a whole domain, to some of the engines.
    """

    def __init__(self, name: str, vocabulary: str, engines: list[str], routes: dict[str, list[str]]) -> None:
        super().__init__(name, vocabulary)
        self.engines = engines
        self.routes = routes

    def __call__(self, doc: Doc) -> Doc:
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
        return doc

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
