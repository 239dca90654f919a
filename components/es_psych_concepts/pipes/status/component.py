"""The pipeline component that sets the flags, with a choice of engine."""

from collections.abc import Callable
from functools import cached_property

from spacy.language import Language
from spacy.tokens import Doc, Span

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.keys import EXTERNAL_KEY, MENTIONS_KEY
from es_psych_concepts.core.mention import Evidence
from es_psych_concepts.core.spans import has_status, set_status

from ..base import VocabularyPipe
from .context import ConText

ENGINES = ("context", "medspacy", "negspacy")
Engine = Callable[[Doc, list[Span]], list[list[Evidence]]]


class Status(VocabularyPipe):
    """Flags the spans in `doc.spans["sc"]` and `doc.spans["external"]`, except those whose engine gave a status."""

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

    def __call__(self, doc: Doc) -> Doc:
        for key in (MENTIONS_KEY, EXTERNAL_KEY):
            if spans := list(doc.spans.get(key, ())):
                for span, evidence in zip(spans, self._engine(doc, spans), strict=True):
                    if evidence and not has_status(span):
                        set_status(span, evidence)
        return doc
