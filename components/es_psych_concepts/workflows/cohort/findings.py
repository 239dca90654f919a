"""A note's findings with the reviewers' decisions laid over them. The stored ones stay as the pipeline gave them."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from es_psych_concepts.core.keys import DIAGNOSES_KEY, MEDICATIONS_KEY, REVIEW_KEY, SCALES_KEY
from es_psych_concepts.core.mention import FLAGS, Evidence, Mention
from es_psych_concepts.vocabulary import Vocabulary

from ..extract.patients import AFFIRMED, NOT_MENTIONED, OTHER, status_of
from ..extract.tables import Rows, Tables

MENTIONS, LABELS = "mentions", "labels"
# The tables whose rows can be decided, each with the column that says what was found.
KINDS = {
    MENTIONS: "concept",
    LABELS: "concept",
    MEDICATIONS_KEY: "ingredient",
    SCALES_KEY: "scale",
    DIAGNOSES_KEY: "group",
}
CONFIRMED, REJECTED, CHANGED, ADDED = "confirmed", "rejected", "changed", "added"
# What a later run did to a decision: see changed_notes.py. One that was only moved still counts.
MOVED, LOST, UNKNOWN = "moved", "lost", "unknown"
IN_FORCE = f"undone_at IS NULL AND coalesce(trouble, '{MOVED}') = '{MOVED}'"
_PLACE = ("note", "mention", "span", "start", "end")

Cells = dict[str, Any]


class Decision(NamedTuple):
    decision: int
    note: int
    kind: str
    label: str
    start: int
    end: int
    verdict: str
    # The finding as the reviewer left it, as JSON.
    cells: str
    template: int | None
    reviewer: str
    time: str


DECISION = "decision, note, kind, label, start + shift, end + shift, verdict, cells, template, reviewer, time"


@dataclass(slots=True)
class Finding:
    """A row of one of the `KINDS`. A label of a whole note starts and ends at 0."""

    kind: str
    note: int
    label: str
    start: int
    end: int
    cells: Cells
    # The row and its cues as the pipeline gave them, if it did.
    found: Cells | None = None
    found_cues: tuple[Evidence, ...] = ()
    decision: Decision | None = None

    @property
    def is_rejected(self) -> bool:
        return self.decision is not None and self.decision.verdict == REJECTED

    @property
    def has_own_decision(self) -> bool:
        return self.decision is not None and self.decision.template is None

    @property
    def flags(self) -> tuple[str, ...]:
        return flags_of(self.cells)

    @property
    def status(self) -> str:
        """What it says of the patient. A medication is affirmed if it is, or was, their treatment."""
        if self.kind == MEDICATIONS_KEY:
            return OTHER if self.cells["action"] == "other" else AFFIRMED
        return status_of(self.flags)

    @property
    def standing(self) -> str:
        """The patient's status, if this were all that their notes said."""
        return NOT_MENTIONED if self.is_rejected else self.status

    @property
    def as_found(self) -> "Finding":
        """Before any decision. What a reviewer added stays as it is."""
        return replace(self, cells=self.found or self.cells, decision=None) if self.decision else self

    @property
    def cues(self) -> tuple[Evidence, ...]:
        flags = self.flags
        kept = tuple(cue for cue in self.found_cues if cue.flag in flags)
        return kept + tuple(Evidence(flag, REVIEW_KEY) for flag in flags if not (self.found or {}).get(flag))

    @property
    def mention(self) -> Mention:
        words: Cells = {name: self.cells.get(name) or "" for name in ("rule", "text", "sentence", "section")}
        return Mention(self.start, self.end, self.label, self.flags, None, cues=self.cues, **words)

    def content(self) -> Cells:
        """What a decision keeps of it, so that it stays even if a later pipeline does not find it."""
        return {name: value for name, value in self.cells.items() if name not in _PLACE}


def flags_of(cells: Mapping[str, Any]) -> tuple[str, ...]:
    return tuple([flag for flag in FLAGS if cells.get(flag)])


def findings_in(rows: Rows, tables: Tables, decisions: Iterable[Decision], vocabulary: Vocabulary) -> list[Finding]:
    """By note and place, with the rejected ones. Of two decisions on one finding, the later in `decisions` counts."""
    cues: dict[tuple[int, int], list[Evidence]] = {}
    for note, number, _, *cue in rows.get("cues", ()):
        cues.setdefault((note, number), []).append(Evidence(*cue))
    by_note: dict[tuple[int, str], list[Finding]] = {}
    for kind in filter(rows.__contains__, KINDS):
        for row in rows[kind]:
            cells = dict(zip(tables.columns[kind], row, strict=True))
            why = tuple(cues.get(row[:2], ())) if kind == MENTIONS else ()
            place = row[0], cells[KINDS[kind]], cells.get("start", 0), cells.get("end", 0)
            by_note.setdefault((row[0], kind), []).append(Finding(kind, *place, cells, cells, why))
    for decision in decisions:
        if decision.kind in rows:
            _apply(decision, by_note.setdefault((decision.note, decision.kind), []), vocabulary)
    return sorted(
        (each for own in by_note.values() for each in own), key=lambda each: (each.note, each.start, each.end)
    )


def _apply(decision: Decision, findings: list[Finding], vocabulary: Vocabulary) -> None:
    cells = json.loads(decision.cells)
    meant = _meant(decision, findings, vocabulary if cells.get("rule") != REVIEW_KEY else None)
    if not meant:
        findings.append(Finding(decision.kind, decision.note, decision.label, decision.start, decision.end, cells))
    for finding in meant or findings[-1:]:
        decided = {flag: cells[flag] for flag in FLAGS} if decision.kind == MENTIONS else cells
        finding.cells, finding.decision = finding.cells | decided, decision


def _meant(decision: Decision, findings: list[Finding], vocabulary: Vocabulary | None) -> list[Finding]:
    """Another vocabulary may take a word more or less, or see a more specific concept in the same words."""
    alike = [each for each in findings if each.label == decision.label]
    if same := [each for each in alike if (each.start, each.end) == (decision.start, decision.end)]:
        return same
    touched = [each for each in findings if each.start < decision.end and decision.start < each.end]
    if (near := [each for each in touched if each.label == decision.label]) or decision.kind != MENTIONS:
        return near
    narrower = (each for each in touched if vocabulary and decision.label in vocabulary.lineage(each.label))
    return [each for each in narrower if not each.decision or each.decision.label == decision.label]


def decided_rows(rows: Rows, tables: Tables, decisions: Sequence[Decision], vocabulary: Vocabulary) -> Rows:
    """The same rows as the decisions leave them. The findings of a note with decisions are numbered anew."""
    notes = {decision.note for decision in decisions}
    touched = [table for table in (*KINDS, "cues") if table in rows]
    own = {table: [row for row in rows[table] if row[0] in notes] for table in touched}
    findings = findings_in(own, tables, decisions, vocabulary)
    made = {table: [row for row in rows[table] if row[0] not in notes] for table in touched}
    for table, row in _rows_of((each for each in findings if not each.is_rejected), tables):
        if table in made:
            made[table].append(row)
    return {**rows, **made, "notes": _with_main_diagnoses(rows["notes"], tables, findings)}


def _rows_of(findings: Iterable[Finding], tables: Tables) -> Iterator[tuple[str, tuple[Any, ...]]]:
    numbers: dict[tuple[int, str], int] = {}
    for each in findings:
        number = numbers[each.note, each.kind] = numbers.get((each.note, each.kind), -1) + 1
        cells = each.cells | dict(zip(_PLACE, (each.note, number, number, each.start, each.end), strict=True))
        yield each.kind, tuple(map(cells.get, tables.columns[each.kind]))
        for position, cue in enumerate(each.cues if each.kind == MENTIONS else ()):
            yield "cues", (each.note, number, position, *cue)


def _with_main_diagnoses(
    notes: Sequence[tuple[Any, ...]], tables: Tables, findings: list[Finding]
) -> Sequence[tuple[Any, ...]]:
    """A note's main diagnosis goes with the last finding that states it."""
    stated = [each for each in findings if each.kind == DIAGNOSES_KEY]
    if not stated or "diagnosis" not in tables.columns["notes"]:
        return notes
    column = list(tables.columns["notes"]).index("diagnosis")
    main = {each.note: each.label for each in stated if each.cells.get("main") and not each.is_rejected}
    decided = {each.note for each in stated if each.decision and (each.found or each.cells).get("main")}
    return [(*row[:column], main.get(row[0]), *row[column + 1 :]) if row[0] in decided else row for row in notes]
