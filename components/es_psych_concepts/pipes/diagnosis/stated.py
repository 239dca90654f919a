"""Choose a note's main diagnosis among those that it names."""

from collections import Counter
from functools import cached_property

from spacy.tokens import Doc, Span

from es_psych_concepts.core.keys import LLM_KEY, MENTIONS_KEY
from es_psych_concepts.core.spans import set_status

from ..base import VocabularyPipe
from .clues import Clues
from .statements import OTHER, Name, rule_weights, weigh

NAMES_KEY = "diagnoses"
_MAX_REPEATS = 3

Doc.set_extension("diagnosis", default=None, force=True)


class StatedDiagnosis(VocabularyPipe):
    """`psych_diagnosis`: chooses a note's main diagnosis among those in `doc.spans["sc"]`.

    If a language model was asked, the main diagnosis is the one that it quoted, and the vocabulary only gives it its
    group.

    Extensions:
        doc._.diagnosis: The group of the main diagnosis, or None.
        doc.spans["sc"], doc.ents: Narrowed to the main diagnosis.
        doc.spans["diagnoses"]: Every diagnosis that the note names, with its status.

    Parameters:
        vocabulary: A vocabulary's name or folder, which holds the words that introduce a diagnosis.

    Example:
        >>> import es_psych_concepts
        >>> nlp = es_psych_concepts.build("diagnosis")
        >>> doc = nlp("Madre con esquizofrenia. Diagnóstico: trastorno de pánico.")
        >>> doc._.diagnosis, [span.text for span in doc.spans["diagnoses"]]
        ('anxiety', ['esquizofrenia', 'trastorno de pánico'])
    """

    note_columns = {"diagnosis": str}

    @cached_property
    def _clues(self) -> Clues:
        return Clues(self.vocabulary, "statements", ["statement"])

    @cached_property
    def _weights(self) -> dict[str, int]:
        return rule_weights(self.vocabulary)

    def __call__(self, doc: Doc) -> Doc:
        names = weigh(doc, list(doc.spans[MENTIONS_KEY]), self._clues.find(doc), self._weights)
        main = _quoted(doc, names) if LLM_KEY in doc.spans else _heaviest(names)
        doc.spans[NAMES_KEY] = [name.span for name in names if name.weight > 0 or not name.is_vague]
        doc.spans[MENTIONS_KEY] = [] if main is None else [main]
        doc.set_ents(list(doc.spans[MENTIONS_KEY]))
        doc._.diagnosis = None if main is None else main.label_
        return doc


def _heaviest(names: list[Name]) -> Span | None:
    """Each repeat of a group adds one. Among equals the last statement stands or, without any, the first name."""
    stated = [name for name in names if name.weight > 0]
    counts = Counter(name.span.label_ for name in stated)

    def rank(name: Name) -> tuple[float, int]:
        repeats = min(counts[name.span.label_] - 1, _MAX_REPEATS)
        return name.weight + repeats, name.start if name.statement else -name.start

    return max(stated, key=rank).span if stated else None


def _quoted(doc: Doc, names: list[Name]) -> Span | None:
    for quote in doc.spans[LLM_KEY]:
        inside = (name.span.label_ for name in names if name.span.start < quote.end and quote.start < name.span.end)
        span = Span(doc, quote.start, quote.end, next(inside, OTHER), span_id=LLM_KEY)
        set_status(span, ())
        return span
    return None
