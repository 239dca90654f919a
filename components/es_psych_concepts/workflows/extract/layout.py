"""The columns of each table for a pipeline, and the rows that a note gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache, cached_property
from itertools import zip_longest
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import FLAGS
from es_psych_concepts.io.readers import Note
from es_psych_concepts.io.writers import Schema, Word
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.vocabulary import Vocabulary

from .patients import AFFIRMED, finding_of
from .results import PROCESSED, Result, mentions_of

NOTE: Schema = {"note_id": str, "patient_id": str, "date": date}
MENTION: Schema = {
    **NOTE,
    **{"concept": str, "start": int, "end": int, "text": str},
    **dict.fromkeys(FLAGS, int),
    **{"sentence": str, "section": str, "rule": str, "cues": str, "copied": int, "copied_from": str},
}
PROBLEM: Schema = {"place": str, "note_id": str, "patient_id": str, "outcome": str, "reason": str}
PATIENT_TOTALS: Schema = {"patient_id": str, "notes": int, "failed_notes": int, "undated_notes": int}


@dataclass(frozen=True)
class Layout:
    vocabulary: Vocabulary
    mention_columns: Schema
    note_columns: Schema

    @classmethod
    def of(cls, nlp: Language) -> "Layout":
        mention_columns, note_columns = (
            {name: kind for _, pipe in nlp.pipeline for name, kind in getattr(pipe, columns, {}).items()}
            for columns in ("mention_columns", "note_columns")
        )
        vocabulary = vocabulary_of(nlp)
        if clashes := vocabulary.concepts.keys() & {*NOTE, *PATIENT_TOTALS, *note_columns}:
            raise UserError(f"The concept '{min(clashes)}' has the name of another column. Give it another id.")
        return cls(vocabulary, mention_columns, note_columns)

    @property
    def mentions(self) -> Schema:
        return {**MENTION, **self.mention_columns}

    @property
    def notes(self) -> Schema:
        return {**NOTE, **dict.fromkeys(self.vocabulary.concepts, int), **self.note_columns}

    @property
    def patients_wide(self) -> Schema:
        return {**PATIENT_TOTALS, **dict.fromkeys(self.vocabulary.concepts, Word)}

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {concept: position for position, concept in enumerate(self.vocabulary.concepts)}

    def result(self, note: Note, doc: Doc) -> Result:
        result = Result.of(note, "; ".join(dict.fromkeys(doc._.failures)))
        result.counts = dict(doc._.counts)
        if result.outcome == PROCESSED:
            result.mentions = list(mentions_of(doc, note.text, self.mention_columns))
            result.findings = list(map(finding_of, result.mentions))
            result.labels = sorted(doc._.note_labels)
            result.extra = [doc._.get(name) for name in self.note_columns]
        return result

    def concepts(self, result: Result, task: str) -> set[str]:
        found = [label for label, _, status, _, _ in result.findings if status == AFFIRMED or task == "mentioned"]
        return {concept for label in {*found, *result.labels} for concept in self.vocabulary.lineage(label)}

    def note_row(self, result: Result, task: str) -> list[Any]:
        """A note that was not judged has empty cells, never 0."""
        key = [result.note_id, result.patient_id or None, result.date]
        if result.outcome != PROCESSED:
            return key + [None] * (len(self._positions) + len(self.note_columns))
        cells = [0] * len(self._positions)
        for concept in self.concepts(result, task) & self._positions.keys():
            cells[self._positions[concept]] = 1
        return [*key, *cells, *result.extra]


def mention_rows(result: Result) -> Iterator[list[Any]]:
    """Without a patient there are no earlier notes to go by, so `copied` is empty."""
    key = [result.note_id, result.patient_id or None, result.date]
    for mention, source in zip_longest(result.mentions, result.copied_from):
        concept, start, end, text, flags, sentence, section, rule, cues, extra = mention
        evidence = sentence, section or None, rule or None, cues or None
        copied = (1 if source else 0) if result.patient_id else None
        yield [*key, concept, start, end, text, *_flag_cells(*flags), *evidence, copied, source, *extra]


@cache
def _flag_cells(*flags: str) -> tuple[int, ...]:
    return tuple(int(flag in flags) for flag in FLAGS)


def problem_rows(result: Result) -> Iterator[list[Any]]:
    key = [result.place, result.note_id, result.patient_id or None]
    if result.reason:
        yield [*key, result.outcome, result.reason]
    for warning in result.warnings:
        yield [*key, "warning", warning]
