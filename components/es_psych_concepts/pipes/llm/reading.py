"""Read a model's answer strictly, so that a refusal is never taken for "nothing found"."""

import json
import re
from collections import Counter
from functools import cache
from typing import Any

from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.paths import ASSETS

from .requests import REFUSED, Failure

# json-repair's time grows faster than its input.
MAX_REPAIRED_LENGTH = 20_000
_MAX_PHRASE_WORDS = 3
_WRONG_FORM = "the answer did not have the form that was asked for"
_WORD = re.compile(r"[^\W_]+")
_FENCED = re.compile(r"```(?:json)?(.*?)```", re.DOTALL | re.IGNORECASE)
# Unlike the brackets of a sentence that comes first.
_JSON_START = re.compile(r"""\A[\[{]|\{\s*(["']|\w+:)|\[\s*[{"']""")
_EMPTY_LIST = re.compile(r"(^|:\s*|```\w* ?)\[\s*\]", re.MULTILINE)
_CLAUSE_END = re.compile(r"[.,;:!\n(]|\s[-–—]")


def key_of(text: str) -> str:
    """The text without case, accents or punctuation."""
    return " ".join(_WORD.findall(fold(text)))


@cache
def _words(file: str) -> dict[str, list[str]]:
    return json.loads((ASSETS / "prompts" / file).read_text(encoding="utf-8"))


@cache
def meanings() -> dict[str, str]:
    """What models write for yes, no, none and each status, and what it means."""
    return {key_of(phrase): meaning for meaning, phrases in _words("answers.json").items() for phrase in phrases}


def meaning_of(text: str) -> str | None:
    return meanings().get(key_of(text))


def statuses_in(heading: str) -> set[str] | None:
    """The meanings of the words of a heading such as "El paciente niega". None if any of them is unknown."""
    words, found = key_of(heading).split(), set()
    while words:
        sizes = range(min(len(words), _MAX_PHRASE_WORDS), 0, -1)
        if size := next((size for size in sizes if " ".join(words[:size]) in meanings()), 0):
            # The numbers of "Lista 1" are no yes or no.
            found |= set() if words[0].isdecimal() else {meanings()[" ".join(words[:size])]}
        elif words[0] not in _neutral_words() and not words[0].isdecimal():
            return None
        del words[: size or 1]
    return found


@cache
def _neutral_words() -> frozenset[str]:
    lines = (ASSETS / "prompts" / "headings.txt").read_text(encoding="utf-8").splitlines()
    return frozenset(word for line in lines if not line.startswith("//") for word in key_of(line).split())


def says_none(answer: str) -> bool:
    return meaning_of(answer) in ("none", "no")


def _check_for_refusal(answer: str) -> None:
    clauses = [f" {key_of(clause)} " for clause in _CLAUSE_END.split(answer)]
    if any(f" {key_of(phrase)} " in clause for phrase in _words("answers.json")["refusal"] for clause in clauses):
        raise Failure(REFUSED)


def read_yes_no(answer: str, text: str, counts: Counter[str]) -> bool:
    """The word must stand alone or before punctuation: "No puedo ayudar" is no "no"."""
    _check_for_refusal(answer)
    clauses = [key for key in map(key_of, _CLAUSE_END.split(answer)) if key and meaning_of(key) != "preamble"]
    verdict = meaning_of(clauses[0]) if clauses else None
    if verdict not in ("yes", "no"):
        raise Failure("the answer was neither yes nor no")
    return verdict == "yes"


def read_json(answer: str, counts: Counter[str]) -> Any:
    fenced = _FENCED.fullmatch(answer)
    try:
        return json.loads(fenced[1] if fenced else answer)
    except (ValueError, RecursionError):
        return _repaired(_without_prose(answer), counts)


def _without_prose(answer: str) -> str:
    if len(blocks := _FENCED.findall(answer)) == 1:
        return blocks[0]
    start = _JSON_START.search(answer)
    return answer[start.start() :] if start else answer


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


def value_of(record: dict[str, Any], key: str) -> Any:
    """Under `key`, or under a name that a model without a schema may give it."""
    return next((record[name] for name in (key, *_words("keys.json").get(key, ())) if name in record), None)


def read_list(answer: str, key: str, counts: Counter[str]) -> list[Any]:
    """The list under `key` of a JSON answer, or the answer itself if it is a list."""
    data = read_json(answer, counts)
    if isinstance(data, dict) and data.get("error"):
        raise Failure("the answer reported an error")
    items = value_of(data, key) if isinstance(data, dict) else data
    if not isinstance(items, list):
        raise Failure(_WRONG_FORM)
    if not items:
        check_says_empty(answer)
    return items


def check_says_empty(answer: str) -> None:
    """Repair closes `{"mentions": [` as an empty list, which the model never said, and skips a refusal beside one."""
    _check_for_refusal(answer)
    if not _EMPTY_LIST.search(answer):
        raise Failure(_WRONG_FORM)


def object_schema(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}
