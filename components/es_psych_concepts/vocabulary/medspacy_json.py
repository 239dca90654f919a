"""Cues in medspaCy's JSON. A file that we wrote also has the cues as they were, under a key that medspaCy ignores."""

from collections.abc import Iterator
from typing import Any

from es_psych_concepts.core.errors import UserError

from .model import Cue, short_hash

RULES, OURS = "context_rules", "es_psych_concepts"


def stamped(rule: dict[str, Any]) -> dict[str, Any]:
    """The stamp shows that a rule only stands in for one of our cues. It no longer fits once the rule is edited."""
    return rule | {"metadata": {OURS: short_hash(rule)}}


def read_cues(name: str, data: dict[str, Any], lists: dict[str, str]) -> Iterator[Cue]:
    """The file's cues. The word lists that they need are added to `lists`, unless it has them."""
    place = name
    try:
        rules, ours = data[RULES], data.get(OURS, {})
        for list_name, words in ours.get("lists", {}).items():
            lists.setdefault(list_name, words)
        yield from (Cue(**cue) for cue in ours.get("cues", ()))
        for number, rule in enumerate(rules, 1):
            place = f"{name}, rule {number}"
            if not (ours and rule == stamped({key: value for key, value in rule.items() if key != "metadata"})):
                names = {key: rule[key].upper() for key in ("category", "direction") if key in rule}
                yield Cue(**{key: value for key, value in rule.items() if value is not None} | names)
    except KeyError:
        raise UserError(f'{name} must have its rules in a list named "{RULES}".') from None
    except (TypeError, AttributeError, UserError) as error:
        raise UserError(f"{place}: {error}") from None
