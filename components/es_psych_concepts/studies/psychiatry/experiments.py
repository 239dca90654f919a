"""How weak labels and the amount of synthetic text change a small span categorizer."""

import io
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import jensenshannon
from scipy.stats import spearmanr

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.evaluation.predictions import predict
from es_psych_concepts.evaluation.scoring import score
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.workflows.spec import PipelineSpec
from es_psych_concepts.workflows.synthesis.notes import assemble, with_weak_labels
from es_psych_concepts.workflows.synthesis.sentences import Sentence
from es_psych_concepts.workflows.training.data import Data
from es_psych_concepts.workflows.training.engines import Training

FIGURES = ("precision", "recall", "micro_f1", "macro_f1")
# As in the study, rarer concepts are left out of the comparison of prevalences.
MIN_NOTES = 3
Row = dict[str, Any]


@dataclass(frozen=True)
class Experiment:
    base: PipelineSpec
    sentences: Sequence[Sentence]
    test: Sequence[GoldNote]
    draws: int
    steps: int

    def weak_labels(self) -> Iterator[Row]:
        arms = {"without": self.sentences, "with": with_weak_labels(self.sentences, self.base.open())}
        for arm, sentences in arms.items():
            notes = list(assemble(sentences, seed=0))
            labels = sum(len(note.spans) for note in notes)
            for draw in range(1, self.draws + 1):
                yield {"weak_labels": arm, "draw": draw, "labels": labels, **self._figures(notes, draw)}

    def sizes(self, sizes: Sequence[int]) -> Iterator[Row]:
        """Random draws of each size, and then the full set."""
        nlp = self.base.open()
        full = list(assemble(with_weak_labels(self.sentences, nlp), seed=0))
        if max(sizes) > len(full):
            raise UserError(f"The sentences make {len(full):,} notes, fewer than --size {max(sizes)}.")
        runs = [(size, draw) for size in sorted(set(sizes) - {len(full)}) for draw in range(1, self.draws + 1)]
        for size, draw in [*runs, (len(full), 1)]:
            notes = random.Random(f"{size} {draw}").sample(full, size)
            drift = prevalence_drift(notes, full, vocabulary_of(nlp))
            yield {"notes": size, "draw": draw, **self._figures(notes, draw), **drift}

    def _figures(self, notes: list[GoldNote], seed: int) -> Row:
        """The vocabulary's phrases are left out of the training, since they would hide what the notes teach."""
        overrides = {"vars.steps": self.steps, "vars.phrase_share": 0.0, "vars.width": 64, "system.seed": seed}
        # One evaluation, at the end: the last step is kept, so nothing is chosen on any notes.
        overrides["training.eval_frequency"] = self.steps
        dev = [note for note in notes if note.spans][:1]
        with redirect_stdout(io.StringIO()):
            nlp = Training(self.base, Data(notes, dev), print).spancat(overrides, "model-last")
        overall = score(self.test, predict(nlp, self.test), vocabulary_of(nlp), resamples=0).tasks["mentioned"].overall
        return {name: round(overall[name].value or 0.0, 4) for name in FIGURES}


def prevalence_drift(subset: Sequence[GoldNote], full: Sequence[GoldNote], vocabulary: Vocabulary) -> Row:
    """How far the subset's counts of notes by concept are from the full set's. The divergence is in bits."""
    part, whole = (
        Counter(c for note in each for c in note.concepts(vocabulary, "mentioned")) for each in (subset, full)
    )
    concepts = sorted(concept for concept, count in whole.items() if count >= MIN_NOTES)
    p, q = (np.array([counts[concept] for concept in concepts], dtype=float) for counts in (part, whole))
    if not p.any():
        raise UserError(f"A draw of {len(subset)} notes has no concept that {MIN_NOTES} of all the notes have.")
    p, q = p / p.sum(), q / q.sum()
    figures = {
        "spearman": spearmanr(p, q).statistic,
        "jensen_shannon": jensenshannon(p, q, base=2) ** 2,
        "hellinger": np.linalg.norm(np.sqrt(p) - np.sqrt(q)) / np.sqrt(2),
    }
    return {name: round(float(value), 4) for name, value in figures.items()} | {"absent": int((p == 0).sum())}
