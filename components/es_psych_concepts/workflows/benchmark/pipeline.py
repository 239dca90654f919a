"""The pipeline alone, in CPU time."""

import gc
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from importlib.util import find_spec
from multiprocessing import get_context

import spacy
from spacy.language import Language

from es_psych_concepts.io.readers import Note
from es_psych_concepts.pipelines import load

from ..extract.extractor import Extractor
from ..spec import PipelineSpec
from .notes import Dealer

_FACTOR = 10
_RUNS = 3
_BESIDE_CONCEPTS = ["medications", "scales", "events", "diagnosis"]

Rates = dict[str, float]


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


def rates(texts: list[str], medspacy_words: int) -> dict[str, list[Rates]]:
    """Each pipeline's runs. A process remembers the words that it has seen, so every run gets a new one."""
    names = ["concepts", "default", *(["medspacy"] if find_spec("medspacy") else [])]
    found: dict[str, list[Rates]] = {name: [] for name in names}
    for name in names * _RUNS:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            found[name].append(process.submit(_run, name, texts, medspacy_words).result())
    return found


def _run(name: str, texts: list[str], medspacy_words: int) -> Rates:
    """Words a second on the last two thirds of the texts, after the first third. medspaCy's gets fewer of them."""
    warm_up, timed = texts[: len(texts) // 3], texts[len(texts) // 3 :]
    if name == "medspacy":
        count = max(1, medspacy_words * len(timed) // sum(len(text.split()) for text in timed))
        nlp = load(config={"components.status.engine": "medspacy"})
        # Its engine is slow, so the other components warm up without it.
        with nlp.select_pipes(disable="status"):
            list(nlp.pipe(warm_up))
        rate = _rate(nlp, warm_up[:10], timed[:count])
    else:
        rate = _rate(load(exclude=_BESIDE_CONCEPTS if name == "concepts" else []), warm_up, timed)
    return {"pipeline": rate, "tokenizer": _rate(spacy.blank("es"), warm_up, timed)}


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
