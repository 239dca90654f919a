"""The pipeline component that sets the flags, with a choice of engine."""

from collections.abc import Callable
from functools import cached_property

from spacy.language import Language
from spacy.tokens import Doc, Span

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.keys import EXTERNAL_KEY, FIELDS_KEY, MENTIONS_KEY
from es_psych_concepts.core.mention import Evidence
from es_psych_concepts.core.spans import evidence_of, has_status, set_status
from es_psych_concepts.matching.tokenizer import check_tokenizer

from ..base import VocabularyPipe
from ..batches import InBatches
from ..layout.component import Layout
from .context import ConText

_KEYS = (MENTIONS_KEY, EXTERNAL_KEY)
ENGINES = ("context", "medspacy", "negspacy")
Engine = Callable[[list[tuple[Doc, list[Span]]]], list[list[list[Evidence]]]]


class Status(InBatches, VocabularyPipe):
    """`psych_status`: flags the spans of `doc.spans["sc"]` and `["external"]`, unless their engine gave a status.

    Extensions:
        `span._.is_negated`, `is_uncertain`, `is_historical`, `is_hypothetical` and `is_family`.
        `span._.cues` gives, for each flag that is set, the rule and the words that set it.

    Parameters:
        vocabulary: The vocabulary whose cues and sections decide.
        engine: "context", or another project's: "medspacy" or "negspacy".

    Example:
        >>> import spacy
        >>> doc = spacy.load("es_psych_concepts")("Madre con depresión. Insomnio: no.")
        >>> [(span.text, span._.is_family, span._.is_negated) for span in doc.spans["sc"]]
        [('depresión', True, False), ('Insomnio', False, True)]
    """

    def __init__(self, nlp: Language, name: str, vocabulary: str, engine: str) -> None:
        if engine not in ENGINES:
            raise UserError(f"The status engine '{engine}' is none of {', '.join(ENGINES)}.")
        super().__init__(name, vocabulary)
        self.nlp = nlp
        self.engine = engine

    @cached_property
    def _engine(self) -> Engine:
        if self.engine == "context":
            return ConText(self.vocabulary)
        from .baselines import MedspacyConText, Negspacy

        return (MedspacyConText if self.engine == "medspacy" else Negspacy)(self.nlp, self.vocabulary)

    @cached_property
    def _layout(self) -> Layout | None:
        """For a pipeline without that component, which must not take "Insomnio: no" for a symptom either."""
        if not any(cue.is_answer for cue in self.vocabulary.cues):
            return None
        layout = Layout(self.name, "")
        layout.vocabulary = self.vocabulary
        return layout

    def annotate(self, docs: list[Doc]) -> None:
        check_tokenizer(self.nlp)
        for span in filter(has_status, (span for doc in docs for span in doc.spans.get(EXTERNAL_KEY, ()))):
            set_status(span, evidence_of(span))  # a flag that the caller set beforehand has no twin yet
        notes = [(doc, [span for key in _KEYS for span in doc.spans.get(key, ())]) for doc in docs]
        notes = [(doc, spans) for doc, spans in notes if spans]
        if (unread := [doc for doc, _ in notes if FIELDS_KEY not in doc.spans]) and self._layout:
            self._layout.annotate(unread)
        for (_, spans), found in zip(notes, self._engine(notes) if notes else [], strict=True):
            for span, evidence in zip(spans, found, strict=True):
                if evidence and not has_status(span):
                    set_status(span, evidence)
