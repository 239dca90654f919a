"""The tables of the ways to classify: each note's verdicts, and each way's scores and the reading that it needs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from es_psych_concepts.evaluation.comparison import compare
from es_psych_concepts.evaluation.comparison_report import StudyTable
from es_psych_concepts.evaluation.scoring import Evaluation
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.io.readers import Note
from es_psych_concepts.vocabulary import load_vocabulary

from .methods import CONCEPT, PIPELINE, PROMPTS, RULES, Method

TASK = "affirmed"
METHODS, PHENOTYPES = "methods.csv", "phenotypes.csv"
_SHOWN = ("method", "positive", "no_verdict", "precision", "recall", "f1", "words_to_review", "words_in_notes")


def phenotype_rows(
    notes: Sequence[Note], methods: Iterable[Method], labels: dict[str, bool]
) -> Iterator[dict[str, Any]]:
    """A column for each way of classifying, for `genetics validate`."""
    ways = ({"labels": labels} if labels else {}) | {method.name: method.verdicts for method in methods}
    for note in notes:
        yield {"note_id": note.id, "patient_id": note.patient_id} | {way: ways[way].get(note.id) for way in ways}


def scored(methods: Iterable[Method], notes: Sequence[Note], labels: dict[str, bool]) -> dict[str, Evaluation]:
    """As in the study, a note without a verdict is scored as negative."""
    judged = [note for note in notes if note.id in labels]
    predicted = {method.name: _as_gold(judged, method.verdicts) for method in methods}
    return compare(_as_gold(judged, labels), predicted, load_vocabulary(PIPELINE), failed_as_negative=True)


def _as_gold(notes: Sequence[Note], verdicts: dict[str, bool]) -> list[GoldNote]:
    return [
        GoldNote(
            note.id,
            "",
            patient_id=note.patient_id or None,
            labels={TASK: (CONCEPT,) if verdicts.get(note.id) else ()},
            has_spans=False,
            judged=(CONCEPT,),
            failed=note.id not in verdicts,
        )
        for note in notes
    ]


def method_table(
    methods: Iterable[Method], notes: Sequence[Note], labels: dict[str, bool], runs: Mapping[str, Evaluation]
) -> StudyTable:
    rows = [_row(method, notes, labels, runs.get(method.name)) for method in methods]
    return StudyTable(METHODS, "Verdicts, and the words that a reviewer reads", rows, _SHOWN)


def _row(method: Method, notes: Sequence[Note], labels: dict[str, bool], run: Evaluation | None) -> dict[str, Any]:
    row: dict[str, Any] = {
        "method": method.name,
        "notes": len(notes),
        "positive": sum(method.verdicts.values()),
        "no_verdict": len(notes) - len(method.verdicts),
        "dropped_quotes": method.counts["dropped_quotes"],
    }
    if method.name in (RULES, "reviewed", *(f"extract_{prompt}" for prompt in PROMPTS)):
        row["words_to_review"] = sum(method.words_sent.values())
        row["words_in_notes"] = sum(len(note.text.split()) for note in notes)
        if labels:
            row["positives_not_sent"] = sum(labels.get(n.id, False) and n.id not in method.words_sent for n in notes)
    if run:
        scores = run.tasks[TASK].concepts[CONCEPT]
        row |= scores.counts | {"precision": scores["precision"].value, "recall": scores["recall"].value}
        row |= scores["f1"].cells("f1")
    return row
