"""Oracle Health notes: XHTML, the JSON rendering of its tree, and JSON with a key for each section."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from es_psych_concepts.core.errors import UserError

from .oracle_keyed import is_known, keyed_sections, normal_title, split_fields, with_name
from .oracle_text import inner_sections, render, sections_of
from .oracle_tree import MAX_DEPTH, TOO_DEEP, Node, from_json, from_xhtml

SUFFIXES = (".json", ".xhtml", ".html", ".htm", ".xml")
_WRAPPERS = {"note", "notes", "document", "documents", "data"}
_SHAPES = (
    'it has neither keyed sections (a known title such as HPI, or any titles under "sections") '
    "nor an element of the class ddsection, ddfreetext or blockformattedtext"
)


@dataclass(frozen=True)
class OracleNote:
    # Each section's normalised title, and its text.
    sections: list[tuple[str, str]]
    # What stood beside the sections: id, patient_id and date, where the file has them.
    fields: dict[str, str] = field(default_factory=dict)


def parse_oracle(content: str, *, tables: bool = True) -> list[OracleNote]:
    """One note, or a JSON list of them. Without `tables`, the text of tables is left out."""
    content = content.lstrip("\ufeff").strip()
    if not content:
        raise UserError("it is empty")
    if content.startswith("<"):
        return [_note(sections_of(from_xhtml(content)), {}, tables)]
    data = _load(content)
    while isinstance(data, dict) and len(data) == 1 and _WRAPPERS & {*map(str.lower, data)}:
        (data,) = data.values()
    several = isinstance(data, list) and data and all(_is_whole_note(each) for each in data)
    return [_from_json(each, tables) for each in (data if several else [data])]


def _load(content: str) -> Any:
    try:
        # Numbers stay as they were written, and a repeated key must not overwrite a section.
        data = json.loads(content, strict=False, parse_int=str, parse_float=str, object_pairs_hook=_keep_repeats)
    except json.JSONDecodeError as error:
        raise UserError(f"it is not XHTML, and its JSON breaks at line {error.lineno} ({error.msg})") from None
    except RecursionError:
        raise UserError(TOO_DEEP) from None
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        level = [child for value in level for child in _children(value)]
    if level:
        raise UserError(TOO_DEEP)
    return data


def _keep_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    grouped: dict[str, list[Any]] = {}
    for key, value in pairs:
        grouped.setdefault(key, []).append(value)
    return {key: values[0] if len(values) == 1 else values for key, values in grouped.items()}


def _children(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        yield from value.values() if isinstance(value, dict) else value


def _is_whole_note(data: Any) -> bool:
    """Whether an item of a list is a note, and not one section or element of the only note."""
    if not isinstance(data, dict):
        return False
    tree = from_json(data)
    return "ddsection" not in tree.classes and bool(sections_of(tree) or keyed_sections(split_fields(data)[1]))


def _from_json(data: Any, tables: bool) -> OracleNote:
    fields, rest = split_fields(data)
    # A section's text may itself be XHTML, which does not make the whole note a tree.
    items = rest.items() if isinstance(rest, dict) else ()
    titled = {key: value for key, value in items if isinstance(value, str) and is_known(key)}
    tree = sections_of(from_json({key: value for key, value in items if key not in titled} if titled else data))
    keyed = keyed_sections(titled if tree else rest)
    return _note([each for section in keyed for each in (section, *inner_sections(section[1]))] + tree, fields, tables)


def _note(sections: list[tuple[str, Node]], fields: dict[str, str], tables: bool) -> OracleNote:
    if not sections:
        raise UserError(_SHAPES)
    texts = [
        (normal_title(title), with_name(title, text)) for title, node in sections if (text := render(node, tables))
    ]
    if not texts and (tables or not any(render(node, tables=True) for _, node in sections)):
        raise UserError("its sections hold no text")
    return OracleNote(texts, fields)
