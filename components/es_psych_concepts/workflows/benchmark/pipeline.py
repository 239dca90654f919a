"""The pipeline alone, in CPU time."""

import gc
import re
import time
from collections.abc import Callable
from importlib.util import find_spec

import spacy
from spacy.language import Language

from es_psych_concepts.io.readers import Note
from es_psych_concepts.pipelines import load

from ..extract.extractor import Extractor
from ..spec import PipelineSpec
from .notes import Dealer

_FACTOR = 10


def _cpu_seconds(work: Callable[[], object]) -> float:
    gc.collect()
    start = time.process_time()
    work()
    return max(time.process_time() - start, time.get_clock_info("process_time").resolution)


def _rate(nlp: Language, warm_up: list[str], timed: list[str]) -> float:
    def run(texts: list[str]) -> int:
        return sum(1 for _ in nlp.pipe(texts))

    run(warm_up)
    return sum(len(text.split()) for text in timed) / _cpu_seconds(lambda: run(timed))


def rates(texts: list[str], medspacy_words: int) -> dict[str, float | None]:
    """Words a second on the last two thirds of the texts, after the first third. medspaCy's gets fewer of them."""
    warm_up, timed = texts[: len(texts) // 3], texts[len(texts) // 3 :]
    found: dict[str, float | None] = {
        "tokenizer": _rate(spacy.blank("es"), warm_up, timed),
        "default": _rate(load(), warm_up, timed),
        "medspacy": None,
    }
    if find_spec("medspacy"):
        count = max(1, medspacy_words * len(timed) // sum(len(text.split()) for text in timed))
        nlp = load(config={"components.status.engine": "medspacy"})
        # Its engine is slow, so the other components warm up without it.
        with nlp.select_pipes(disable="status"):
            list(nlp.pipe(warm_up))
        found["medspacy"] = _rate(nlp, warm_up[:10], timed[:count])
    return found


def growth(dealer: Dealer, characters: int) -> dict[str, float]:
    """The time of one long note, up to its rows, over the mean time of its ten tenths."""
    extractor = Extractor(PipelineSpec())

    def seconds(texts: list[str]) -> float:
        return _cpu_seconds(lambda: [extractor.results([Note("long", text)]) for text in texts])

    punctuated = dealer.note(characters)[:characters]
    ratios = {}
    for name, text in {"punctuated": punctuated, "unpunctuated": " ".join(re.findall(r"\w+", punctuated))}.items():
        size = len(text) // _FACTOR
        tenths = [text[start : start + size] for start in range(0, size * _FACTOR, size)]
        seconds(tenths)  # so that neither pays for first seeing the words
        ratios[name] = _FACTOR * seconds([text]) / seconds(tenths)
    return ratios
