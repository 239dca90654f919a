"""The base of every component that works from a vocabulary."""

import json
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeVar

from spacy.language import Language

from es_psych_concepts.core.extensions import Extension, register
from es_psych_concepts.core.spans import SHARED_EXTENSIONS
from es_psych_concepts.vocabulary.folder import load_vocabulary
from es_psych_concepts.vocabulary.model import Grammar, Vocabulary

from . import saving

# spaCy asks for every component's labels just before it loads them, which must not open the config's vocabulary.
_NOT_YET_LOADED = Vocabulary("", "", Grammar(), {})


class VocabularyPipe:
    """Loads its vocabulary on first use and saves it with the pipeline, which then needs no folder but its own.

    Subclasses keep what they derive from the vocabulary in `cached_property`s, which are dropped when it changes.
    They save further state by extending `state` and `restore`.
    """

    # The `._.` attributes that it writes, beyond those that all components share.
    extensions: tuple[Extension, ...] = ()

    def __init__(self, name: str, vocabulary: str) -> None:
        register((*SHARED_EXTENSIONS, *self.extensions))
        self.name = name
        self._source = vocabulary
        self._vocabulary: Vocabulary | None = None
        self._peers: list[VocabularyPipe] = [self]

    @property
    def vocabulary(self) -> Vocabulary:
        if self._vocabulary is None:
            if saving.is_loading():
                return _NOT_YET_LOADED
            self._vocabulary = load_vocabulary(self._source)
            for peer in self._peers:
                if peer._vocabulary is None and peer._source == self._source:
                    peer._vocabulary = self._vocabulary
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

    def __setstate__(self, state: Any) -> None:
        """`nlp.pipe(n_process=2)` copies a component into a process that has never made one."""
        register((*SHARED_EXTENSIONS, *self.extensions))
        # The ruler is also one of spaCy's own pipes, which have their own kind of state.
        getattr(super(), "__setstate__", self.__dict__.update)(state)

    def state(self) -> dict[str, Any]:
        return {"vocabulary": saving.stored(self.vocabulary)}

    def restore(self, state: dict[str, Any]) -> None:
        self.vocabulary = saving.restored(state["vocabulary"])

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return json.dumps(self.state(), ensure_ascii=False).encode()

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self.restore(json.loads(bytes_data))
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(exist_ok=True)
        (Path(path) / "state.json").write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        with saving.loading_from(Path(path).parent):
            return self.from_bytes((Path(path) / "state.json").read_bytes())


Pipe = TypeVar("Pipe", bound=VocabularyPipe)


def sharing(nlp: Language, pipe: Pipe) -> Pipe:
    """For a factory: the new component reads and saves its vocabulary together with the pipeline's others."""
    if "to_disk" not in vars(nlp):
        saving.Saver(nlp)
    pipe._peers = [*vocabulary_pipes(nlp), pipe]
    for peer in pipe._peers:
        peer._peers = pipe._peers
    return pipe


def vocabulary_pipes(nlp: Language) -> list[VocabularyPipe]:
    """The components that have a vocabulary. That of a spacy-llm component is its task's."""
    holders = (getattr(pipe, "task", pipe) for _, pipe in nlp.components)
    return [holder for holder in holders if isinstance(holder, VocabularyPipe)]
