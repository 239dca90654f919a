"""A pipeline by description, which another process can open for itself."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spacy.language import Language

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.keys import RULES_KEY
from es_psych_concepts.pipelines import DEFAULT_PIPELINE, open_pipeline, use_vocabulary, vocabulary_of
from es_psych_concepts.pipes.labeler.component import Labeler
from es_psych_concepts.pipes.labeler.pattern_files import expression_files
from es_psych_concepts.pipes.values.component import Values
from es_psych_concepts.vocabulary import Vocabulary, load_vocabulary

from .llm.settings import LlmSettings
from .llm.trial import require_fit_model

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class PipelineSpec:
    name: str = DEFAULT_PIPELINE
    vocabulary: str | None = None
    llm: dict[str, Any] = field(default_factory=dict)
    # What `vocabulary` held when it was read. With it, the file may be edited meanwhile, or be on another machine.
    as_read: Vocabulary | None = None

    def open(self) -> Language:
        nlp = self._with_vocabulary()
        LlmSettings(**self.llm).apply(nlp)
        return nlp

    def open_checked(self, say: Callable[[str], None]) -> Language:
        """As `open`, but a language model must first do better than guessing."""
        require_fit_model(nlp := self.open(), bool(self.llm.get("insist")), say)
        return nlp

    def words(self) -> Vocabulary:
        """The vocabulary alone, for which no model has to be reachable."""
        return vocabulary_of(self._with_vocabulary())

    def _with_vocabulary(self) -> Language:
        nlp = open_pipeline(self.name)
        if self.as_read:
            (_use_with_its_engines if self.vocabulary else use_vocabulary)(nlp, self.as_read)
        elif self.vocabulary and Path(self.vocabulary).is_file():
            from es_psych_concepts.io.spreadsheets.reading import read_spreadsheet

            use_vocabulary(nlp, read_spreadsheet(Path(self.vocabulary), vocabulary_of(nlp)))
        elif self.vocabulary and Path(self.vocabulary).suffix and not Path(self.vocabulary).is_dir():
            raise UserError(f"There is no file {self.vocabulary}.")
        elif self.vocabulary:
            _use_with_its_engines(nlp, words := load_vocabulary(self.vocabulary))
            if "values.tsv" in words.files and not any(isinstance(pipe, Values) for _, pipe in nlp.pipeline):
                logger.warning("This pipeline does not read the values in values.tsv. For those, give --pipeline als.")
        return nlp


def _use_with_its_engines(nlp: Language, vocabulary: Vocabulary) -> None:
    """Regular expressions of the user's own need the labeler, which the default pipeline has switched off."""
    expressions = expression_files(vocabulary)
    is_needed = expressions and (not vocabulary.phrases or expressions != expression_files(vocabulary_of(nlp)))
    use_vocabulary(nlp, vocabulary)
    if is_needed and RULES_KEY in nlp.pipe_names:
        labelers = [name for name, pipe in nlp.components if isinstance(pipe, Labeler)]
        if not labelers:
            raise UserError("This pipeline has no labeler to run the vocabulary's regular expressions. Use another.")
        nlp.enable_pipe(labelers[0])
