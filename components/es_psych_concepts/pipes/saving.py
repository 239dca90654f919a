"""A pipeline saves each of its vocabularies once, and its components only name theirs.

spaCy saves components one by one and has no place for what they share. Nor can one component keep it for the others,
since any of them may be excluded, or lent to another pipeline. So a pipeline with our components gets its four saving
methods wrapped. A component that is saved alone, or by any other pipeline, keeps a whole copy.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.vocabulary.model import Vocabulary

FILE_NAME = "vocabularies.json"


class Shelf:
    """The vocabularies of the pipeline that is being saved or loaded, by their references."""

    def __init__(self, saved: bytes | None = None) -> None:
        self.is_loading = saved is not None
        self.vocabularies = {name: Vocabulary.from_dict(data) for name, data in json.loads(saved or b"{}").items()}
        self.copies: list[tuple[dict[str, Any], Vocabulary]] = []

    def to_bytes(self) -> bytes:
        saved = {name: vocabulary.to_dict() for name, vocabulary in self.vocabularies.items()}
        return json.dumps(saved, ensure_ascii=False).encode()


_shelf: ContextVar[Shelf | None] = ContextVar("shelf", default=None)


@contextmanager
def _using(shelf: Shelf | None) -> Iterator[Any]:
    token = _shelf.set(shelf)
    try:
        yield shelf
    finally:
        _shelf.reset(token)


def is_loading() -> bool:
    return bool((shelf := _shelf.get()) and shelf.is_loading)


def stored(vocabulary: Vocabulary) -> str | dict[str, Any]:
    """What a component saves for its vocabulary."""
    if shelf := _shelf.get():
        shelf.vocabularies[vocabulary.reference] = vocabulary
        return vocabulary.reference
    return vocabulary.to_dict()


def restored(saved: str | dict[str, Any]) -> Vocabulary:
    shelf = _shelf.get() or Shelf()
    if isinstance(saved, str):
        if saved not in shelf.vocabularies:
            raise UserError(f"This component's vocabulary is in its pipeline's {FILE_NAME}. Load the whole pipeline.")
        return shelf.vocabularies[saved]
    if all(saved != data for data, _ in shelf.copies):
        shelf.copies.append((saved, Vocabulary.from_dict(saved)))
    return next(vocabulary for data, vocabulary in shelf.copies if data == saved)


def loading_from(folder: Path) -> Any:
    """A context for loading a pipeline's folder, or one component out of it."""
    file = folder / FILE_NAME
    return _using(_shelf.get() or Shelf(file.read_bytes() if file.is_file() else b""))


class Saver:
    def __init__(self, nlp: Language) -> None:
        self._nlp = nlp
        for method in ("to_disk", "from_disk", "to_bytes", "from_bytes"):
            setattr(nlp, method, getattr(self, method))

    def to_disk(self, path: str | Path, **options: Any) -> None:
        with _using(Shelf()) as shelf:
            type(self._nlp).to_disk(self._nlp, path, **options)
        (Path(path) / FILE_NAME).write_bytes(shelf.to_bytes())

    def from_disk(self, path: str | Path, **options: Any) -> Language:
        with _using(None), loading_from(Path(path)):
            return type(self._nlp).from_disk(self._nlp, path, **options)

    def to_bytes(self, **options: Any) -> bytes:
        with _using(Shelf()) as shelf:
            parts = srsly.msgpack_loads(type(self._nlp).to_bytes(self._nlp, **options))
        return srsly.msgpack_dumps(parts | {FILE_NAME: shelf.to_bytes()})

    def from_bytes(self, bytes_data: bytes, **options: Any) -> Language:
        with _using(Shelf(srsly.msgpack_loads(bytes_data).get(FILE_NAME, b""))):
            return type(self._nlp).from_bytes(self._nlp, bytes_data, **options)
