"""The base of every component that works from a vocabulary."""

import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from spacy.language import Language

from es_psych_concepts.vocabulary.folder import load_vocabulary
from es_psych_concepts.vocabulary.model import Vocabulary


class VocabularyPipe:
    """Loads its vocabulary on first use and saves it whole, so a saved pipeline needs no folder but its own.

    Subclasses keep what they derive from the vocabulary in `cached_property`s, which are dropped when it changes.
    They save further state by extending `state` and `restore`.
    """

    def __init__(self, name: str, vocabulary: str) -> None:
        self.name = name
        self._source = vocabulary
        self._vocabulary: Vocabulary | None = None

    @property
    def vocabulary(self) -> Vocabulary:
        if self._vocabulary is None:
            self._vocabulary = load_vocabulary(self._source)
        return self._vocabulary

    @vocabulary.setter
    def vocabulary(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self.forget_derived()

    def forget_derived(self) -> None:
        self.__dict__ = self.__getstate__()

    def __getstate__(self) -> dict[str, Any]:
        derived = {key for key in self.__dict__ if isinstance(getattr(type(self), key, None), cached_property)}
        return {key: value for key, value in self.__dict__.items() if key not in derived}

    def state(self) -> dict[str, Any]:
        return {"vocabulary": self.vocabulary.to_dict()}

    def restore(self, state: dict[str, Any]) -> None:
        self.vocabulary = Vocabulary.from_dict(state["vocabulary"])

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return json.dumps(self.state(), ensure_ascii=False).encode()

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self.restore(json.loads(bytes_data))
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(exist_ok=True)
        (Path(path) / "state.json").write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        return self.from_bytes((Path(path) / "state.json").read_bytes())


def vocabulary_pipes(nlp: Language) -> list[VocabularyPipe]:
    """The components that have a vocabulary. That of a spacy-llm component is its task's."""
    holders = (getattr(pipe, "task", pipe) for _, pipe in nlp.components)
    return [holder for holder in holders if isinstance(holder, VocabularyPipe)]
