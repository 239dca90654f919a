"""Registers the trained engines, and what configs/training/spancat.cfg names."""

from collections.abc import Callable
from functools import partial
from typing import Any

import spacy
from spacy.language import Language
from thinc.api import Model

from ..llm.registry import llm_models, llm_tasks
from .classifier import ADAPTER, CUED, AdapterModel, CuedTask
from .encoder import Encoder
from .gate import Gate, Thresholds
from .guesses import CONFIDENT
from .ngrams import ngram_embed
from .spancat import SentenceSpanCategorizer, plain_reducer, suggest_spans

SPANCAT = "spancat"

spacy.registry.architectures.register("es_psych_concepts.NgramEmbed.v1", func=ngram_embed)
spacy.registry.layers("es_psych_concepts.PlainReducer.v1")(plain_reducer)
llm_tasks.register(CUED, func=CuedTask)
llm_models.register(ADAPTER, func=AdapterModel)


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
    return Gate(name, vocabulary, models, Thresholds(in_fields, in_prose, raised))


@spacy.registry.misc("es_psych_concepts.ClauseSuggester.v1")
def make_suggester(max_words: int) -> Callable[..., Any]:
    return partial(suggest_spans, max_words=max_words)


@spacy.registry.misc("es_psych_concepts.Concepts.v1")
def list_concepts(pipeline: str, vocabulary: str | None) -> list[str]:
    from ..runs.spec import PipelineSpec

    return list(PipelineSpec(pipeline, vocabulary).words().concepts)


@spacy.registry.readers("es_psych_concepts.Gold.v1")
def make_corpus(
    path: str, pipeline: str, vocabulary: str | None, phrase_share: float | None = None, seed: int = 0
) -> Callable[..., Any]:
    from ..runs.spec import PipelineSpec
    from .corpus import GoldCorpus

    return GoldCorpus(path, PipelineSpec(pipeline, vocabulary), SPANCAT, phrase_share, seed)
