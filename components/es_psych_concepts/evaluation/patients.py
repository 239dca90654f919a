"""Patient-level scores: whether each concept was ever affirmed in a patient's notes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from es_psych_concepts.gold import GoldNote
from es_psych_concepts.vocabulary import Vocabulary

from .estimates import Bootstrap, Detection, Scores
from .notes import answers


@dataclass(frozen=True)
class PatientScores:
    patients: int
    notes: int
    overall: Scores
    concepts: dict[str, Scores]

    def to_dict(self) -> dict[str, object]:
        concepts = {name: each.to_dict() for name, each in self.concepts.items()}
        return {"patients": self.patients, "notes": self.notes, **self.overall.to_dict(), "concepts": concepts}


def score_patients(bootstrap: Bootstrap, predicted: Sequence[GoldNote], vocabulary: Vocabulary) -> PatientScores | None:
    """Both sides go by the same notes: those in which the concept was judged. Notes without a patient are left out.

    None if there is no patient, or if one's notes have different weights, which say nothing of a patient's weight.
    """
    charts: dict[str, list[int]] = {}
    for row, note in enumerate(bootstrap.notes):
        if note.patient_id:
            charts.setdefault(note.patient_id, []).append(row)
    if not charts or any(len({bootstrap.notes[row].weight for row in rows}) > 1 for rows in charts.values()):
        return None
    judged, gold, found = (
        np.array([table[rows].any(axis=0) for rows in charts.values()])
        for table in answers(bootstrap.notes, predicted, vocabulary, "affirmed")
    )
    if not judged.any():
        return None
    # A column for each concept, and a last one for all.
    tp, fp, fn, tn = (
        np.column_stack([cell, cell.sum(axis=1)])
        for cell in (gold & found, ~gold & found, gold & ~found, judged & ~gold & ~found)
    )
    patients = Bootstrap([bootstrap.notes[rows[0]] for rows in charts.values()], bootstrap.resamples, bootstrap.seed)
    present, absent = Detection(patients, tp, fp, fn), Detection(patients, tn, fn, fp)

    def scores(column: int) -> Scores:
        mirrored = absent.figures_of(column)
        figures = present.figures_of(column) | {"specificity": mirrored["recall"], "npv": mirrored["precision"]}
        return Scores(figures, present.counts_of(column) | {"tn": absent.counts_of(column)["tp"]})

    concepts = {name: scores(column) for column, name in enumerate(vocabulary.concepts)}
    return PatientScores(len(charts), sum(map(len, charts.values())), scores(-1), concepts)
