"""Fine-tune the encoder."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from spacy.language import Language

from es_psych_concepts.core.extras import require
from es_psych_concepts.core.pretrained import EXTRA
from es_psych_concepts.core.tuning import Check, tune
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.pipes.trained.encoder import Encoder
from es_psych_concepts.pipes.trained.guesses import guess_all, overlap_f1

from .data import Data
from .samples import Sample, SampleStream, samples_of

_EXAMPLES_PER_LABEL = 12


@dataclass(frozen=True)
class EncoderSettings:
    """configs/training/encoder.cfg explains each."""

    model: str
    tuned_layers: int
    epochs: int
    samples_per_epoch: int
    words_per_batch: int
    phrase_share: float
    learning_rate: float
    head_learning_rate: float
    seed: int


def train_encoder(
    encoder: Encoder, data: Data, base: Language, settings: EncoderSettings, report: Callable[[str], None]
) -> None:
    require("torch", EXTRA).manual_seed(settings.seed)
    encoder.open(settings.model, vocabulary_of(base).concepts)
    stream = iter(SampleStream(samples_of(data.train, base), base, settings.phrase_share, settings.seed))
    draws = [list(islice(stream, settings.samples_per_epoch)) for _ in range(settings.epochs)]
    epochs = [_batches(samples, settings.words_per_batch, settings.seed) for samples in draws]
    dev = samples_of(data.dev, base)

    def check() -> Check:
        found = guess_all(encoder.guess, (sample.words for sample in dev))
        f1 = overlap_f1((sample.labels, found[sample.words]) for sample in dev)
        return Check(f1, f"mention F1 {f1:.3f}")

    _start_head(encoder, draws[0])
    _freeze(encoder.network, settings.tuned_layers)
    rates = [(encoder.network, settings.learning_rate), (encoder.head, settings.head_learning_rate)]
    tune(encoder.network, rates, epochs, partial(_loss, encoder), check=check, report=report)


def _batches(samples: Iterable[Sample], words: int, seed: int) -> list[list[Sample]]:
    """Of like length, so that little is padding, and in random order."""
    batches: list[list[Sample]] = [[]]
    for sample in sorted(samples, key=lambda sample: sum(map(len, sample.words))):
        if sum(len(each.words) for each in batches[-1]) >= words:
            batches.append([])
        batches[-1].append(sample)
    return random.Random(seed).sample(batches, len(batches))


def _freeze(network: Any, tuned_layers: int) -> None:
    """Only the top layers learn. That is quicker, and words that training never saw keep their meaning."""
    layers = next(each for each in network.modules() if isinstance(each, require("torch", EXTRA).nn.ModuleList))
    network.requires_grad_(False)
    layers[-tuned_layers:].requires_grad_(True)


def _start_head(encoder: Encoder, samples: Sequence[Sample]) -> None:
    """Each row starts at the mean of some of its mentions, to use the encoder's sense of paraphrase from step one."""
    torch = require("torch", EXTRA)
    mentions = defaultdict(list)
    for sample in samples:
        for label in sample.labels:
            mentions[encoder.labels.index(label.label)].append(sample.words[label.start : label.end])
    with torch.no_grad():
        means = {row: encoder.word_vectors(each[:_EXAMPLES_PER_LABEL]).mean(dim=0) for row, each in mentions.items()}
        centre = torch.stack(list(means.values())).mean(dim=0)
        encoder.head.weight.zero_()
        encoder.head.bias.zero_()
        for row, mean in means.items():
            encoder.head.weight[row] = torch.nn.functional.normalize(mean - centre, dim=0)
            encoder.head.bias[row] = -encoder.head.weight[row] @ centre - 0.4


def _loss(encoder: Encoder, batch: Sequence[Sample]) -> Any:
    torch = require("torch", EXTRA)
    logits = encoder.logits([sample.words for sample in batch])
    targets, first = torch.zeros_like(logits), 0
    for sample in batch:
        for label in sample.labels:
            targets[first + label.start : first + label.end, encoder.labels.index(label.label)] = 1
        first += len(sample.words)
    targets[:, -1] = targets.sum(dim=1) == 0
    return torch.nn.functional.cross_entropy(logits, targets / targets.sum(dim=1, keepdim=True))
