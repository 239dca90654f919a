"""Write tasks as an Excel workbook: each stretch of a note, with its mentions in the rows beside it."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from itertools import groupby
from math import ceil
from pathlib import Path
from typing import Any

import xlsxwriter

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.mention import FLAGS
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.gold.labels import display_name
from es_psych_concepts.io.writers import whole_file
from es_psych_concepts.vocabulary import Vocabulary, Wording

from .model import concepts_asked, envelope, is_passages

REVIEW_SHEET, SOURCE_SHEET = "review", "source"
# What a cell cannot hold, or shows as nothing.
UNPRINTABLE = re.compile(r"[\x00-\x09\x0b-\x1f\ufffe\uffff]")
_TEXT_WIDTH = 64
# A column's width; 0 hides it. `start` and `stretch` tell which of several equal words a row is about.
_NOTE_COLUMNS = {"note_id": 8, "patient_id": 9, "date": 10, "text": _TEXT_WIDTH}
_MENTION_COLUMNS = {
    **{**_NOTE_COLUMNS, "words": 22, "concept": 38},
    **{"wrong": 7, "negated": 7, "uncertain": 8, "historical": 11, "hypothetical": 10, "family": 8},
    **{"reviewed": 9, "start": 0, "stretch": 0},
}
_DECISION_COLUMNS = {**_NOTE_COLUMNS, "concept": 40, "present": 12}
_TITLE_HEIGHT, _A4 = 66, 9
_SPARE_ROWS = 2
_MAX_ROWS, _MAX_CELL = 1_048_576, 32_000
# Up to 600 characters, ending with a line or a sentence if one ends there, or else with a word.
_STRETCH = re.compile(r".{1,600}\Z|.{200,600}(?:\n|\. )|.{1,600}\s|.{1,600}", re.DOTALL)


def write(tasks: list[GoldNote], vocabulary: Vocabulary, path: Path, language: str | None = None) -> list[Path]:
    wording = Wording(vocabulary, language or vocabulary.language)
    # In memory, or the notes would pass through the system's temporary folder.
    book = xlsxwriter.Workbook(content := BytesIO(), {"in_memory": True})
    sheet = _ReviewSheet(book, wording, is_passages(tasks[0]))
    for task in tasks:
        sheet.add(task)
    concepts = concepts_asked(tasks, vocabulary)
    sheet.offer_choices(len(concepts))

    listing = book.add_worksheet("concepts")
    listing.set_column(0, 0, 55)
    for row, label in enumerate(sorted((each.id for each in concepts), key=lambda each: fold(sheet.name(each)))):
        listing.write_string(row, 0, sheet.name(label))
        listing.write_string(row, 1, wording.definition(label))

    # Excel changes line ends and limits a cell's length, so each note's exact text is kept apart, as ASCII.
    source = book.add_worksheet(SOURCE_SHEET)
    source.hide()
    for row, task in enumerate(tasks):
        record = json.dumps({"text": task.text, **envelope(task)}).replace("_", r"\u005f")
        for column, start in enumerate(range(0, len(record), _MAX_CELL)):
            source.write_string(row, column, record[start : start + _MAX_CELL])
    book.close()
    try:
        with whole_file(path) as partial:
            partial.write_bytes(content.getbuffer())
    except PermissionError:
        raise UserError(f"{path} cannot be written. Is it open in Excel?") from None
    return [path]


class _ReviewSheet:
    def __init__(self, book: xlsxwriter.Workbook, wording: Wording, passages: bool) -> None:
        self.wording, self.passages = wording, passages
        self.sheet = book.add_worksheet(REVIEW_SHEET)
        # Cells are formatted as text, or Excel would turn a typed 4/5 into a date.
        self.plain = book.add_format({"num_format": "@"})
        self.first = book.add_format({"num_format": "@", "top": 1})
        self.repeated = book.add_format({"num_format": "@", "font_color": "#a6adb8"})
        self.prose = book.add_format({"text_wrap": True, "valign": "top", "top": 4})
        self.marked = book.add_format({"bold": True})
        self.answer = book.add_format({"bg_color": "#fff2b3", "border": 1})
        widths = _DECISION_COLUMNS if passages else _MENTION_COLUMNS
        self.columns = {name: column for column, name in enumerate(widths)}
        self._write_header(book)
        for column, width in enumerate(widths.values()):
            self.sheet.set_column(column, column, width or 8, self.plain, {"hidden": not width})
        self.sheet.freeze_panes(2, 0)
        self.sheet.set_landscape()
        self.sheet.set_paper(_A4)
        self.sheet.fit_to_pages(1, 0)
        self.sheet.repeat_rows(0)
        self.row = 2

    def _write_header(self, book: xlsxwriter.Workbook) -> None:
        """Titles for the reviewer, and under them the names that the import goes by, the same in every language."""
        t, shaded = self.wording.texts, {"bg_color": "#dde5ee", "text_wrap": True}
        bold = book.add_format({**shaded, "bold": True, "font_size": 9})
        self.sheet.set_row(0, _TITLE_HEIGHT)
        for name, column in self.columns.items():
            if name == "text":
                instructions = t("workbook.decision_help" if self.passages else "workbook.mention_help")
                self.sheet.write_string(0, column, instructions, book.add_format(shaded))
            else:
                title = t(f"status.{name}").capitalize() if name in FLAGS else t.name("workbook", name)
                self.sheet.write_string(0, column, title, bold)
        small = book.add_format({"bg_color": "#dde5ee", "font_color": "#566072", "font_size": 8})
        self.sheet.write_row(1, 0, self.columns, small)

    def add(self, task: GoldNote) -> None:
        top = self.row
        about = {"note_id": task.id, "patient_id": task.patient_id or "", "date": task.meta.get("date", "")}
        stretches = [match.span() for match in _STRETCH.finditer(task.text)]
        marked = {i for span in task.spans for i in range(span.start, span.end)}
        for start, end in stretches:
            rows = [] if self.passages else [*self._mention_rows(task, start, end), *[{}] * _SPARE_ROWS]
            lines = sum(ceil(len(line) / _TEXT_WIDTH) or 1 for line in task.text[start:end].strip().split("\n"))
            height = max(len(rows), lines + 1, len(task.judged or ()) if self.passages and start == 0 else 0)
            if self.row + height >= _MAX_ROWS:
                raise UserError("These notes need more rows than Excel has. Take a --sample of them.")
            self._write_text(task.text, start, end, marked, height)
            for cells in rows + [{}] * (height - len(rows)):
                self._write_row(self.row, {**about, "stretch": start, **cells}, self.row == top)
                self.row += 1
        if self.passages:
            for row, label in enumerate(task.judged or (), top):
                self._write_row(row, {**about, "concept": self.name(label)}, row == top)
                self.sheet.write_blank(row, self.columns["present"], None, self.answer)
        else:
            self.sheet.write_blank(self.row - 1, self.columns["reviewed"], None, self.answer)

    def name(self, label: str) -> str:
        concept = self.wording.vocabulary.concepts[label]
        return display_name(replace(concept, name=concept.name and self.wording.name(label)))

    def _mention_rows(self, task: GoldNote, start: int, end: int) -> Iterator[dict[str, Any]]:
        for span in task.spans:
            if start <= span.start < end:
                words = " ".join(UNPRINTABLE.sub(" ", task.text[span.start : span.end]).split())
                cells = {"words": words, "concept": self.name(span.label), "start": span.start}
                yield cells | dict.fromkeys(span.flags, "x")

    def _write_row(self, row: int, cells: dict[str, Any], is_first: bool) -> None:
        for name, column in self.columns.items():
            if name != "text" and (name in cells or is_first):
                look = self.first if is_first else self.repeated if name in _NOTE_COLUMNS else self.plain
                self.sheet.write_string(row, column, str(cells.get(name, "")), look)

    def _write_text(self, text: str, start: int, end: int, marked: set[int], height: int) -> None:
        """As rich text, which no program takes for a formula. It needs two runs at least, hence the last blank."""
        runs: list[Any] = []
        for is_marked, positions in groupby(range(start, end), marked.__contains__):
            words = UNPRINTABLE.sub(" ", "".join(text[i] for i in positions))
            runs += [self.marked, words] if is_marked else [words]
        column = self.columns["text"]
        self.sheet.merge_range(self.row, column, self.row + height - 1, column, "", self.prose)
        self.sheet.write_rich_string(self.row, column, *runs, self.marked, " ", self.prose)

    def offer_choices(self, concept_count: int) -> None:
        yes, no, skip = (self.wording.texts(f"workbook.{word}") for word in ("yes", "no", "skip"))
        lists: dict[str, Any] = {"present": [yes, no]}
        if not self.passages:
            lists = {"concept": f"=concepts!$A$1:$A${concept_count}", "reviewed": [yes, skip]}
        for name, source in lists.items():
            column = self.columns[name]
            # A concept's name alone, or sí, is read too, so what is typed is not refused.
            self.sheet.data_validation(
                2, column, self.row, column, {"validate": "list", "source": source, "show_error": False}
            )
