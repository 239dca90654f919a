"""Read a reviewer's corrections from the workbook."""

import json
import re
from collections import defaultdict
from collections.abc import Container, Iterator
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import openpyxl
from openpyxl.utils.exceptions import InvalidFileException

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.mention import FLAGS, Mention
from es_psych_concepts.core.texts import text_table
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.gold.jsonl import WRONG_SHAPE
from es_psych_concepts.gold.labels import spellings

from .model import Review, is_passages, mention, unlabelled, with_decisions, with_mentions
from .workbook import SOURCE_SHEET, UNPRINTABLE

_YES = {"x", "yes", "y", "si", "s", "1", "true", "verdadero"}
# A yes too, except under `wrong`, where it may as well mean that the mention is right.
_TICKS = {"ok", "✓", "✔"}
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
        yes = _YES if column == "wrong" else _YES | _TICKS
        if answer and answer not in yes | _NO:
            raise self.error(f"'{column}' must be empty, x, yes or no.")
        return answer in yes

    def error(self, problem: str) -> UserError:
        return UserError(f"row {self.number}: {problem}")


def read(path: Path) -> list[Review]:
    try:
        book = openpyxl.load_workbook(path, data_only=True)
        sheets = {
            sheet.title: [["" if cell is None else str(cell) for cell in row] for row in sheet.values] for sheet in book
        }
        records = [json.loads("".join(row)) for row in sheets.pop(SOURCE_SHEET) if any(row)]
        notes = {note.id: note for note in (unlabelled(record.pop("text"), record) for record in records)}
    except UserError:
        raise
    except (*WRONG_SHAPE, BadZipFile, InvalidFileException):
        raise UserError(f"{path} is not a workbook from `review export`, or has lost its hidden sheet.") from None
    try:
        _refuse_crossed_out(book)
        passages = any(map(is_passages, notes.values()))
        columns = ["concept", "present"] if passages else ["words", "concept", "wrong", *FLAGS, "reviewed"]
        by_note = defaultdict(list)
        for row in _placed(list(_rows(sheets, columns, notes))):
            if row("note_id") not in notes:
                raise row.error("its note_id is not that of an exported note.")
            by_note[row("note_id")].append(row)
        review = _decisions if passages else _corrections
        return [review(note, by_note[note.id])._replace(reviewer=path.name) for note in notes.values()]
    except UserError as error:
        raise UserError(f"{path}, {error}") from None


def _refuse_crossed_out(book: openpyxl.Workbook) -> None:
    """Read as it stands, a mention that the reviewer rejected in this way would count as right."""
    for cell in (cell for sheet in book for row in sheet.iter_rows() for cell in row):
        if cell.value is not None and cell.has_style and cell.font.strike:
            raise UserError(f"row {cell.row}: a cell is crossed out. Put an x under 'wrong', or delete what is wrong.")


def _header(sheets: dict[str, list[list[str]]]) -> tuple[str, int, list[str]]:
    """The sheet that was filled in, and the number and names of its header row, wherever that stands."""
    found = []
    for title, sheet in sheets.items():
        rows = enumerate(([fold(cell).strip().replace(" ", "_") for cell in cells] for cells in sheet), 1)
        found += [(title, number, names) for number, names in rows if {"note_id", "concept"} <= set(names)][:1]
    if not found:
        raise UserError("no sheet has a header with note_id and concept.")
    if len(found) > 1:
        raise UserError(f"the sheets '{found[0][0]}' and '{found[1][0]}' both hold a review. Keep one.")
    return found[0]


def _rows(sheets: dict[str, list[list[str]]], columns: list[str], note_ids: Container[str]) -> Iterator[_Row]:
    """Rows above the header count too, unless they are titles: Excel may sort the header in among the others."""
    title, top, header = _header(sheets)
    if missing := [name for name in columns if name not in header]:
        raise UserError(f"row {top}: the header has lost the column '{missing[0]}'.")
    for number, cells in enumerate(sheets[title], 1):
        row = _Row(number, {name: cell.strip() for name, cell in zip(header, cells, strict=True) if cell.strip()})
        is_ours = row("concept") in text_table("workbook")["concept"].values()
        is_title = is_ours or (number < top and (row("note_id") or not row("concept")))
        if row("note_id") in note_ids or (number != top and not is_title and any(row(name) for name in columns[1:])):
            yield row


def _placed(rows: list[_Row]) -> Iterator[_Row]:
    """An inserted row belongs to the note whose rows it stands among, and to the stretch above it."""
    above = _Row(0, {})
    for position, row in enumerate(rows):
        if not row("note_id"):
            below = next((rows[i] for i in range(position, len(rows)) if rows[i]("note_id")), None)
            if below is None or below("note_id") != above("note_id"):
                raise row.error("it does not stand among the rows of one note. Fill in its note_id.")
        if row("note_id") in ("", above("note_id")):
            row = _Row(row.number, {name: above(name) for name in ("note_id", "stretch")} | row.cells)
        above = row
        yield row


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
        is_begun = any(row("wrong") or (row("words") and not row("start")) for row in rows)
        return Review(note, "unfinished" if is_begun else "unreviewed")
    searched = _plain(note.text)
    spans: list[Mention] = []
    # The pipeline's mentions come first, so that an added one goes to words that they have not taken.
    for row in sorted(rows, key=lambda row: not row("start")):
        flags = [flag for flag in FLAGS if row.says_yes(flag)]
        is_wrong = row.says_yes("wrong")
        if not (row("words") or row("concept")):
            if (is_wrong or flags) and not row("start"):
                raise row.error("it has an x but no mention. Was the x meant for another row?")
            continue
        if is_wrong:
            continue
        if not (fold(row("words")).strip() and row("concept")):
            raise row.error("a mention needs both its words and its concept. To remove one, put an x under 'wrong'.")
        taken = {(span.start, span.end) for span in spans if spellings(span.label) & spellings(row("concept"))}
        spans.append(mention(note, *_locate(row, searched, taken), row("concept"), flags, None))
    return Review(with_mentions(note, spans), "reviewed")


def _plain(text: str) -> str:
    """Without capitals and accents, and of the same length."""
    return "".join(fold(char)[:1] or char for char in UNPRINTABLE.sub(" ", text))


def _locate(row: _Row, searched: str, taken: set[tuple[int, int]]) -> tuple[int, int]:
    """Where the row's words are: at its old place, or else next in its stretch, as whole words if they occur so.

    A copied row has the place of its original, which is then taken.
    """
    words = fold(row("words")).split()
    pattern = re.compile(r"\s+".join("".join(re.escape(char) + _LOOSE_MARKS for char in word) for word in words))
    stretch = int(row("stretch")) if row("stretch").isdecimal() else 0
    near = int(row("start")) if row("start").isdecimal() else stretch
    if row("start") and (unmoved := pattern.match(searched, near)) and unmoved.span() not in taken:
        return unmoved.span()

    def rank(match: re.Match[str]) -> tuple[bool, bool, bool, int]:
        start, end = match.span()
        is_part = searched[start - 1 : start].isalpha() or searched[end : end + 1].isalpha()
        return is_part, end <= stretch, (start, end) in taken, abs(start - near)

    best = min(pattern.finditer(searched), key=rank, default=None)
    if best is None:
        raise row.error(f"its words are not in note {row('note_id')}. Copy them from the text.")
    return best.span()
