"""Registers the diagnosis components with spaCy."""

from spacy.language import Language

from .codes import CodeMatcher
from .demographics import Demographics
from .stated import StatedDiagnosis

_VOCABULARY = {"vocabulary": "diagnosis"}


@Language.factory("psych_codes", default_config=_VOCABULARY, assigns=["doc.spans"])
def make_code_matcher(nlp: Language, name: str, vocabulary: str) -> CodeMatcher:
    return CodeMatcher(name, vocabulary)


@Language.factory("psych_demographics", default_config=_VOCABULARY, assigns=["doc._.age", "doc._.sex"])
def make_demographics(nlp: Language, name: str, vocabulary: str) -> Demographics:
    return Demographics(name, vocabulary)


@Language.factory(
    "psych_diagnosis", default_config={**_VOCABULARY, "quoted_by": None}, assigns=["doc.spans", "doc._.diagnosis"]
)
def make_stated_diagnosis(nlp: Language, name: str, vocabulary: str, quoted_by: str | None) -> StatedDiagnosis:
    return StatedDiagnosis(name, vocabulary, quoted_by)
