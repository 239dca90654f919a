"""Registers all that a config can name.

spaCy imports this whenever it makes a pipeline, so heavy libraries stay out of what it imports.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import spacy
from spacy.language import Language
from spacy.tokenizer import Tokenizer
from thinc.api import Model

from .core.extensions import register
from .core.spans import SHARED_EXTENSIONS
from .evaluation.scorer import score_examples
from .matching.tokenizer import make_tokenizer
from .pipes.base import sharing
from .pipes.cats import ConceptCats
from .pipes.diagnosis.classifier.component import DiagnosisClassifier
from .pipes.diagnosis.codes import CodeMatcher
from .pipes.diagnosis.component import Diagnoses
from .pipes.diagnosis.demographics import Demographics
from .pipes.diagnosis.stated import StatedDiagnosis
from .pipes.events.component import Events
from .pipes.labeler.component import Labeler
from .pipes.layout.component import Layout
from .pipes.layout.sections import Sectioner
from .pipes.layout.sentences import Sentencizer
from .pipes.medications.component import Medications
from .pipes.merge import Merger
from .pipes.rules.component import ConceptRuler
from .pipes.scales.component import Scales
from .pipes.status.component import Status
from .pipes.trained.encoder import Encoder
from .pipes.trained.gate import Gate, Thresholds
from .pipes.trained.guesses import CONFIDENT
from .pipes.trained.ngrams import ngram_embed
from .pipes.trained.spancat import SPANCAT, SentenceSpanCategorizer, plain_reducer, suggest_spans
from .pipes.values.component import Values
from .workflows.llm import registry  # noqa: F401 (it registers the language models and their tasks)

_VOCABULARY = {"vocabulary": "psychiatry"}
_DIAGNOSIS = {"vocabulary": "diagnosis"}


@Language.factory("psych_sentences", default_config=_VOCABULARY, assigns=["token.is_sent_start", "doc.sents"])
def make_sentencizer(nlp: Language, name: str, vocabulary: str) -> Sentencizer:
    return sharing(nlp, Sentencizer(name, vocabulary))


@Language.factory("psych_sections", default_config=_VOCABULARY, assigns=["doc.spans"])
def make_sectioner(nlp: Language, name: str, vocabulary: str) -> Sectioner:
    return sharing(nlp, Sectioner(name, vocabulary))


@Language.factory("psych_layout", default_config=_VOCABULARY, assigns=["doc.spans"])
def make_layout(nlp: Language, name: str, vocabulary: str) -> Layout:
    return sharing(nlp, Layout(name, vocabulary))


@Language.factory("psych_ruler", default_config={**_VOCABULARY, "spans_key": "rules"}, assigns=["doc.spans"])
def make_ruler(nlp: Language, name: str, vocabulary: str, spans_key: str) -> ConceptRuler:
    return sharing(nlp, ConceptRuler(nlp, name, vocabulary, spans_key))


@Language.factory(
    "psych_merge",
    default_config={**_VOCABULARY, "engines": ["rules", "labeler", "llm", "trained"], "routes": {}},
    assigns=["doc.spans", "doc.ents"],
)
def make_merger(nlp: Language, name: str, vocabulary: str, engines: list[str], routes: dict[str, list[str]]) -> Merger:
    return sharing(nlp, Merger(name, vocabulary, engines, routes))


@Language.factory("psych_status", default_config={**_VOCABULARY, "engine": "context"})
def make_status(nlp: Language, name: str, vocabulary: str, engine: str) -> Status:
    return sharing(nlp, Status(nlp, name, vocabulary, engine))


@Language.factory("psych_cats", default_config={**_VOCABULARY, "scorer": None}, assigns=["doc.cats"])
def make_cats(nlp: Language, name: str, vocabulary: str, scorer: Callable[..., dict[str, Any]] | None) -> ConceptCats:
    return sharing(nlp, ConceptCats(name, vocabulary, scorer))


@Language.factory(
    "psych_labeler",
    default_config={"vocabulary": "psychiatry", "spans_key": "labeler", "regex": True, "tfidf": "fallback"},
    assigns=["doc.spans"],
)
def make_labeler(nlp: Language, name: str, vocabulary: str, spans_key: str, regex: bool, tfidf: str) -> Labeler:
    return sharing(nlp, Labeler(name, vocabulary, spans_key, regex, tfidf))


@Language.factory(
    "psych_values", default_config={"vocabulary": "als", "day_first": None}, assigns=["span._.value", "span._.unit"]
)
def make_values(nlp: Language, name: str, vocabulary: str, day_first: bool | None) -> Values:
    return sharing(nlp, Values(name, vocabulary, day_first))


@Language.factory("psych_medications", default_config=_VOCABULARY, assigns=["doc.spans"])
def make_medications(nlp: Language, name: str, vocabulary: str) -> Medications:
    return sharing(nlp, Medications(name, vocabulary))


@Language.factory("psych_codes", default_config=_DIAGNOSIS, assigns=["doc.spans"])
def make_code_matcher(nlp: Language, name: str, vocabulary: str) -> CodeMatcher:
    return sharing(nlp, CodeMatcher(name, vocabulary))


@Language.factory("psych_demographics", default_config=_DIAGNOSIS, assigns=["doc._.age", "doc._.sex"])
def make_demographics(nlp: Language, name: str, vocabulary: str) -> Demographics:
    return sharing(nlp, Demographics(name, vocabulary))


@Language.factory("psych_diagnosis", default_config=_DIAGNOSIS, assigns=["doc.spans", "doc._.diagnosis"])
def make_stated_diagnosis(nlp: Language, name: str, vocabulary: str) -> StatedDiagnosis:
    return sharing(nlp, StatedDiagnosis(name, vocabulary))


@Language.factory(
    "psych_diagnoses",
    default_config={**_VOCABULARY, "diagnoses": "diagnosis"},
    assigns=["doc.spans", "doc._.diagnosis", "doc._.age", "doc._.sex"],
)
def make_diagnoses(nlp: Language, name: str, vocabulary: str, diagnoses: str) -> Diagnoses:
    return sharing(nlp, Diagnoses(name, vocabulary, diagnoses))


@Language.factory("psych_scales", default_config=_VOCABULARY, assigns=["doc.spans", "span._.value"])
def make_scales(nlp: Language, name: str, vocabulary: str) -> Scales:
    return sharing(nlp, Scales(name, vocabulary))


@Language.factory("psych_events", default_config=_VOCABULARY, assigns=["span._.event_date", "span._.method"])
def make_events(nlp: Language, name: str, vocabulary: str) -> Events:
    return sharing(nlp, Events(name, vocabulary))


@Language.factory("psych_diagnosis_classifier", default_config=_DIAGNOSIS, assigns=["doc.cats"])
def make_classifier(nlp: Language, name: str, vocabulary: str) -> DiagnosisClassifier:
    return sharing(nlp, DiagnosisClassifier(name, vocabulary))


@Language.factory("psych_spancat", assigns=["doc.spans"], default_score_weights={"overlap_f": 1.0})
def make_spancat(nlp: Language, name: str, model: Model, suggester: Callable[..., Any]) -> SentenceSpanCategorizer:
    return SentenceSpanCategorizer(nlp.vocab, model, suggester, name, spans_key=SPANCAT, add_negative_label=True)


@Language.factory("psych_encoder", assigns=["doc.spans"])
def make_encoder(nlp: Language, name: str) -> Encoder:
    return Encoder()


@Language.factory(
    "psych_trained",
    default_config={"vocabulary": "psychiatry", "in_fields": CONFIDENT, "in_prose": CONFIDENT, "raised": {}},
    assigns=["doc.spans"],
)
def make_gate(
    nlp: Language,
    name: str,
    vocabulary: str,
    models: list[str],
    in_fields: float,
    in_prose: float,
    raised: dict[str, float],
) -> Gate:
    return sharing(nlp, Gate(name, vocabulary, models, Thresholds(in_fields, in_prose, raised)))


@spacy.registry.misc("es_psych_concepts.ClauseSuggester.v1")
def make_suggester(max_words: int) -> Callable[..., Any]:
    return partial(suggest_spans, max_words=max_words)


@spacy.registry.misc("es_psych_concepts.Concepts.v1")
def list_concepts(pipeline: str, vocabulary: str | None) -> list[str]:
    from .workflows.spec import PipelineSpec

    return list(PipelineSpec(pipeline, vocabulary).words().concepts)


@spacy.registry.readers("es_psych_concepts.Gold.v1")
def make_corpus(
    path: str, pipeline: str, vocabulary: str | None, phrase_share: float | None = None, seed: int = 0
) -> Callable[..., Any]:
    from .workflows.spec import PipelineSpec
    from .workflows.training.corpus import GoldCorpus

    return GoldCorpus(path, PipelineSpec(pipeline, vocabulary), SPANCAT, phrase_share, seed)


@spacy.registry.tokenizers("es_psych_concepts.Tokenizer.v1")
def tokenizer_maker() -> Callable[[Language], Tokenizer]:
    return make_tokenizer


@spacy.registry.scorers("es_psych_concepts.Scorer.v1")
def make_scorer() -> Callable[..., dict[str, Any]]:
    register(SHARED_EXTENSIONS)
    return score_examples


spacy.registry.architectures.register("es_psych_concepts.NgramEmbed.v1", func=ngram_embed)
spacy.registry.layers("es_psych_concepts.PlainReducer.v1")(plain_reducer)
