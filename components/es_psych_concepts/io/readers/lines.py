"""Gather the lines of a note that was exported without quotes, so that none of them passes for a row."""

import re
from collections.abc import Iterable, Iterator

from .grid import Row
from .shape import Shape
from .text_files import UNDECODABLE

BROKEN = "its text breaks out of its cell and takes {} rows; a text with a line break or a separator in it needs quotes"
STRAY = "it has words where its ids belong; a text with a line break or a separator in it needs quotes"
JOINED = "its text goes on over lines without quotes, which were read with it"
# The least score of a row that has odd codes but no words in their place.
_NO_WORDS = -0.5
_MAX_LINES = 50_000


def whole_rows(rows: Iterable[Row], shape: Shape, text_is_last: bool) -> Iterator[tuple[Row, str]]:
    """Each row once, with a warning or none. Of a row that failed, only the cells that can be trusted are left."""
    if not shape.before and not text_is_last:
        return _known_by_their_ends(rows, shape)
    return _known_by_their_starts(rows, shape, text_is_last)


def _known_by_their_starts(rows: Iterable[Row], shape: Shape, text_is_last: bool) -> Iterator[tuple[Row, str]]:
    group: list[Row] = []
    for row in rows:
        # A row that closes with a quote has ended, whatever follows it.
        is_open = group and (len(group) > 1 or group[0].fault or not _ends_quoted(group[0]))
        if group and (not is_open or _starts_row(row, shape)):
            yield _as_one(group, shape, text_is_last)
            group = []
        _add(row, group)
    if group:
        yield _as_one(group, shape, text_is_last)


def _add(row: Row, group: list[Row]) -> None:
    if len(group) < _MAX_LINES:
        group.append(row)
    else:  # it fails, so only its two ends are needed
        group[0], group[-1] = group[0]._replace(fault=STRAY), row


def _ends_quoted(row: Row) -> bool:
    line = row.lines.rstrip("\r\n")
    return line.endswith('"') and line.endswith('"' + row.cells[-1].replace('"', '""') + '"')


def _starts_row(row: Row, shape: Shape) -> bool:
    if len(row.cells) == shape.width:
        if shape.goes_on(row.cells):
            return False
        if not shape.suspects(row.cells):
            return shape.score(row.cells, shape.codes) >= _NO_WORDS or shape.score(row.cells, shape.before) > 0
        return shape.score(row.cells, shape.codes) > 0
    if not shape.before:
        return len(row.cells) >= shape.width and not shape.codes
    return len(row.cells) > 1 and shape.score(row.cells, shape.before) > 0


def _known_by_their_ends(rows: Iterable[Row], shape: Shape) -> Iterator[tuple[Row, str]]:
    group: list[Row] = []
    for row in rows:
        _add(row, group)
        score = shape.score(row.cells, shape.after, len(row.cells) - shape.width)
        if (len(row.cells) > 1 and score > 0) or (len(row.cells) >= shape.width and score >= _NO_WORDS):
            yield _as_one(group, shape, False)
            group = []
    if group:
        yield _as_one(group, shape, False)


def _as_one(group: list[Row], shape: Shape, text_is_last: bool) -> tuple[Row, str]:
    first, *rest = group
    if not (rest or first.fault):
        return first, ""
    # A line without any separator cannot be another patient's row.
    if text_is_last and not first.fault and all(_is_only_text(row, shape) for row in rest):
        text = first.cells[shape.width - 1] + first.lines[len(first.lines.rstrip("\r\n")) :]
        text += "".join(row.lines for row in rest).rstrip("\r\n")
        if len(first.cells) == shape.width:
            return first._replace(cells=[*first.cells[:-1], text]), JOINED
    fault = first.fault if first.fault and (not rest or "quote that" in first.fault) else BROKEN.format(len(group))
    return Row(first.place, shape.trusted(first.cells, group[-1].cells), fault), ""


def _is_only_text(row: Row, shape: Shape) -> bool:
    if len(row.cells) > 1 or UNDECODABLE in row.lines or "\n" in row.lines.strip():
        return False
    cells = re.split(r"[,;\t|]", row.lines.strip())
    return len(cells) < shape.width or shape.score(cells, shape.before) <= 0
