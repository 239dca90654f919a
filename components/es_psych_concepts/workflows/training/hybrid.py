"""Choose the hybrid's models, thresholds and each concept's engines, on development notes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import median_high
from typing import NamedTuple

from spacy.tokens import Doc, Span

from es_psych_concepts.core.mention import Mention
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.pipes.trained.gate import RULES, TRAINED, Candidate, Gate, Thresholds
from es_psych_concepts.vocabulary import Vocabulary

from .routing import Routes, choose_routes

NEVER = 1.01
_GRID = [step / 100 for step in range(25, 100)]
# A concept gets a setting of its own only on the evidence of so many mistakes.
MIN_MISTAKES = 3
# Few development notes are fields, so short sentences stand in for them. Far more of those are about no concept.
_STAND_IN_COST = 0.5


class _Addition(NamedTuple):
    """A candidate that the rules missed. Its worth is 1 if it is right, and below zero if not."""

    candidate: Candidate
    worth: float


@dataclass(frozen=True)
class Fit:
    models: tuple[str, ...]
    thresholds: Thresholds
    routes: Routes
    # What it adds to the rules' mentions in the development notes.
    right: int
    wrong: int
    worth: float

    def summary(self) -> dict[str, object]:
        return {
            "models": " + ".join(self.models),
            "right": self.right,
            "wrong": self.wrong,
            "threshold in fields": self.thresholds.in_fields,
            "in prose": self.thresholds.in_prose,
            "concepts with their own": len(self.thresholds.raised),
            "with one engine": len(self.routes),
        }


class HybridFitter:
    """`docs` have the rules' mentions and every model's guesses.

    A wrong mention costs a right one. In prose, one on words that are no mention at all costs `false_cost`.
    """

    def __init__(self, gold: Sequence[GoldNote], docs: Sequence[Doc], gate: Gate, false_cost: float) -> None:
        self._notes = list(zip(gold, docs, strict=True))
        self._gate = gate
        self._false_cost = false_cost

    def fits(self) -> list[Fit]:
        """For each combination of the models, best first. Of equals, the smaller one is quicker."""
        models = self._gate.models
        fits = [self._fit(chosen) for size in range(1, len(models) + 1) for chosen in combinations(models, size)]
        return sorted(fits, key=lambda fit: -fit.worth)

    def _fit(self, models: tuple[str, ...]) -> Fit:
        additions, found, as_fields = [], [], []
        for note, doc in self._notes:
            for candidate in self._gate.candidates(doc, models):
                cost = 1 if candidate.is_in_field else self._false_cost
                found.append(addition := _Addition(candidate, self._worth(candidate.span, note, cost)))
                if not _has_kin(_place(candidate.span), map(_place, doc.spans[RULES]), self._gate.vocabulary):
                    additions.append(addition)
                    if candidate.is_in_short_sentence:
                        as_fields.append(_Addition(candidate, self._worth(candidate.span, note, _STAND_IN_COST)))
        shared = Thresholds(
            _best_threshold(as_fields),
            _best_threshold([each for each in additions if not each.candidate.is_in_field]),
            {},
        )
        raised = {
            concept: _best_threshold(own)
            for concept, own in _by_concept(additions, shared).items()
            if sum(each.worth < 0 for each in own) >= MIN_MISTAKES and sum(each.worth for each in own) < 0
        }
        thresholds = shared._replace(raised={concept: score for concept, score in raised.items() if score < NEVER})
        routes = self._without_rules(_by_concept(found, thresholds))
        routes |= {concept: [RULES] for concept, score in raised.items() if score == NEVER}
        worths = [each.worth for each in additions if shared._replace(raised=raised).passes(each.candidate)]
        right = sum(worth > 0 for worth in worths)
        return Fit(models, thresholds, routes, right, len(worths) - right, sum(worths))

    def _without_rules(self, trained: dict[str, list[_Addition]]) -> Routes:
        """The concepts whose rules add clearly more wrong mentions than right ones to those of the models."""
        balance: dict[str, float] = defaultdict(float)
        covered = {
            (id(span.doc), i, concept)
            for concept, own in trained.items()
            for span in (each.candidate.span for each in own)
            for i in range(span.start, span.end)
        }
        for note, doc in self._notes:
            for span in doc.spans[RULES]:
                if not any((id(doc), i, span.label_) in covered for i in range(span.start, span.end)):
                    balance[span.label_] += self._worth(span, note, 1)
        worths = {concept: {(RULES, TRAINED): balance[concept], (TRAINED,): 0} for concept in trained}
        routes = choose_routes(worths, margin=MIN_MISTAKES)
        return {concept: engines for concept, engines in routes.items() if RULES not in engines}

    def _worth(self, span: Span, note: GoldNote, false_cost: float) -> float:
        place = _place(span)
        if _has_kin(place, note.spans, self._gate.vocabulary):
            return 1
        return -1 if any(map(place.overlaps, note.spans)) else -false_cost


def _place(span: Span) -> Mention:
    return Mention(span.start_char, span.end_char, span.label_)


def _has_kin(place: Mention, others: Iterable[Mention], vocabulary: Vocabulary) -> bool:
    lineage = vocabulary.lineage
    return any(
        place.overlaps(other) and (other.label in lineage(place.label) or place.label in lineage(other.label))
        for other in others
    )


def _by_concept(additions: Iterable[_Addition], thresholds: Thresholds) -> dict[str, list[_Addition]]:
    passed = defaultdict(list)
    for addition in additions:
        if thresholds.passes(addition.candidate):
            passed[addition.candidate.span.label_].append(addition)
    return passed


def _best_threshold(additions: Sequence[_Addition]) -> float:
    """Of equals, the middle one, which leaves room on both sides. Where nothing is gained, nothing passes."""
    worths = {score: sum(each.worth for each in additions if each.candidate.score >= score) for score in _GRID}
    most = max(worths.values())
    return median_high(score for score, worth in worths.items() if worth == most) if most > 0 else NEVER
