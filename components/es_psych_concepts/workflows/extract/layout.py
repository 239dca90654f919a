"""The columns of each table that is written for a pipeline, and the rows that a note gives."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import FLAGS
from es_psych_concepts.core.span_tables import SpanTable
from es_psych_concepts.io.readers import Note
from es_psych_concepts.io.writers import Schema, Word
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.vocabulary import Vocabulary

from .patients import PATIENT_TOTALS
from .results import PROCESSED, Result, describe_cues, quoted_mentions
from .tables import Tables, flag_cells

NOTE: Schema = {"note_id": str, "patient_id": str, "date": date}
MENTION: Schema = {
    **NOTE,
    **{"concept": str, "start": int, "end": int, "text": str},
    **dict.fromkeys(FLAGS, int),
    **{"sentence": str, "section": str, "rule": str, "cues": str, "copied": int, "copied_from": str},
}
PROBLEM: Schema = {"place": str, "note_id": str, "patient_id": str, "outcome": str, "reason": str}


@dataclass(frozen=True)
class Layout:
    vocabulary: Vocabulary
    mention_columns: Schema
    note_columns: Schema
    span_tables: dict[str, SpanTable]
    # Like `note_columns`, but for details.csv alone.
    detail_columns: Schema

    @classmethod
    def of(cls, nlp: Language) -> "Layout":
        mention_columns, note_columns, span_tables, detail_columns = (
            {name: kind for _, pipe in nlp.pipeline for name, kind in getattr(pipe, columns, {}).items()}
            for columns in ("mention_columns", "note_columns", "span_tables", "detail_columns")
        )
        vocabulary = vocabulary_of(nlp)
        if clashes := vocabulary.concepts.keys() & {*NOTE, *PATIENT_TOTALS, *note_columns}:
            raise UserError(f"The concept '{min(clashes)}' has the name of another column. Give it another id.")
        return cls(vocabulary, mention_columns, note_columns, span_tables, detail_columns)

    @property
    def mentions(self) -> Schema:
        return {**MENTION, **self.mention_columns}

    @property
    def notes(self) -> Schema:
        return {**NOTE, **dict.fromkeys(self.vocabulary.concepts, int), **self.note_columns}

    @property
    def patients_wide(self) -> Schema:
        return {**PATIENT_TOTALS, **dict.fromkeys(self.vocabulary.concepts, Word)}

    def span_schema(self, table: str) -> Schema:
        return {**NOTE, **self.span_tables[table].columns, "start": int, "end": int}

    @cached_property
    def tables(self) -> Tables:
        span_columns = {name: table.columns for name, table in self.span_tables.items()}
        return Tables({**self.note_columns, **self.detail_columns}, self.mention_columns, span_columns)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {concept: position for position, concept in enumerate(self.vocabulary.concepts)}

    def result(self, note: Note, doc: Doc) -> Result:
        result = Result.of(note, "; ".join(dict.fromkeys(doc._.failures)))
        result.counts = dict(doc._.counts)
        if result.outcome == PROCESSED:
            result.mentions = list(quoted_mentions(doc, note.text, self.mention_columns))
            result.labels = sorted(set(doc._.note_labels))
            result.extra = {name: doc._.get(name) for name in (*self.note_columns, *self.detail_columns)}
            for name, table in self.span_tables.items():
                if spans := doc.spans.get(name):
                    result.spans[name] = [
                        (*table.cells(span), span.start_char, span.end_char, span.text) for span in spans
                    ]
        return result

    def note_row(self, result: Result, task: str) -> list[Any]:
        """A note that was not judged has empty cells, never 0."""
        key = [result.note_id, result.patient_id or None, result.date]
        if result.outcome != PROCESSED:
            return key + [None] * (len(self._positions) + len(self.note_columns))
        cells = [0] * len(self._positions)
        for concept in self.vocabulary.concepts_in(result.mentions, result.labels, task) & self._positions.keys():
            cells[self._positions[concept]] = 1
        return [*key, *cells, *map(result.extra.get, self.note_columns)]


def mention_rows(result: Result) -> Iterator[list[Any]]:
    """Without a patient there are no earlier notes to go by, so `copied` is empty."""
    key = [result.note_id, result.patient_id or None, result.date]
    for number, each in enumerate(result.mentions):
        found = each.label, each.start, each.end, each.text, *flag_cells(each.flags)
        evidence = each.sentence, each.section or None, each.rule or None, describe_cues(each) if each.cues else None
        source = result.copied_from.get(number)
        copied = (1 if source else 0) if result.patient_id else None
        yield [*key, *found, *evidence, copied, source, *each.extra.values()]


def span_rows(result: Result, table: str) -> Iterator[list[Any]]:
    """Without the span's own words, so that the table holds no text of the note."""
    key = result.note_id, result.patient_id or None, result.date
    return ([*key, *cells[:-1]] for cells in result.spans.get(table, ()))


def problem_rows(result: Result) -> Iterator[list[Any]]:
    return ([result.place, result.note_id, result.patient_id or None, *problem] for problem in result.problems())
