"""Each part of a vocabulary as the rows of a sheet, and back. A row that cannot be read raises a UserError."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from difflib import get_close_matches
from typing import Any, NamedTuple, TypeVar

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import FLAGS
from es_psych_concepts.vocabulary.findings import additions_of
from es_psych_concepts.vocabulary.medications import AMOUNT_COLUMNS, ingredients_of
from es_psych_concepts.vocabulary.model import (
    DIRECTIONS,
    MEANINGS,
    Concept,
    Cue,
    Phrase,
    Section,
    Vocabulary,
)

from ..readers.names import key

T = TypeVar("T")
Cells = Mapping[str, str]

FORMAT_VERSION = 1
MAX_ROWS = 50_000
# The sheet with help and the version, which marks a workbook as exported.
ABOUT = "About"
_YES_OR_NO = dict.fromkeys(["yes", "y", "si", "s", "true", "verdadero", "1", "x"], True) | dict.fromkeys(
    ["no", "n", "false", "falso", "0"], False
)
_MAX_LISTED = 20
_KINDS = {"mention": False, "exclusion": True}
_MEANING_OF = {category: meaning for meaning, category in MEANINGS.items()}
_DIRECTIONS = {direction.lower(): direction for direction in DIRECTIONS}
_ADVANCED = {"pattern": list, "max_targets": int, "allowed_types": list, "excluded_types": list, "metadata": dict}
# What a word processor or a phone makes of the notation's quotes.
_CURLY_QUOTES = re.compile(r"“(\w[\w ]*)”")


class Sheet(NamedTuple):
    title: str
    # Each column with its width. A row needs the first `required` of them.
    columns: dict[str, int]
    required: int
    rows: Callable[[Vocabulary], Iterable[list[Any]]]
    choices: dict[str, list[str]]


def _cue_row(cue: Cue) -> list[Any]:
    advanced = {name: value for name in _ADVANCED if (value := getattr(cue, name)) not in (None, {})}
    if cue.category not in _MEANING_OF:
        advanced["category"] = cue.category
    meaning = _MEANING_OF.get(cue.category, cue.direction.lower())
    details = json.dumps(advanced, ensure_ascii=False) if advanced else ""
    return [cue.literal, meaning, cue.direction.lower(), "yes", cue.max_scope, cue.id, details]


PHRASES = Sheet(
    "Phrases",
    {"concept": 28, "phrase": 90, "kind": 12, "enabled": 11, "rule": 34},
    2,
    lambda vocabulary: (
        [each.concept, each.text, "exclusion" if each.excludes else "mention", "yes", each.id]
        for each in vocabulary.phrases
    ),
    {"kind": list(_KINDS), "enabled": ["yes", "no"]},
)
CUES = Sheet(
    "Cues",
    {"cue": 80, "meaning": 16, "direction": 14, "enabled": 11, "max_words": 14, "rule": 22, "advanced": 50},
    2,
    lambda vocabulary: map(_cue_row, vocabulary.cues),
    {"meaning": list(MEANINGS), "direction": list(_DIRECTIONS), "enabled": ["yes", "no"]},
)
CONCEPTS: Sheet = Sheet(
    "Concepts",
    {"id": 30, "name": 36, "domain": 18, "parent": 26, "definition": 90, "unit": 10},
    2,
    lambda vocabulary: ([getattr(each, name) for name in CONCEPTS.columns] for each in vocabulary.concepts.values()),
    {},
)
LISTS = Sheet("Lists", {"list": 24, "words": 140}, 2, lambda vocabulary: map(list, vocabulary.lists.items()), {})
SECTIONS = Sheet(
    "Sections",
    {"section": 28, "titles": 110, "flag": 14},
    2,
    lambda vocabulary: ([each.id, each.titles, each.flag] for each in vocabulary.sections),
    {"flag": list(FLAGS)},
)
MEDICATIONS: Sheet = Sheet(
    "Medications",
    {"ingredient": 22, "brands": 70, "names": 40, "depot_brands": 24, "unsure_names": 24, "class": 18, "atc": 11}
    | dict.fromkeys(AMOUNT_COLUMNS, 16),
    1,
    lambda vocabulary: (
        list(map(each.cells().get, MEDICATIONS.columns)) for each in ingredients_of(vocabulary).values()
    ),
    {},
)
FINDINGS = Sheet(
    "Findings",
    {"finding": 22, "wording": 90, "minimum": 12, "maximum": 12},
    2,
    lambda vocabulary: map(list, additions_of(vocabulary)),
    {},
)
SHEETS = (PHRASES, CUES, CONCEPTS, LISTS, SECTIONS, MEDICATIONS, FINDINGS)


def choose(cell: str, options: Mapping[str, T], column: str) -> T:
    """The option that a cell names, in any case and with or without accents."""
    if cell in options:
        return options[cell]
    by_key = {key(name): name for name in options}
    if key(cell) in by_key:
        return options[by_key[key(cell)]]
    problem = f"'{cell[:60]}' is no {column}"
    if close := get_close_matches(key(cell), by_key, 1):
        raise UserError(f"{problem}; did you mean '{by_key[close[0]]}'?")
    if len(options) > _MAX_LISTED:
        raise UserError(f"{problem}; the sheet Concepts of an exported vocabulary lists them.")
    raise UserError(f"{problem}; write one of: {', '.join(options)}.")


def concept_ids(concepts: Mapping[str, Concept]) -> dict[str, str]:
    """From what a user may call a concept, its name or its id, to its id."""
    return {each.name: each.id for each in concepts.values() if each.name} | {name: name for name in concepts}


def says_no(cell: str) -> bool:
    return _YES_OR_NO.get(key(cell)) is False


def is_enabled(cells: Cells) -> bool:
    if key(cells["enabled"] or "yes") not in _YES_OR_NO:
        raise UserError(f"enabled must be yes or no, not '{cells['enabled'][:60]}'.")
    return _YES_OR_NO[key(cells["enabled"] or "yes")]


def identifier(cell: str, column: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9_]{0,59}", cell.lower()):
        raise UserError(f"the {column} '{cell[:60]}' may have only plain letters, digits and _, as in sleep_paralysis.")
    return cell.lower()


def notation(cell: str) -> str:
    if re.fullmatch(r"#[¿¡]?[A-Z/0]{3,}[?!]?", cell):
        raise UserError(f"the cell holds the error {cell}. Type an apostrophe before a phrase that opens with = + - @.")
    if "\n" in cell:
        raise UserError("the cell has several lines. Give each wording a row of its own, or put | between them.")
    return _CURLY_QUOTES.sub(r'"\1"', cell)


def read_concept(cells: Cells) -> Concept:
    fields = {name: cells[name].replace("\n", " ") for name in CONCEPTS.columns}
    return Concept(**fields | {"id": identifier(cells["id"], "id"), "parent": cells["parent"].lower()})


def read_phrase(cells: Cells, concept_ids: Mapping[str, str]) -> Phrase:
    """A phrase that opens with ! is an exclusion, as in a pattern file."""
    text = notation(cells["phrase"])
    excludes = choose(cells["kind"] or "mention", _KINDS, "kind") or text.startswith("!")
    return Phrase(choose(cells["concept"], concept_ids, "concept"), text.removeprefix("!").strip(), excludes)


def read_cue(cells: Cells) -> Cue:
    category = choose(cells["meaning"], MEANINGS, "meaning")
    own_direction = category if category in DIRECTIONS else "FORWARD"
    direction = choose(cells["direction"], _DIRECTIONS, "direction") if cells["direction"] else own_direction
    if category in DIRECTIONS and direction != category:
        raise UserError(f"a cue that means {category.lower()} has no direction of its own; leave that cell empty.")
    scope = _whole_number(cells["max_words"]) if cells["max_words"] else None
    return replace(Cue(notation(cells["cue"]), category, direction, max_scope=scope), **_advanced(cells["advanced"]))


def _whole_number(cell: str) -> int:
    with suppress(ValueError):
        if (number := float(cell.replace(",", "."))).is_integer() and number >= 1:
            return int(number)
    raise UserError("max_words must be a whole number from 1 up, or empty.")


def _advanced(cell: str) -> dict[str, Any]:
    try:
        fields = json.loads(cell or "{}")
    except (ValueError, RecursionError):
        fields = None
    kinds = _ADVANCED | {"category": str}
    if not isinstance(fields, dict) or not all(isinstance(fields[name], kinds.get(name, ())) for name in fields):
        raise UserError(f"advanced must be empty, or a JSON object with some of: {', '.join(_ADVANCED)}.")
    return fields


def read_list(cells: Cells) -> tuple[str, str]:
    name = cells["list"].removeprefix("@")
    if not re.fullmatch(r"\w+", name):
        raise UserError(f"the list's name '{name[:60]}' may have only letters, digits and _.")
    return name, notation(cells["words"])


def read_section(cells: Cells) -> Section:
    flag = cells["flag"] and choose(cells["flag"], dict(zip(FLAGS, FLAGS, strict=True)), "flag")
    return Section(identifier(cells["section"], "section"), notation(cells["titles"]), flag)
