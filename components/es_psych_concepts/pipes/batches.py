"""The base of components that are quicker on several notes at once."""

import gc
from collections.abc import Iterable, Iterator

from spacy.tokens import Doc

# Enough to spread NumPy's cost per call, and few enough to stay in the processor's cache.
_MAX_TOKENS = 48_000


class InBatches:
    def annotate(self, docs: list[Doc]) -> None:
        raise NotImplementedError

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        batch, tokens = [], 0
        for doc in stream:
            batch.append(doc)
            tokens += len(doc)
            if len(batch) >= batch_size or tokens >= _MAX_TOKENS:
                self._annotate(batch)
                yield from batch
                batch, tokens = [], 0
        self._annotate(batch)
        yield from batch

    def _annotate(self, docs: list[Doc]) -> None:
        """A batch makes many thousands of short-lived tuples and no cycles, so a collection meanwhile is wasted."""
        if not gc.isenabled():
            return self.annotate(docs)
        gc.disable()
        try:
            self.annotate(docs)
        finally:
            gc.enable()
