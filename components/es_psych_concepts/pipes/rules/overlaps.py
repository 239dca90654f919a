"""Decide which of several overlapping matches are mentions."""

from collections.abc import Iterator
from typing import NamedTuple

from es_psych_concepts.matching.automaton import Match
from es_psych_concepts.vocabulary import Phrase, Vocabulary


class Verdict(NamedTuple):
    match: Match[Phrase]
    overruled_by: Match[Phrase] | None


def judge(matches: list[Match[Phrase]], vocabulary: Vocabulary) -> list[Verdict]:
    """A match yields to an exclusion around it, to a more specific concept, and to a longer match of its own."""
    verdicts = []
    for cluster in _clusters(matches):
        phrases = [match for match in cluster if not match.value.excludes]
        if len(cluster) == 1:
            verdicts += [Verdict(match, None) for match in phrases]
            continue
        exclusions = _by_position([match for match in cluster if match.value.excludes])
        kept: dict[int, list[Match[Phrase]]] = {}
        decided = []
        for match in sorted(phrases, key=lambda m: (-len(vocabulary.lineage(m.value.concept)), m.start - m.end)):
            concept, positions = match.value.concept, range(match.start, match.end)
            rivals = [m for m in exclusions.get(match.start, ()) if m.value.concept == concept and m.end >= match.end]
            rivals += [m for i in positions for m in kept.get(i, ()) if concept in vocabulary.lineage(m.value.concept)]
            decided.append(Verdict(match, rivals[0] if rivals else None))
            for position in () if rivals else positions:
                kept.setdefault(position, []).append(match)
        verdicts += sorted(decided, key=lambda verdict: verdict.match[:2])
    return verdicts


def _clusters(matches: list[Match[Phrase]]) -> Iterator[list[Match[Phrase]]]:
    cluster: list[Match[Phrase]] = []
    end = 0
    for match in sorted(matches, key=lambda match: match.start):
        if cluster and match.start >= end:
            yield cluster
            cluster = []
        cluster.append(match)
        end = max(end, match.end)
    if cluster:
        yield cluster


def _by_position(matches: list[Match[Phrase]]) -> dict[int, list[Match[Phrase]]]:
    covering: dict[int, list[Match[Phrase]]] = {}
    for match in matches:
        for position in range(match.start, match.end):
            covering.setdefault(position, []).append(match)
    return covering
