"""A cue from its line and its group's header, such as [negated forward max_words=30]; docs explain each setting."""

from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import FLAGS

from .model import DIRECTIONS, MEANINGS, Cue
from .rule_files import Header

_WAYS = ("forward", "backward", "bidirectional")
_NUMBERS = {"max_words": "max_scope", "max_mentions": "max_targets"}
_CONCEPTS = {"only": "allowed_types", "except": "excluded_types"}
_SWITCHES = (
    "weak",
    "within",
    "opens_sentence",
    "follows",
    "follows_subject",
    "subject",
    "before_mention",
    "after_mention",
    "dates",
    "story",
)
_ANSWERS = ("open", "closed", "bare", "mark")
_COMMAS = ("always", "never", "list")


def cue_of(header: Header, literal: str) -> Cue:
    try:
        return Cue(literal, **_fields(header))
    except UserError as error:
        raise UserError(f"{header.place}: {error}") from None


def _fields(header: Header) -> dict[str, Any]:
    category = MEANINGS.get(header.name.replace("_", " "))
    if category is None:
        raise UserError(f"a group of cues means one of {', '.join(each.replace(' ', '_') for each in MEANINGS)}.")
    metadata: dict[str, Any] = {}
    fields: dict[str, Any] = {"category": category, "metadata": metadata}
    fields["direction"] = category if category in DIRECTIONS else "FORWARD"
    for key, value in header.settings.items():
        names = value.split(",")
        if key in _WAYS and not value and category not in DIRECTIONS:
            fields["direction"] = key.upper()
        elif key in _NUMBERS and value.isdecimal() and int(value):
            fields[_NUMBERS[key]] = int(value)
        elif key in _CONCEPTS and value:
            fields[_CONCEPTS[key]] = names
        elif key in _SWITCHES and not value:
            metadata[key] = True
        elif key == "answer" and value in _ANSWERS and category != "TERMINATE":
            metadata[key], fields["direction"] = value, "PSEUDO" if category == "PSEUDO" else "BACKWARD"
        elif key == "commas" and value in _COMMAS:
            metadata[key] = value
        elif key == "sections" and value or key in ("ends", "unless") and set(names) <= set(FLAGS):
            metadata[key] = names
        elif key == "ends" and value == "none":
            metadata[key] = []
        else:
            raise UserError(f"'{key}{value and '='}{value}' is no setting of a group of {header.name} cues.")
    return fields
