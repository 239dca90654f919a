"""Registers the diagnosis components with spaCy, and the task with spacy-llm."""

from spacy.language import Language

from ..llm.registry import llm_tasks
from .classifier.component import DiagnosisClassifier
from .codes import CodeMatcher
from .demographics import Demographics
from .stated import StatedDiagnosis
from .task import DiagnosisTask

_VOCABULARY = {"vocabulary": "diagnosis"}


@Language.factory("psych_codes", default_config=_VOCABULARY, assigns=["doc.spans"])
def make_code_matcher(nlp: Language, name: str, vocabulary: str) -> CodeMatcher:
    return CodeMatcher(name, vocabulary)


@Language.factory("psych_demographics", default_config=_VOCABULARY, assigns=["doc._.age", "doc._.sex"])
def make_demographics(nlp: Language, name: str, vocabulary: str) -> Demographics:
    return Demographics(name, vocabulary)


@Language.factory("psych_diagnosis", default_config=_VOCABULARY, assigns=["doc.spans", "doc._.diagnosis"])
def make_stated_diagnosis(nlp: Language, name: str, vocabulary: str) -> StatedDiagnosis:
    return StatedDiagnosis(name, vocabulary)


@Language.factory("psych_diagnosis_classifier", default_config=_VOCABULARY, assigns=["doc.cats"])
def make_classifier(nlp: Language, name: str, vocabulary: str) -> DiagnosisClassifier:
    return DiagnosisClassifier(name, vocabulary)


llm_tasks.register("es_psych_concepts.Diagnosis.v1", func=DiagnosisTask)
