"""Give each concept, or each category of concepts, to the engines that do best on it."""

from collections.abc import Mapping, Sequence

from es_psych_concepts.gold import GoldNote
from es_psych_concepts.pipes.merge import is_routed_to
from es_psych_concepts.vocabulary import Vocabulary

# As the merging component takes them: the engines of a concept or a domain. One that is not named has them all.
Routes = dict[str, list[str]]


def choose_routes(worths: Mapping[str, Mapping[tuple[str, ...], float]], margin: float = 0) -> Routes:
    """`worths` has, for each concept or domain, what each choice of engines is worth on development notes.

    The first choice stands, unless the best one beats it by `margin` at least.
    """
    routes = {}
    for name, choices in worths.items():
        first, best = next(iter(choices)), max(choices, key=choices.__getitem__)
        routes[name] = list(best if choices[best] - choices[first] >= margin else first)
    return routes


def routed(
    predictions: Mapping[str, Sequence[GoldNote]], routes: Routes, vocabulary: Vocabulary, task: str
) -> list[GoldNote]:
    """Each concept as its engines gave it, for engines that ran apart. A note fails if one that is used failed."""
    used = list(dict.fromkeys(engine for engines in routes.values() for engine in engines))
    notes = []
    for predicted in zip(*(predictions[engine] for engine in used), strict=True):
        labels = [
            concept
            for engine, note in zip(used, predicted, strict=True)
            for concept in sorted(note.concepts(vocabulary, task))
            if is_routed_to(engine, concept, routes, vocabulary)
        ]
        first, failed = predicted[0], any(note.failed for note in predicted)
        notes.append(GoldNote(first.id, first.text, labels={task: tuple(labels)}, has_spans=False, failed=failed))
    return notes
