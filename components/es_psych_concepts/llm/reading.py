"""Read a model's answer strictly, so that a refusal is never taken for "nothing found"."""

import json
import re
from collections import Counter
from functools import cache
from typing import Any

from ..paths import ASSETS
from ..text.words import fold
from .model import Failure

# json-repair's time grows faster than its input.
MAX_REPAIRED_LENGTH = 20_000
_WORD = re.compile(r"[^\W_]+")
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)
_EMPTY_LIST = re.compile(r"\[\s*\]")
_CLAUSE_END = re.compile(r"[.,;:!\n(]|\s[-–—]")


def key_of(text: str) -> str:
    """The text without case, accents or punctuation."""
    return " ".join(_WORD.findall(fold(text)))


@cache
def meanings() -> dict[str, str]:
    """What models write for yes, no, none and each status, and what it means."""
    words = json.loads((ASSETS / "prompts" / "answers.json").read_text(encoding="utf-8"))
    return {key_of(phrase): meaning for meaning, phrases in words.items() for phrase in phrases}


def meaning_of(text: str) -> str | None:
    return meanings().get(key_of(text))


def says_none(answer: str) -> bool:
    return meaning_of(answer) in ("none", "no")


def read_yes_no(answer: str, text: str, counts: Counter[str]) -> bool:
    """The word must stand alone or before punctuation: "No puedo ayudar" is no "no"."""
    clauses = [key for key in map(key_of, _CLAUSE_END.split(answer)) if key and meaning_of(key) != "preamble"]
    refusals = [phrase for phrase, meaning in meanings().items() if meaning == "refusal"]
    if any(f" {phrase} " in f" {clause} " for clause in clauses for phrase in refusals):
        raise Failure("the model refused")
    verdict = meaning_of(clauses[0]) if clauses else None
    if verdict not in ("yes", "no"):
        raise Failure("the answer was neither yes nor no")
    return verdict == "yes"


def read_json(answer: str, counts: Counter[str]) -> Any:
    fenced = _FENCED.fullmatch(answer)
    try:
        return json.loads(fenced[1] if fenced else answer)
    except (ValueError, RecursionError):
        return _repaired(answer, counts)


def _repaired(answer: str, counts: Counter[str]) -> Any:
    import json_repair

    try:
        data = json_repair.loads(answer) if len(answer) <= MAX_REPAIRED_LENGTH else ""
    except (ValueError, RecursionError):
        data = ""
    if not isinstance(data, list | dict):
        raise Failure("the answer was not JSON")
    counts["repaired_answers"] += 1
    return data


def read_list(answer: str, key: str, counts: Counter[str]) -> list[Any]:
    """The list under `key` of a JSON answer, or the answer itself if it is a list."""
    data = read_json(answer, counts)
    items = data.get(key) if isinstance(data, dict) else data
    # Repair closes `{"mentions": [` as an empty list, which the model never said.
    if not isinstance(items, list) or not (items or _EMPTY_LIST.search(answer)):
        raise Failure("the answer did not have the form that was asked for")
    return items


def object_schema(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
