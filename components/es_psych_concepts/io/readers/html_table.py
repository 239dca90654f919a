"""A web page's table, which many hospital systems save under the name .xls."""

import re
from collections.abc import Iterator
from itertools import islice

from es_psych_concepts.core.errors import UserError

from .files import File, size_of
from .grid import HEADER_WITHIN, MAX_COLUMNS, IsKnown, Row, Table, below, find_header, is_empty
from .markup import as_html
from .names import key
from .oracle_text import render
from .oracle_tree import Node, from_xhtml
from .text_files import whole_text

MAX_HTML_BYTES = 200 << 20
_LINE_BREAK_IN_TEXT = re.compile(r"(?<=[^>\s])[ \t]*(?:\r?\n)+(?=[^<\s])")


def is_html(start: bytes) -> bool:
    return bool(re.match(rb"[\s\xef\xbb\xbf\xfe\xff]*<[a-zA-Z!?]", start.replace(b"\0", b"")))


def open_html(path: File, encoding: str, is_known: IsKnown) -> Table:
    if size_of(path) > MAX_HTML_BYTES:
        raise UserError(f"{path} is a web page of over {MAX_HTML_BYTES >> 20} MB. Save it as CSV.")
    content = whole_text(path, encoding)
    if content.lower().count("<table") > content.lower().count("</table"):
        raise UserError(f"{path} is a web page that is cut short. Export it again.")
    # Exports leave a note's line breaks as they are. Those of Excel's own pages come before an indent.
    cells = re.sub(r"(?<=>)[^<>]+", lambda text: _LINE_BREAK_IN_TEXT.sub("<br>", text[0]), as_html(content))
    try:
        tables = [list(_rows(table)) for table in _tables(from_xhtml(cells))]
    except UserError as error:
        raise UserError(f"{path}: {error}.") from None
    if not any(tables):
        raise UserError(f"{path} is HTML or XML without a table. Save its content as CSV, XLSX or plain text.")
    headers = [find_header(rows, is_known) for rows in tables]
    best = max(headers, key=lambda header: header[:2])
    width, rows = len(best.names), list[list[str]]()
    is_after = False
    for header, table in zip(headers, tables, strict=True):
        if list(map(key, header.names)) == list(map(key, best.names)):
            rows += [row.cells for row in below(header, table)]
            is_after = True
        elif is_after and any(len(row.cells) == width for row in islice(table, HEADER_WITHIN)):
            rows += [row.cells for row in table]  # a report's next page, without its header
    found = [Row(f"row {at}", cells + [""] * (width - len(cells))) for at, cells in enumerate(rows, best.position + 2)]
    return Table(best.names, lambda: iter(found), best.notices)


def _tables(node: Node) -> Iterator[Node]:
    """A table that is only a frame around others stands for those."""
    for table in node.outermost("table"):
        is_frame = all(len(list(row.outermost("td", "th"))) < 2 for row in table.outermost("tr"))
        yield from _tables(table) if is_frame and any(table.outermost("table")) else [table]


def _rows(table: Node) -> Iterator[Row]:
    """A cell that spans rows, as a patient's id may, stands in each of them."""
    carried: dict[int, tuple[str, int]] = {}
    for number, row in enumerate(table.outermost("tr")):
        carried = {column: held for column, held in carried.items() if held[1] > number}
        column = 0
        for cell in row.outermost("td", "th"):
            text = render(Node("", cell.children), tables=True)
            for _ in range(min(cell.extent("colspan"), MAX_COLUMNS - column)):
                while column in carried:
                    column += 1
                carried[column], text = (text, number + cell.extent("rowspan")), ""
        cells = [carried.get(column, ("", 0))[0] for column in range(max(carried, default=-1) + 1)]
        if not is_empty(cells):
            yield Row("", cells)
