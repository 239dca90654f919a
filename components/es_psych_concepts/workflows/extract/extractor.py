"""Run a pipeline over batches of notes, for as long as it takes."""

import gc
import hashlib
import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.util import dict_to_dot

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers import Note, annotate

from ..llm.trial import require_fit_model
from ..spec import PipelineSpec
from .layout import Layout
from .results import Result

# spaCy keeps every word that it has seen. Opening the pipeline anew after this many keeps memory level.
MAX_NEW_WORDS = 100_000
# A run may be resumed with other values of these.
_ONLY_SPEED = (".concurrency", ".timeout", ".cache")


class Extractor:
    def __init__(self, spec: PipelineSpec, fingerprint: str | None = None) -> None:
        """With a `fingerprint`, the pipeline must be the one that another Extractor opened."""
        self.spec = spec
        self._open(spec, fingerprint)
        self.settled_spec = replace(spec, as_read=self.layout.vocabulary) if spec.vocabulary else spec

    def _open(self, spec: PipelineSpec, expected: str | None) -> None:
        self.nlp = spec.open()
        self.layout = Layout.of(self.nlp)
        self.config_hash = self._hash_config()
        self.fingerprint = self.layout.vocabulary.hash + self.config_hash
        if expected not in (None, self.fingerprint):
            raise UserError("The vocabulary or the pipeline was changed during the run.")
        self._known_words = len(self.nlp.vocab.strings)

    def _hash_config(self) -> str:
        config = dict_to_dot(self.nlp.config.interpolate())
        # A vocabulary that the user named has a hash of its own.
        ignored = (*_ONLY_SPEED, ".vocabulary") if self.spec.vocabulary else _ONLY_SPEED
        deciding = {key: value for key, value in config.items() if not key.endswith(ignored)}
        files = [Path(self.spec.llm.get(option, "")) for option in ("prompt", "examples")]
        digest = hashlib.sha256(json.dumps([deciding, self.spec.llm.get("only")], sort_keys=True).encode())
        for path in filter(Path.is_file, files):
            digest.update(path.read_bytes())
        return digest.hexdigest()

    def check_model(self, say: Callable[[str], None]) -> dict[str, Any] | None:
        """Refuse a language model that does no better than guessing. Returns the result, for run.json."""
        trial = require_fit_model(self.nlp, bool(self.spec.llm.get("insist")), say)
        return trial.to_dict() if trial else None

    def results(self, notes: list[Note]) -> list[Result]:
        """One for each note, in order, readable or not."""
        if len(self.nlp.vocab.strings) - self._known_words > MAX_NEW_WORDS:
            del self.nlp
            gc.collect()
            self._open(self.settled_spec, self.fingerprint)
        with _collector_paused():
            judged = iter(self._judge([note for note in notes if note.is_readable]))
        return [next(judged) if note.is_readable else Result.of(note) for note in notes]

    def _judge(self, notes: list[Note]) -> list[Result]:
        try:
            return [self.layout.result(note, doc) for note, doc in annotate(self.nlp, notes)]
        except (UserError, OSError):
            raise
        except Exception as error:
            if len(notes) > 1:
                return [result for note in notes for result in self._judge([note])]
            # The error's message may quote the note.
            return [Result.of(notes[0], f"the pipeline raised {type(error).__name__}")]


@contextmanager
def _collector_paused() -> Iterator[None]:
    """A long note's many small objects would have Python search all of memory for garbage, again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
