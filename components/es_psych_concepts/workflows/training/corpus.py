"""Gold files as the examples that `spacy train` reads."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from es_psych_concepts.pipelines import vocabulary_of

from ..spec import PipelineSpec
from .data import read_training_notes
from .samples import Sample, SampleStream, samples_of


class GoldCorpus:
    """Without a `phrase_share`, the file's sentences once and as they are. With one, an endless varied stream."""

    def __init__(self, path: str, base: PipelineSpec, spans_key: str, phrase_share: float | None, seed: int) -> None:
        self.path, self.base, self.spans_key, self.phrase_share, self.seed = path, base, spans_key, phrase_share, seed

    @cached_property
    def _samples(self) -> Iterable[Sample]:
        nlp = self.base.open()
        sentences = samples_of(read_training_notes(Path(self.path), vocabulary_of(nlp)), nlp)
        return sentences if self.phrase_share is None else SampleStream(sentences, nlp, self.phrase_share, self.seed)

    def __call__(self, nlp: Language) -> Iterator[Example]:
        for words, labels in self._samples:
            reference = Doc(nlp.vocab, words=list(words))
            reference.spans[self.spans_key] = [Span(reference, each.start, each.end, each.label) for each in labels]
            yield Example(Doc(nlp.vocab, words=list(words)), reference)
