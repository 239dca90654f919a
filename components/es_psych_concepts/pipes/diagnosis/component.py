"""The one component that reads a note's diagnoses, age and sex beside its concepts."""

from functools import cached_property
from typing import Any

from spacy.tokens import Doc

from es_psych_concepts.vocabulary import Vocabulary, load_vocabulary
from es_psych_concepts.vocabulary.diagnoses import with_added_names

from .. import saving
from ..base import VocabularyPipe
from ..batches import InBatches
from .demographics import AgeAndSex, Demographics
from .finder import Finder
from .stated import DIAGNOSIS_EXTENSIONS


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
        vocabulary: The pipeline's vocabulary. Its diagnoses.txt may add names of diagnoses.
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
        return Finder(with_added_names(self.diagnoses, self.vocabulary))

    @cached_property
    def _age_and_sex(self) -> AgeAndSex:
        return AgeAndSex(self.diagnoses)

    def annotate(self, docs: list[Doc]) -> None:
        self._age_and_sex.annotate(docs)
        self._finder.annotate(docs)

    def state(self) -> dict[str, Any]:
        return super().state() | {"diagnoses": saving.stored(self.diagnoses)}

    def restore(self, state: dict[str, Any]) -> None:
        self._diagnoses = saving.restored(state["diagnoses"])
        super().restore(state)
