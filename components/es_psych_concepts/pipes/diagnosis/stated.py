"""Choose a note's main diagnosis among those that it names."""

from collections import Counter
from functools import cached_property

from spacy.tokens import Doc, Span

from es_psych_concepts.core.extensions import on_doc, on_span
from es_psych_concepts.core.keys import DIAGNOSES_KEY, LLM_KEY, MENTIONS_KEY
from es_psych_concepts.core.spans import mark_entities, set_status

from ..base import VocabularyPipe
from ..batches import InBatches
from ..clues import Clues, whole_note
from .codes import OTHER, one_form
from .statements import STATEMENTS, Name, rule_weights, weigh

_MAX_REPEATS = 3

DIAGNOSIS_EXTENSIONS = on_doc("diagnosis"), on_span("code"), on_span("is_main", False)


class StatedDiagnosis(InBatches, VocabularyPipe):
    """`psych_diagnosis`: chooses a note's main diagnosis among those in `doc.spans["sc"]`.

    If a language model was asked, the main diagnosis is the one that it quoted, and the vocabulary only gives it its
    group.

    Extensions:
        doc._.diagnosis: The group of the main diagnosis, or None.
        doc.spans["sc"], doc.ents: Narrowed to the main diagnosis.
        doc.spans["diagnoses"]: Every diagnosis that the note names, with its status, `span._.code` and `is_main`.

    Parameters:
        vocabulary: A vocabulary's name or folder, which holds the words that introduce a diagnosis.

    Example:
        >>> import es_psych_concepts
        >>> nlp = es_psych_concepts.build("diagnosis")
        >>> doc = nlp("Madre con esquizofrenia. Diagnóstico: trastorno de pánico.")
        >>> doc._.diagnosis, [span.text for span in doc.spans["diagnoses"]]
        ('anxiety', ['esquizofrenia', 'trastorno de pánico'])
    """

    extensions = DIAGNOSIS_EXTENSIONS
    note_columns = {"diagnosis": str}

    @cached_property
    def _clues(self) -> Clues:
        return Clues(self.vocabulary, STATEMENTS, correct_spelling=True)

    @cached_property
    def _weights(self) -> dict[str, float]:
        return rule_weights(self.vocabulary)

    def annotate(self, docs: list[Doc]) -> None:
        searches = list(map(whole_note, docs))
        for doc, (clues,) in zip(docs, self._clues.find_each(searches), strict=True):
            names = weigh(doc, list(doc.spans[MENTIONS_KEY]), clues, self._weights)
            chosen = None if LLM_KEY in doc.spans else heaviest(names)
            main = chosen.span if chosen else _quoted(doc, names)
            doc.spans[DIAGNOSES_KEY] = [described(name, chosen) for name in names if name.is_stated]
            doc.spans[MENTIONS_KEY] = [] if main is None else [main]
            doc.set_ents(list(doc.spans[MENTIONS_KEY]))
            mark_entities(doc)
            doc._.diagnosis = None if main is None else main.label_


def described(name: Name, main: Name | None) -> Span:
    """The name's span, with its code and whether it is the main diagnosis."""
    if code := name if name.is_code else name.partner:
        name.span._.code = one_form(code.span.text)
    if main and main in (name, name.partner):
        name.span._.is_main = True
    return name.span


def heaviest(names: list[Name]) -> Name | None:
    """Each repeat of a group adds one. Among equals the last statement stands or, without any, the first name."""
    stated = [name for name in names if name.weight > 0]
    counts = Counter(name.span.label_ for name in stated)

    def rank(name: Name) -> tuple[float, int]:
        repeats = min(counts[name.span.label_] - 1, _MAX_REPEATS)
        return name.weight + repeats, name.start if name.statement else -name.start

    return max(stated, key=rank) if stated else None


def _quoted(doc: Doc, names: list[Name]) -> Span | None:
    for quote in doc.spans.get(LLM_KEY, ()):
        inside = (name.span.label_ for name in names if name.span.start < quote.end and quote.start < name.span.end)
        span = Span(doc, quote.start, quote.end, next(inside, OTHER), span_id=LLM_KEY)
        set_status(span, ())
        return span
    return None
