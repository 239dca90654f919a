"""The winner of a comparison, as a spaCy component."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.tokens import Doc
from spacy.util import minibatch

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.extensions import on_doc
from es_psych_concepts.core.extras import require

from ...base import VocabularyPipe
from ...saving import loading_from
from . import ENCODER, EXTRA
from .masking import masked
from .terms import Terms

FORMAT_VERSION = 1
_STATE = "state.json"
_BATCH = 64


class DiagnosisClassifier(VocabularyPipe):
    """`psych_diagnosis_classifier`: predicts a class from the note with its diagnoses masked, as in training.

    `psych-concepts classify train` trains it, and saves a pipeline that `spacy.load` opens.

    Extensions:
        doc.cats: A score for each class.
        doc._.predicted_diagnosis: The best class, or None for a note shorter than those that were trained on.
        doc._.predicted_score: The score of that class.

    Parameters:
        vocabulary: A vocabulary's name or folder, which holds the words that are left out.

    Example:
        >>> import es_psych_concepts
        >>> nlp = es_psych_concepts.build("diagnosis")
        >>> classifier = nlp.add_pipe("psych_diagnosis_classifier", "classifier")
        >>> classifier.labels  # none until it is trained
        ()
    """

    extensions = (on_doc("predicted_diagnosis"), on_doc("predicted_score"))
    note_columns = {"predicted_diagnosis": str, "predicted_score": float}

    def __init__(self, name: str, vocabulary: str) -> None:
        super().__init__(name, vocabulary)
        self.set_model("", (), 0, {})

    def set_model(self, model: str, labels: Sequence[str], min_length: int, files: dict[str, bytes]) -> None:
        self.model, self.labels, self.min_length, self.files = model, tuple(labels), min_length, files
        self.forget_derived()

    @cached_property
    def _scorer(self) -> Callable[[Sequence[str]], Any]:
        require("sklearn", EXTRA)
        from .stored import open_scorer

        if not self.model:
            raise UserError("This classifier is not trained. Load the folder that `classify train` wrote.")
        return open_scorer(self.model, self.files)

    @cached_property
    def _prepare(self) -> Callable[[str], str]:
        return str if self.model == ENCODER else Terms(self.vocabulary)

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = _BATCH) -> Iterator[Doc]:
        for batch in minibatch(docs, min(batch_size, _BATCH)):
            for doc, row in zip(batch, self._scorer([self._prepare(masked(doc)) for doc in batch]), strict=True):
                doc.cats.update(zip(self.labels, row.tolist(), strict=True))
                if len(doc.text.strip()) >= self.min_length:
                    doc._.predicted_diagnosis = self.labels[row.argmax()]
                    doc._.predicted_score = round(float(row.max()), 4)
                yield doc

    def state(self) -> dict[str, Any]:
        settings = {"model": self.model, "labels": self.labels, "min_length": self.min_length}
        return super().state() | {"format": FORMAT_VERSION, **settings}

    def _contents(self) -> dict[str, bytes]:
        return self.files | {_STATE: super().to_bytes()}

    def _load(self, contents: dict[str, bytes]) -> Self:
        state = json.loads(contents.pop(_STATE))
        if state["format"] > FORMAT_VERSION:
            raise UserError("This classifier was saved by a later release. Upgrade es_psych_concepts.")
        self.restore(state)
        self.set_model(state["model"], state["labels"], state["min_length"], contents)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self._contents())

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._load(srsly.msgpack_loads(bytes_data))

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(exist_ok=True)
        for name, content in self._contents().items():
            (Path(path) / Path(name).name).write_bytes(content)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        with loading_from(Path(path).parent):
            return self._load({file.name: file.read_bytes() for file in Path(path).iterdir() if file.is_file()})
