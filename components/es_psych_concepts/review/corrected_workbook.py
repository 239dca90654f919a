"""Read a reviewer's corrections from the workbook."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import openpyxl
from openpyxl.utils.exceptions import InvalidFileException

from ..errors import UserError
from ..gold import GoldNote, GoldSpan
from ..gold.jsonl import WRONG_SHAPE
from ..text.words import fold
from ..vocabulary.model import FLAGS
from .model import Review, is_passages, mention, unlabelled, with_decisions, with_mentions
from .workbook import SOURCE_SHEET, UNPRINTABLE

_YES = {"x", "yes", "y", "si", "s", "1", "true", "verdadero", "ok", "✓", "✔"}
_NO = {"no", "n", "0", "false", "falso"}
_SKIP = {"skip", "omitir"}
# What `fold` drops: accents that are characters of their own, soft hyphens and so on.
_LOOSE_MARKS = "[\u0300-\u036f\u00ad\u200b-\u200d\ufeff]*"


class _Row(NamedTuple):
    number: int
    cells: dict[str, str]

    def __call__(self, column: str) -> str:
        return self.cells.get(column, "")

    def says_yes(self, column: str) -> bool:
        answer = fold(self(column))
        if answer and answer not in _YES | _NO:
            raise self.error(f"'{column}' must be empty, x, yes or no.")
        return answer in _YES

    def error(self, problem: str) -> UserError:
        return UserError(f"row {self.number}: {problem}")


def read(path: Path) -> list[Review]:
    try:
        sheets = {
            sheet.title: [["" if cell is None else str(cell) for cell in row] for row in sheet.values]
            for sheet in openpyxl.load_workbook(path, data_only=True)
        }
        records = [json.loads("".join(row)) for row in sheets.pop(SOURCE_SHEET) if any(row)]
        notes = {note.id: note for note in (unlabelled(record.pop("text"), record) for record in records)}
    except UserError:
        raise
    except (*WRONG_SHAPE, BadZipFile, InvalidFileException):
        raise UserError(f"{path} is not a workbook from `review export`, or has lost its hidden sheet.") from None
    try:
        passages = any(map(is_passages, notes.values()))
        columns = ["concept", "present"] if passages else ["words", "concept", "wrong", *FLAGS, "reviewed"]
        by_note = defaultdict(list)
        for row in _rows(list(sheets.values()), ["note_id", *columns]):
            if row("note_id") not in notes:
                raise row.error("its note_id is not that of an exported note.")
            by_note[row("note_id")].append(row)
        review = _decisions if passages else _corrections
        return [review(note, by_note[note.id])._replace(reviewer=path.name) for note in notes.values()]
    except UserError as error:
        raise UserError(f"{path}, {error}") from None


def _rows(sheets: list[list[list[str]]], columns: list[str]) -> Iterator[_Row]:
    """The rows under the header, wherever it stands. An inserted row belongs to the note and stretch above it."""
    for sheet in sheets:
        for top, cells in enumerate(sheet):
            header = [fold(cell).strip().replace(" ", "_") for cell in cells]
            if "note_id" not in header:
                continue
            if missing := [name for name in columns if name not in header]:
                raise UserError(f"row {top + 1}: the header has lost the column '{missing[0]}'.")
            above: dict[str, str] = {}
            for number, cells in enumerate(sheet[top + 1 :], top + 2):
                filled = {name: cell.strip() for name, cell in zip(header, cells, strict=True) if cell.strip()}
                if filled.get("note_id", above.get("note_id")) != above.get("note_id"):
                    above = {}
                above |= {name: filled[name] for name in ("note_id", "stretch") if name in filled}
                if any(name in filled for name in columns[1:]):
                    yield _Row(number, above | filled)
            return
    raise UserError("no sheet has a header with note_id.")


def _decisions(note: GoldNote, rows: list[_Row]) -> Review:
    answers = {row("concept"): row.says_yes("present") for row in rows if row("present")}
    if "" in answers:
        raise next(row for row in rows if row("present") and not row("concept")).error("it answers no concept.")
    if not answers:
        return Review(note, "unreviewed")
    return Review(with_decisions(note, filter(answers.get, answers), answers), "reviewed")


def _corrections(note: GoldNote, rows: list[_Row]) -> Review:
    if any(fold(row("reviewed")) in _SKIP for row in rows):
        return Review(note, "skipped")
    if not any(row.says_yes("reviewed") for row in rows):
        return Review(note, "unreviewed")
    searched = _plain(note.text)
    spans: list[GoldSpan] = []
    # The pipeline's mentions come first, so that an added one goes to words that they have not taken.
    for row in sorted(rows, key=lambda row: not row("start")):
        flags = [flag for flag in FLAGS if row.says_yes(flag)]
        if row.says_yes("wrong") or not (row("words") or row("concept")):
            continue
        if not (fold(row("words")).strip() and row("concept")):
            raise row.error("a mention needs both its words and its concept. To remove one, put an x under 'wrong'.")
        taken = {span.start for span in spans if span.label == row("concept")}
        spans.append(mention(note, *_locate(row, searched, taken), row("concept"), flags, None))
    return Review(with_mentions(note, spans), "reviewed")


def _plain(text: str) -> str:
    """Without capitals and accents, and of the same length."""
    return "".join(fold(char)[:1] or char for char in UNPRINTABLE.sub(" ", text))


def _locate(row: _Row, searched: str, taken: set[int]) -> tuple[int, int]:
    """Where the row's words are: at its old place, or else next in its stretch, as whole words if they occur so."""
    words = fold(row("words")).split()
    pattern = re.compile(r"\s+".join("".join(re.escape(char) + _LOOSE_MARKS for char in word) for word in words))
    place = row("start") or row("stretch")
    near = int(place) if place.isdecimal() else 0
    if row("start") and (unmoved := pattern.match(searched, near)):
        return unmoved.span()

    def rank(match: re.Match[str]) -> tuple[bool, bool, bool, int]:
        start, end = match.span()
        is_part = searched[start - 1 : start].isalpha() or searched[end : end + 1].isalpha()
        return is_part, end <= near, start in taken, abs(start - near)

    best = min(pattern.finditer(searched), key=rank, default=None)
    if best is None:
        raise row.error(f"its words are not in note {row('note_id')}. Copy them from the text.")
    return best.span()
