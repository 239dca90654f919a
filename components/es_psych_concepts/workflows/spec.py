"""A pipeline by description, which another process can open for itself."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spacy.language import Language

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.pipelines import DEFAULT_PIPELINE, open_pipeline, use_vocabulary, vocabulary_of
from es_psych_concepts.vocabulary import Vocabulary, load_vocabulary

from .llm.settings import LlmSettings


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

    def words(self) -> Vocabulary:
        """The vocabulary alone, for which no model has to be reachable."""
        return vocabulary_of(self._with_vocabulary())

    def _with_vocabulary(self) -> Language:
        nlp = open_pipeline(self.name)
        if self.as_read:
            use_vocabulary(nlp, self.as_read)
        elif self.vocabulary and Path(self.vocabulary).is_file():
            from es_psych_concepts.io.spreadsheets.reading import read_spreadsheet

            use_vocabulary(nlp, read_spreadsheet(Path(self.vocabulary), vocabulary_of(nlp)))
        elif self.vocabulary and Path(self.vocabulary).suffix and not Path(self.vocabulary).is_dir():
            raise UserError(f"There is no file {self.vocabulary}.")
        elif self.vocabulary:
            use_vocabulary(nlp, load_vocabulary(self.vocabulary))
        return nlp
