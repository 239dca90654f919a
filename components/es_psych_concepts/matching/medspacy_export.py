"""Write cues as rules for medspaCy's ConText, which has neither our notation nor most of our settings."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from es_psych_concepts.core.mention import FLAGS
from es_psych_concepts.vocabulary import Cue, Vocabulary
from es_psych_concepts.vocabulary.medspacy_json import OURS, RULES, stamped
from es_psych_concepts.vocabulary.model import CLEARS_FLAG, MEANINGS
from es_psych_concepts.vocabulary.released import lists_used

from .notation import Notation
from .stock_export import Exporter, Token

_CONDITIONS = (
    "story",
    "sections",
    "follows",
    "follows_subject",
    "answer",
    "before_mention",
    "after_mention",
    "weak",
    "opens_sentence",
)


def cues_as_json(vocabulary: Vocabulary) -> str:
    """One rule a line, in ASCII, since medspaCy reads the file in the system's encoding."""
    rules = (stamped(_rule(cue, pattern, vocabulary)) for cue, pattern in token_patterns(vocabulary))
    lists = lists_used((cue.literal for cue in vocabulary.cues), vocabulary.lists)
    ours = {"lists": lists, "cues": [asdict(cue) for cue in vocabulary.cues]}
    lines = ",\n".join(map(json.dumps, rules))
    return f'{{"{RULES}": [\n{lines}\n],\n"{OURS}": {json.dumps(ours)}}}\n'


def token_patterns(vocabulary: Vocabulary) -> Iterator[tuple[Cue, list[Token]]]:
    """The cues that medspaCy can apply, each once for every token pattern that it needs."""
    notation, exporter = Notation(vocabulary), Exporter(vocabulary)
    for cue in vocabulary.cues:
        if _suits_medspacy(cue, notation):
            variants = [{"pattern": cue.pattern}] if cue.pattern else exporter.variants(notation.parse(cue.literal))
            yield from ((cue, variant["pattern"]) for variant in variants)


def ended_flags(cue: Cue) -> list[str]:
    if cue.direction == "TERMINATE":
        return cue.metadata.get("ends", list(FLAGS))
    return [CLEARS_FLAG[cue.category]] if cue.category in CLEARS_FLAG else []


def _suits_medspacy(cue: Cue, notation: Notation) -> bool:
    """A cue would do harm without a condition that medspaCy cannot state. It also takes context for part of the cue."""
    if any(map(cue.metadata.get, _CONDITIONS)) or cue.metadata.get("ends") == []:
        return False
    if cue.pattern:
        return True
    pattern = notation.parse(cue.literal)
    before, _, after = pattern.parts
    return not (pattern.closes_clause or ended_flags(cue) and (before or after))


def _rule(cue: Cue, pattern: list[Token], vocabulary: Vocabulary) -> dict[str, Any]:
    rule: dict[str, Any] = {"literal": cue.literal, "category": cue.category, "direction": cue.direction}
    flags = ended_flags(cue)
    if flags and not {"negated", "family"} <= set(flags):
        # In medspaCy a terminator ends every category, and any other rule ends its own.
        rule |= {"category": MEANINGS[flags[0]], "direction": "PSEUDO"}
    limits = {
        "max_scope": cue.max_scope,
        "max_targets": cue.max_targets,
        "allowed_types": _with_descendants(cue.allowed_types, vocabulary),
        "excluded_types": _with_descendants(cue.excluded_types, vocabulary),
    }
    if cue.allowed_types and cue.excluded_types:  # medspaCy takes only one of the two
        excluded = _with_descendants(cue.excluded_types, vocabulary)
        allowed = [each for each in _with_descendants(cue.allowed_types, vocabulary) if each not in excluded]
        limits |= {"allowed_types": allowed, "excluded_types": None}
    return rule | {key: value for key, value in limits.items() if value} | {"pattern": pattern}


def _with_descendants(concepts: list[str] | None, vocabulary: Vocabulary) -> list[str]:
    named = set(concepts or ())
    return sorted(named.union(concept for concept, line in vocabulary.lineages.items() if named.intersection(line)))
