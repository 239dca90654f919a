"""Notes in JSON with a key for each section, and the normal form of a section's title."""

import re
from functools import cache
from typing import Any

from es_psych_concepts.core.folding import without_accents
from es_psych_concepts.pipes.layout.sections import Sectioner

from .oracle_tree import Node, from_string

_FIELDS = {
    "id": ("id", "noteid", "documentid", "docid", "eventid"),
    "patient_id": ("patientid", "patient", "personid", "mrn"),
    "date": ("date", "notedate", "servicedate", "dateofservice", "visitdate", "encounterdate", "documentdate"),
}
_TITLE_KEYS = ("title", "sectiontitle", "heading", "header", "sectionname", "section", "name", "label", "display")
# Keys that only say "here is the content", and so are no part of the text.
_TEXT_KEYS = {"text", "content", "contents", "body", "value", "freetext", "narrative", "html"}
_CONTENT_KEYS = _TEXT_KEYS | {"paragraphs", "lines", "items", "children", "subsections", "table", "tables"}
_HEADER_KEYS = ("headers", "header", "columns")
_LEADING_VALUE = re.compile(r"[-<>≤≥~]? ?\d+(?![\d)]|\.\s)[^\n]{0,60}(?:\n|$)")


@cache
def _sectioner(vocabulary: str) -> Sectioner:
    return Sectioner("sections", vocabulary)


def normal_title(title: str) -> str:
    """HPI is history_of_present_illness. An unknown title is put in snake case."""
    return _sectioner("als").section_id(without_accents(title))


def with_name(title: str, text: str) -> str:
    """In {"FVC": "72%"} the title is no section's, but the name of the value."""
    is_value = title and _LEADING_VALUE.match(text) and not is_known(title)
    return f"{_spaced(title).rstrip(':')}: {text}" if is_value else text


def split_fields(data: Any) -> tuple[dict[str, str], Any]:
    """The note's id, patient_id and date, and the rest of it."""
    if not isinstance(data, dict):
        return {}, data
    fields: dict[str, str] = {}
    rest: dict[str, Any] = {}
    for key, value in data.items():
        name = next((name for name, keys in _FIELDS.items() if _plain(key) in keys), None)
        if name and isinstance(value, str) and name not in fields:
            fields[name] = value.strip()
        elif _plain(key) in ("meta", "metadata"):
            fields |= split_fields(value)[0]
        elif _plain(key) == "patient" and isinstance(value, dict) and not _has_content(value):
            inner = split_fields(value)[0]
            if patient_id := inner.get("patient_id", inner.get("id")):
                fields.setdefault("patient_id", patient_id)
            rest |= {title: text for title, text in value.items() if is_known(title) or isinstance(text, dict | list)}
        else:
            rest[key] = value
    return fields, rest


def keyed_sections(data: Any, any_titles: bool = False) -> list[tuple[str, Node]]:
    """No sections if the data has another shape. One known title shows that the other keys are titles too."""
    if isinstance(data, list):
        titled = [_split_title(each) if isinstance(each, dict) else ("", each) for each in data]
        is_note = any_titles or any(is_known(title) and _CONTENT_KEYS & {*map(_plain, rest)} for title, rest in titled)
        return [(title, _node(rest)) for title, rest in titled] if is_note else []
    if not isinstance(data, dict):
        return []
    if not any_titles and (key := next((key for key in data if _plain(key) == "sections"), None)):
        beside = {other: value for other, value in data.items() if is_known(other)}
        return keyed_sections(data[key], any_titles=True) + keyed_sections(beside)
    if any_titles or any(_shows_a_note(key, value) for key, value in data.items()):
        return [_section(key, value) for key, value in data.items()]
    wrapped = [value for value in data.values() if isinstance(value, dict)]
    return keyed_sections(wrapped[0]) if len(wrapped) == 1 else []


def _shows_a_note(key: str, value: Any) -> bool:
    """Much JSON that is no note has a list of "results"."""
    return is_known(key) and (isinstance(value, str) or _plain(key) != "results")


def is_known(title: str) -> bool:
    sectioners = map(_sectioner, ("als", "psychiatry"))
    return any(each.section_id(title) in {section.id for section in each.vocabulary.sections} for each in sectioners)


def _section(key: str, value: Any) -> tuple[str, Node]:
    title, rest = _split_title(value) if isinstance(value, dict) and _has_content(value) else ("", value)
    return title or key, _node(rest)


def _has_content(data: dict[str, Any]) -> bool:
    return any(_plain(key) in _CONTENT_KEYS - {"value"} for key in data)


def _split_title(data: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    titles = {_plain(key): key for key, value in data.items() if isinstance(value, str)}
    key = next((titles[name] for name in _TITLE_KEYS if name in titles), None)
    return data.get(key, "") if key else "", {other: value for other, value in data.items() if other != key}


def _node(value: Any, label: str = "") -> Node:
    """A section's content: text, or lists, objects and tables of it."""
    if isinstance(value, dict):
        names = {_plain(key): key for key in value}
        header_key = next((names[name] for name in _HEADER_KEYS if name in names), "")
        rows_key = names.get("rows") or (header_key and names.get("data"))
        if rows_key and isinstance(rows := value[rows_key], list):
            rest = {key: each for key, each in value.items() if key not in (rows_key, header_key)}
            children = [_node(rest), _table(value.get(header_key), rows)]
        else:
            children = [_node(each, "" if _plain(key) in _CONTENT_KEYS else key) for key, each in value.items()]
    elif isinstance(value, list):
        children = [_table(None, value)] if _is_table(value) else list(map(_node, value))
    else:
        text = {None: "", True: "yes", False: "no"}.get(value, value)
        return Node("div", [f"{_spaced(label)}: " if label and text else "", from_string(text)])
    return Node("div", [f"{_spaced(label)}:" if label and value else "", *children])


def _is_table(items: list[Any]) -> bool:
    def is_row(item: Any) -> bool:
        if isinstance(item, dict):
            return not _has_content(item) and is_row(list(item.values()))
        return isinstance(item, list) and not any(isinstance(cell, dict | list) for cell in item)

    return bool(items) and all(map(is_row, items))


def _table(headers: Any, rows: list[Any]) -> Node:
    def row_of(tag: str, cells: Any) -> Node:
        return Node("tr", [Node(tag, [_node(cell)]) for cell in (cells if isinstance(cells, list) else [cells])])

    table = Node("table", [row_of("th", headers)] if headers else [])
    for row in rows:
        cells = row.get("cells", row) if isinstance(row, dict) else row
        if isinstance(cells, dict):
            cells = "; ".join(f"{_spaced(key)}: {cell}" for key, cell in cells.items() if cell not in (None, ""))
        table.children.append(row_of("td", cells))
    return table


def _spaced(key: str) -> str:
    return key.replace("_", " ")


def _plain(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())
