"""The pipeline component that finds medications."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from spacy.tokens import Doc, Span

from es_psych_concepts.core.extensions import SpanFields
from es_psych_concepts.core.keys import MEDICATIONS_KEY
from es_psych_concepts.core.span_tables import SpanTable
from es_psych_concepts.matching.words import words_of

from ..base import VocabularyPipe
from ..batches import InBatches
from .items import Item
from .reader import Reader

_FIELDS = SpanFields(
    "medication",
    ("atc", "drug_class", "action", "daily_mg", "is_as_needed", "is_depot", "is_implausible", "stop_reason"),
)
_COLUMNS: dict[str, type] = {
    **{"ingredient": str, "atc": str, "class": str, "action": str, "daily_mg": float},
    **{"as_needed": int, "depot": int, "implausible": int, "stop_reason": str},
}


class Medications(InBatches, VocabularyPipe):
    """`psych_medications`: finds each named psychotropic, with what was done with it and its daily dose.

    Extensions:
        `doc.spans["medications"]` has the names, labelled with their ingredient's English name.
        span._.action: "started", "taking", "stopped", "past", or "other" if it is no treatment of the patient's.
        span._.daily_mg: The total for a day, or None where the note gives no regular dose in full.
        span._.atc, span._.drug_class: The ingredient's ATC code, if it has one in the table, and its class.
        span._.is_as_needed, span._.is_depot: Whether it is taken only when needed, or is a long-acting injection.
        span._.is_implausible: Whether the daily dose lies outside the ingredient's range.
        span._.stop_reason: "adverse_effect", "no_response", "own_choice" or None.

    Parameters:
        vocabulary: The name or folder of a vocabulary. What its medications/ folder lacks comes from "psychiatry".

    Example:
        >>> import spacy
        >>> doc = spacy.load("es_psych_concepts")("Cambio Seroquel por olanzapina 5 mg c/12h.")
        >>> [(span.label_, span._.action, span._.daily_mg) for span in doc.spans["medications"]]
        [('quetiapine', 'stopped', None), ('olanzapine', 'started', 10.0)]
    """

    extensions = _FIELDS.extensions

    @property
    def span_tables(self) -> dict[str, SpanTable]:
        return {MEDICATIONS_KEY: SpanTable(_COLUMNS, _cells)}

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.vocabulary)

    def annotate(self, docs: list[Doc]) -> None:
        for doc, items in zip(docs, self.reader.read(docs), strict=True):
            doc.spans[MEDICATIONS_KEY] = list(_spans(doc, items))


def _spans(doc: Doc, items: list[Item]) -> Iterator[Span]:
    words = words_of(doc)
    for item in items:
        mg = item.daily_mg and round(float(item.daily_mg), 3)
        for ingredient in item.name.ingredients:
            span = words.span(doc, item.name_start, item.name_end, ingredient.id)
            is_implausible = mg is not None and not ingredient.is_plausible(mg)
            facts = ingredient.atc or None, ingredient.drug_class, item.action, mg
            _FIELDS.write(span, (*facts, item.dose.is_as_needed, item.is_depot, is_implausible, item.reason))
            yield span


def _cells(span: Span) -> tuple[Any, ...]:
    return span.label_, *_FIELDS.read(span)
