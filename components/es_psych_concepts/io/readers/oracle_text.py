"""From a note's tree to its sections, and to their text."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from es_psych_concepts.core.errors import UserError

from .oracle_tree import BLOCK_TAGS, FREE_TEXT, Node

MAX_COLUMNS = 100
_SECTION, _TITLE = "ddsection", "ddsectiondisplay"
# A block's edge: any number of them in a row make one line break.
_EDGE = "\ue000"
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\u00ad\u200b-\u200d\ufeff\ud800-\udfff]")
_LEADING_NUMBER = re.compile(r"[-+<>≤≥~]? ?\d")
_DATE_OR_WORDS = re.compile(r"\d+[-/.]\d+[-/.]\d+|\d+[-/]\d{4}|\d{4}-\d\d|(?:19|20)\d\d$|\d+ [^\W\d]{3}")


def sections_of(root: Node) -> list[tuple[str, Node]]:
    """Each ddsection with its title. Free text outside them is kept too, without one."""
    sections = []
    for node in Node("", [root]).outermost(_SECTION, *FREE_TEXT):
        title = next(node.outermost(_TITLE), None) if _SECTION in node.classes else None
        sections.append((render(Node("", title.children), tables=True) if title else "", node))
        sections += inner_sections(node)
    return sections


def inner_sections(node: Node) -> list[tuple[str, Node]]:
    """Those that `render` leaves out of the node's text."""
    return sections_of(Node("", list(node.outermost(_SECTION))))


def render(node: Node, tables: bool) -> str:
    """The text, with single spaces, and at most one empty line between paragraphs."""
    text = _CONTROLS.sub("", "".join(_pieces(node, tables)))
    text = "\n".join(" ".join(line.split()) for line in text.splitlines())
    text = re.sub(rf"(\n)? ?{_EDGE}[{_EDGE} ]*", "\n", text)
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _pieces(node: Node, tables: bool) -> Iterator[str]:
    if node.tag == "br":
        yield "\n"
    if node.tag == "input" and node.attributes.get("type") in ("checkbox", "radio"):
        yield "[x] " if "checked" in node.attributes else "[ ] "
    if node.tag == "sup" and any(isinstance(child, str) and child.isdigit() for child in node.children):
        yield "^"  # or a footnote's mark would become a digit of the value before it
    if node.tag == "table" and not _is_layout(node):
        yield _EDGE.join(["", *_table_lines(node), ""]) if tables else _EDGE
        return
    is_block = node.tag in BLOCK_TAGS or any(name in FREE_TEXT for name in node.classes)
    yield _EDGE * is_block
    for child in node.children:
        if isinstance(child, str):
            yield child
        elif not (child.is_unseen or _SECTION in child.classes or _TITLE in child.classes):
            yield from _pieces(child, tables)
    yield _EDGE * is_block


def _is_layout(table: Node) -> bool:
    """Templates also use tables to arrange the page."""
    if not any(table.outermost("tr")) or any(table.outermost("table", _SECTION)):
        return True
    return any(table.outermost(*FREE_TEXT)) and not any(table.outermost("th"))


def _table_lines(table: Node) -> Iterator[str]:
    """A line for each row, with each cell after its header: `Muscle: Deltoid; Right: 4+; Left: 4`."""
    yield from (render(caption, tables=True) for caption in table.outermost("caption"))
    rows = [list(row.outermost("td", "th")) for row in table.outermost("tr")]
    in_head = sum(1 for head in table.outermost("thead") for _ in head.outermost("tr"))
    headers: list[str] = []
    unused = False
    for number, (cells, texts) in enumerate(zip(rows, _grid(rows), strict=True)):
        if not any(texts):
            continue
        if len(cells) == 1:
            yield texts[0]
        elif number < in_head or _is_header(cells, texts, may_be_unmarked=not headers and number < 2):
            above = headers if unused else []
            headers = [" ".join(dict.fromkeys(pair)).strip() for pair in zip_longest(above, texts, fillvalue="")]
            unused = True
        else:
            unused = False
            yield _row_line(headers, texts)
    if unused:
        yield "; ".join(filter(None, headers))


def _is_header(cells: list[Node], texts: list[str], may_be_unmarked: bool) -> bool:
    if all(cell.tag == "th" or not text for cell, text in zip(cells, texts, strict=False)):
        return True
    # Two plain columns are more often names and values than a header and its rows.
    if not may_be_unmarked or len(texts) < 3 or cells[0].tag == "th":
        return False
    return all(_DATE_OR_WORDS.match(text) or not _LEADING_NUMBER.match(text) for text in texts[1:]) and not any(
        re.search(r"\d ?(?:mg|mcg|g)\b", text) for text in texts
    )


def _row_line(headers: list[str], texts: list[str]) -> str:
    if not headers and len(filled := [text for text in texts if text]) > 1:
        return f"{filled[0].rstrip(':')}: {'; '.join(filled[1:])}"
    pairs = zip_longest(headers, texts, fillvalue="")
    return "; ".join(f"{header.rstrip(':')}: {text}" if header else text for header, text in pairs if text)


def _grid(rows: list[list[Node]]) -> Iterator[list[str]]:
    """The text in each column of each row. A merged cell stands in every place that it covers."""
    carried: dict[int, tuple[str, int]] = {}
    for number, cells in enumerate(rows):
        carried = {column: held for column, held in carried.items() if held[1] > number}
        column = 0
        for cell in cells:
            text = " ".join(render(cell, tables=True).split())
            for _ in range(min(cell.extent("colspan"), MAX_COLUMNS) if len(cells) > 1 else 1):
                while column in carried:
                    column += 1
                carried[column] = text, number + cell.extent("rowspan")
            if column >= MAX_COLUMNS:
                raise UserError(f"a table has more than {MAX_COLUMNS} columns")
        yield [carried.get(column, ("", 0))[0] for column in range(max(carried, default=-1) + 1)]
