"""What the tables of a cohort with decisions have beyond those of `extract`: what was reviewed, by whom and when."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any

from es_psych_concepts.core.keys import MEDICATIONS_KEY
from es_psych_concepts.io.writers import Schema, Word

from ..extract.layout import NOTE
from ..extract.outputs import Output
from ..extract.study import omop
from .file import Cohort
from .findings import IN_FORCE, KINDS, REJECTED, flags_of

DECISIONS: Schema = {
    **NOTE,
    **{"table": Word, "label": str, "start": int, "end": int, "verdict": Word, "new_status": Word},
    **{"template": int, "reviewer": str, "decided_at": Word, "trouble": Word},
}
# Released tables that take no new column, and tables on which no decision bears.
_UNMARKED = ("notes", "patients_wide", "concepts", "dictionary", "changes", "problems", "note_nlp_key", "period_notes")

Row = dict[str, Any]


def has_decisions(cohort: Cohort) -> bool:
    return bool(cohort.one("SELECT EXISTS (SELECT 1 FROM decisions WHERE undone_at IS NULL)"))


class Marks:
    def __init__(self, cohort: Cohort) -> None:
        self.cohort = cohort
        self._notes: dict[str, int] = {}
        # The column that names a finding, its value, and a patient, or None for any.
        self._reviewed: set[tuple[str, str, str | None]] = set()
        query = f"SELECT note, note_id, patient_id, kind, label FROM decisions JOIN notes USING (note) WHERE {IN_FORCE}"
        for note, note_id, patient, kind, label in cohort.stream(query):
            self._notes[note_id] = note
            for each in cohort.layout.vocabulary.lineage(label) if KINDS[kind] == "concept" else [label]:
                self._reviewed |= {(KINDS[kind], each, patient), (KINDS[kind], each, None)}
        self._numbers = set(self._notes.values())
        self._verdicts = lru_cache(maxsize=1)(self._verdicts_in)

    def outputs(self, plain: Mapping[str, Output]) -> dict[str, Output]:
        marked = {table: self._marked(table, output) for table, output in plain.items() if table not in _UNMARKED}
        return marked | {"decisions": Output(DECISIONS, lambda _: self._decision_rows())}

    def _marked(self, table: str, output: Output) -> Output:
        if table == "note_nlp":
            return Output(output.schema, lambda store: self._note_nlp(output))
        if table in KINDS:
            return _with(output, {"review": Word}, lambda row: self._verdict(table, row))
        if table == "details":
            name = "reviewed" + "_in_app" * ("reviewed" in map(str.lower, output.schema))
            return _with(output, {name: int}, lambda row: int(row["note_id"] in self._notes))
        if column := next(filter(output.schema.__contains__, ("concept", KINDS[MEDICATIONS_KEY])), None):
            reviewed = self._reviewed
            return _with(
                output, {"reviewed": int}, lambda row: int((column, row[column], row.get("patient_id")) in reviewed)
            )
        return output

    def _verdicts_in(self, note: int | None) -> dict[tuple[str, str, int], str]:
        findings = self.cohort.findings([note]) if note in self._numbers and note is not None else ()
        return {
            (each.kind, each.label, each.start): each.decision.verdict + "_by_template" * bool(each.decision.template)
            for each in findings
            if each.decision and not each.is_rejected
        }

    def _verdict(self, table: str, row: Row) -> str | None:
        return self._verdicts(self._notes.get(row["note_id"])).get((table, row[KINDS[table]], row["start"]))

    def _note_nlp(self, output: Output) -> Iterator[Sequence[Any]]:
        keeps_ids = omop.are_integers(note_id for (note_id,) in self.cohort.stream("SELECT note_id FROM notes"))
        for cells in output.rows(self.cohort):
            row = dict(zip(output.schema, cells, strict=True))
            note = self._notes.get(str(row["note_id"])) if keeps_ids else row["note_id"] - 1
            for (kind, label, start), verdict in self._verdicts(note).items():
                if str(start) == row["offset"] and f"{KINDS[kind]}={label}" in row["term_modifiers"].split(";"):
                    row["term_modifiers"] += f";review={verdict}"
            yield list(row.values())

    def _decision_rows(self) -> Iterator[list[Any]]:
        query = (
            "SELECT note_id, patient_id, date, kind, label, start + shift, end + shift, verdict, cells, template, "
            "reviewer, time, trouble FROM decisions JOIN notes USING (note) WHERE undone_at IS NULL ORDER BY decision"
        )
        for *about, verdict, content, template, reviewer, time, trouble in self.cohort.stream(query):
            cells = json.loads(content)
            status = None if verdict == REJECTED else cells.get("action") or ";".join(flags_of(cells)) or "affirmed"
            yield [*about, verdict, status, template, reviewer, time, trouble]


def _with(output: Output, column: Schema, cell: Callable[[Row], object]) -> Output:
    names = list(output.schema)
    return Output(
        {**output.schema, **column},
        lambda store: ([*row, cell(dict(zip(names, row, strict=True)))] for row in output.rows(store)),
    )
