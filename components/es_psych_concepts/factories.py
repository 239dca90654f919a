"""Registers the components that every pipeline has."""

from collections.abc import Callable
from typing import Any

from spacy.language import Language

from .output.cats import ConceptCats
from .output.merge import Merger
from .rules.ruler import ConceptRuler
from .status.component import Status
from .text.sections import Sectioner
from .text.sentences import Sentencizer

_VOCABULARY = {"vocabulary": "psychiatry"}


@Language.factory("psych_sentences", default_config=_VOCABULARY, assigns=["token.is_sent_start", "doc.sents"])
def make_sentencizer(nlp: Language, name: str, vocabulary: str) -> Sentencizer:
    return Sentencizer(name, vocabulary)


@Language.factory("psych_sections", default_config=_VOCABULARY, assigns=["doc.spans"])
def make_sectioner(nlp: Language, name: str, vocabulary: str) -> Sectioner:
    return Sectioner(name, vocabulary)


@Language.factory("psych_ruler", default_config={**_VOCABULARY, "spans_key": "rules"}, assigns=["doc.spans"])
def make_ruler(nlp: Language, name: str, vocabulary: str, spans_key: str) -> ConceptRuler:
    return ConceptRuler(nlp, name, vocabulary, spans_key)


@Language.factory(
    "psych_merge",
    default_config={**_VOCABULARY, "engines": ["rules", "labeler", "llm", "trained"], "routes": {}},
    assigns=["doc.spans", "doc.ents"],
)
def make_merger(nlp: Language, name: str, vocabulary: str, engines: list[str], routes: dict[str, list[str]]) -> Merger:
    return Merger(name, vocabulary, engines, routes)


@Language.factory("psych_status", default_config={**_VOCABULARY, "engine": "context"})
def make_status(nlp: Language, name: str, vocabulary: str, engine: str) -> Status:
    return Status(nlp, name, vocabulary, engine)


@Language.factory("psych_cats", default_config={**_VOCABULARY, "scorer": None}, assigns=["doc.cats"])
def make_cats(nlp: Language, name: str, vocabulary: str, scorer: Callable[..., dict[str, Any]] | None) -> ConceptCats:
    return ConceptCats(name, vocabulary, scorer)
