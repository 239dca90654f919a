"""The one component that reads a note's diagnoses, age and sex beside its concepts."""

from dataclasses import replace
from functools import cached_property
from typing import Any

from spacy.tokens import Doc, Span

from es_psych_concepts.core.keys import DIAGNOSES_KEY
from es_psych_concepts.core.mention import FLAGS
from es_psych_concepts.core.span_tables import SpanTable
from es_psych_concepts.core.spans import flags_of
from es_psych_concepts.vocabulary import Phrase, Vocabulary, load_vocabulary
from es_psych_concepts.vocabulary.findings import wordings_for

from .. import saving
from ..base import VocabularyPipe
from ..batches import InBatches
from ..clues import whole_note
from .demographics import AgeAndSex, Demographics
from .finder import Finder
from .stated import DIAGNOSIS_EXTENSIONS


def _cells(span: Span) -> tuple[Any, ...]:
    flags = flags_of(span)
    return span.label_, span._.code, int(span._.is_main), *(int(flag in flags) for flag in FLAGS)


class Diagnoses(InBatches, VocabularyPipe):
    """`psych_diagnoses`: reads every diagnosis that a note states, the main one, and the patient's age and sex.

    It gives what the `diagnosis` pipeline gives, but leaves `doc.spans["sc"]`, `doc.ents` and `doc.cats` as they are.

    Extensions:
        `doc.spans["diagnoses"]` has each diagnosis, with its group as label and with its status.
        span._.code: The CIE-10 code that the note gives with it, written as "F33.1", or None.
        span._.is_main: Whether it is the note's main diagnosis.
        doc._.diagnosis: The group of the main diagnosis, or None.
        doc._.age, doc._.sex: In whole years, and "female" or "male". None if the note does not show it.

    Parameters:
        vocabulary: The pipeline's vocabulary. Its findings.tsv may add names of diagnoses.
        diagnoses: The name or folder of the vocabulary of diagnoses.

    Example:
        >>> import spacy
        >>> doc = spacy.load("es_psych_concepts")("Mujer de 34 años. Se cambia dx de F331 a F31.8.")
        >>> doc._.age, doc._.sex, doc._.diagnosis
        (34, 'female', 'bipolar')
        >>> [(span._.code, span._.is_historical, span._.is_main) for span in doc.spans["diagnoses"]]
        [('F33.1', True, False), ('F31.8', False, True)]
    """

    extensions = (*DIAGNOSIS_EXTENSIONS, *Demographics.extensions)
    detail_columns = {"age": int, "sex": str, "diagnosis": str}
    span_tables = {
        DIAGNOSES_KEY: SpanTable({"group": str, "code": str, "main": int} | dict.fromkeys(FLAGS, int), _cells)
    }

    def __init__(self, name: str, vocabulary: str, diagnoses: str) -> None:
        super().__init__(name, vocabulary)
        self._diagnoses: str | Vocabulary = diagnoses

    @property
    def diagnoses(self) -> Vocabulary:
        if isinstance(self._diagnoses, str):
            self._diagnoses = load_vocabulary(self._diagnoses)
        return self._diagnoses

    @cached_property
    def _finder(self) -> Finder:
        wordings = wordings_for(self.vocabulary, self.diagnoses.concepts)
        added = (Phrase(group, text.removeprefix("!").strip(), text.startswith("!")) for group, text in wordings)
        return Finder(replace(self.diagnoses, phrases=(*self.diagnoses.phrases, *added)), self.vocabulary.concepts)

    @cached_property
    def _age_and_sex(self) -> AgeAndSex:
        return AgeAndSex(self.diagnoses)

    def annotate(self, docs: list[Doc]) -> None:
        wholes = list(map(whole_note, docs))
        self._age_and_sex.annotate(docs, wholes)
        self._finder.annotate(docs, wholes)

    def state(self) -> dict[str, Any]:
        return super().state() | {"diagnoses": saving.stored(self.diagnoses)}

    def restore(self, state: dict[str, Any]) -> None:
        self._diagnoses = saving.restored(state["diagnoses"])
        super().restore(state)
