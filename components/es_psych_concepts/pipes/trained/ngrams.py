"""A thinc layer that makes a word's vector from its runs of letters, so that a typo lies near the right word."""

from collections.abc import Callable
from functools import lru_cache
from itertools import accumulate
from typing import Any
from zlib import crc32

import numpy
from spacy.tokens import Doc
from thinc.api import Model, uniform_init
from thinc.types import Floats2d

from es_psych_concepts.core.folding import MAX_CACHED_WORDS, fold

_SIZES = (3, 4, 5)
_MAX_LETTERS = 30
# The layers above add vectors of unit scale to these, which must not drown in them.
_GAIN = 10


def ngram_embed(width: int, rows: int) -> Model[list[Doc], list[Floats2d]]:
    attrs = {"dropout_rate": 0.0}
    return Model("ngrams", _forward, init=_init, dims={"nO": width, "nV": rows}, params={"E": None}, attrs=attrs)


def _init(model: Model, X: Any = None, Y: Any = None) -> None:
    model.set_param("E", uniform_init(model.ops, (model.get_dim("nV"), model.get_dim("nO"))) / _GAIN)


@lru_cache(MAX_CACHED_WORDS)
def _hashes(text: str) -> numpy.ndarray:
    word = f"<{'0' if text[0].isdigit() else fold(text)[:_MAX_LETTERS]}>"
    runs = [word, *(word[i : i + size] for size in _SIZES for i in range(len(word) - size + 1))]
    return numpy.array([crc32(run.encode(errors="replace")) for run in runs])


def _forward(model: Model, docs: list[Doc], is_train: bool) -> tuple[list[Any], Callable[..., list[Doc]]]:
    from scipy.sparse import csr_array

    table = model.get_param("E")
    hashes = [_hashes(token.text) for doc in docs for token in doc]
    counts = numpy.array([len(each) for each in hashes])
    weights = numpy.repeat(_GAIN * counts**-0.5, counts).astype("float32")
    if is_train and (rate := model.attrs["dropout_rate"]):
        weights *= (numpy.random.random(len(weights)) >= rate) / (1 - rate)
    rows = numpy.concatenate(hashes) % len(table)
    words = csr_array((weights, rows, numpy.append(0, counts.cumsum())), shape=(len(hashes), len(table)))

    def backprop(gradients: list[Any]) -> list[Doc]:
        model.inc_grad("E", words.T @ numpy.vstack(gradients))
        return []

    return numpy.split(words @ table, list(accumulate(map(len, docs)))[:-1]), backprop
