"""A vocabulary as a spreadsheet that a clinician edits.

An exported workbook says everything: what is not in its sheets does not run. Any other table with the columns of one
of those sheets holds changes, which are made to the pipeline's own vocabulary.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from ..about import __version__
from ..errors import UserError
from ..readers.grid import Table
from ..readers.names import key
from ..readers.table import TableRow, is_workbook, named_rows, open_table
from ..readers.workbook import Workbook
from ..rules.notation import Notation
from ..status.context import ConText
from ..tables import xlsx
from ..tables.writers import whole_file
from . import sheets
from .model import Concept, Cue, Phrase, Section, Vocabulary
from .sheets import CONCEPTS, CUES, LISTS, PHRASES, SECTIONS, SHEETS, Sheet

T = TypeVar("T")
FORMAT_VERSION = 1
MAX_ROWS = 50_000
MAX_MISTAKES_SHOWN = 50
_ABOUT = "About"
_HELP = [
    ("add a phrase", "In Phrases, add a row with a concept and your words. Case, accents and plurals do not matter."),
    ("switch one off", "Set enabled to no, or delete its row. The rule column is the id that mentions.csv shows."),
    ("stop a false hit", "In Phrases, add the longer wording that is no mention, with the kind exclusion."),
    (
        "add a cue",
        "In Cues, add a row with your words and their meaning. Forward means that it stands before the mention.",
    ),
    ("add a concept", "In Concepts, add a row with an id and a name. Then give it phrases."),
    ("notation", '(a | b) either;  [a] optional;  ~dormir any form of the verb;  ... a few words;  "TEC" exactly so'),
    ("see what changes", "psych-concepts vocabulary diff NOTES --vocabulary THIS_FILE --out changes.xlsx"),
    ("use it", "psych-concepts extract NOTES --vocabulary THIS_FILE --out results"),
]


def write_spreadsheet(vocabulary: Vocabulary, path: Path) -> None:
    if path.suffix.lower() != ".xlsx":
        raise UserError(f"{path} must end in .xlsx.")
    with whole_file(path) as partial_path, xlsx.Workbook(partial_path) as book:
        for sheet in SHEETS:
            schema = {name: int if name == "max_words" else str for name in sheet.columns}
            written = book.add_table(sheet.title, schema, sheet.rows(vocabulary), sheet.columns)
            for name, choices in sheet.choices.items():
                column = list(schema).index(name)
                written.data_validation(1, column, MAX_ROWS, column, {"validate": "list", "source": choices})
        facts = [("vocabulary", vocabulary.name), ("format_version", str(FORMAT_VERSION)), ("release", __version__)]
        book.add_table(_ABOUT, {"item": str, "value": str}, _HELP + facts, {"item": 20, "value": 120})


def read_spreadsheet(path: Path, base: Vocabulary) -> Vocabulary:
    """`base` gives what a spreadsheet cannot hold, such as grammar and prompts. All mistakes are reported at once."""
    reader = _Reader(path, base)
    vocabulary = reader.read()
    if reader.mistakes:
        more = len(reader.mistakes) - MAX_MISTAKES_SHOWN
        lines = reader.mistakes[:MAX_MISTAKES_SHOWN] + ([f"and {more} more."] if more > 0 else [])
        raise UserError("\n  ".join([f"{path} needs mending:", *lines]))
    return vocabulary


def _is_column(name: str) -> bool:
    return any(key(name) == key(column) for sheet in SHEETS for column in sheet.columns)


def _tidy(cell: str) -> str:
    """Without stray blanks, and without the apostrophe that keeps a cell of a CSV file from being a formula."""
    lines = (" ".join(line.split()) for line in unicodedata.normalize("NFC", cell).replace("\0", "").splitlines())
    return re.sub(r"^'(?=[=+\-@])", "", "\n".join(filter(None, lines)))


class _Reader:
    def __init__(self, path: Path, base: Vocabulary) -> None:
        self.path, self.base = path, base
        self.mistakes: list[str] = []
        self._is_export = False
        self._rows: dict[str, list[TableRow]] = {}
        for title, table in self._tables():
            self._add(title, table)
        if not self._rows:
            raise UserError(
                f"{path} has no table of words. It needs the columns concept and phrase, or cue and meaning."
            )

    def _tables(self) -> Iterator[tuple[str, Table]]:
        if not is_workbook(self.path):
            yield "", open_table(self.path, _is_column)
            return
        book = Workbook(self.path)
        for title in book.sheets:
            if key(title) == key(_ABOUT):
                self._read_about(book.table(lambda name: key(name) in ("item", "value"), title))
            else:
                yield title, book.table(_is_column, title)

    def _read_about(self, table: Table) -> None:
        facts = {key(row.cells[0]): row.cells[1].strip() for row in table.rows() if len(row.cells) > 1}
        self._is_export = "formatversion" in facts
        if self._is_export and facts["formatversion"] not in map(str, range(1, FORMAT_VERSION + 1)):
            raise UserError(f"{self.path} was exported by a later release. Upgrade es_psych_concepts.")
        if self._is_export and facts.get("vocabulary") != self.base.name:
            raise UserError(
                f"{self.path} was exported from the vocabulary '{facts.get('vocabulary')}', and this pipeline uses "
                f"'{self.base.name}'. Name its pipeline with --pipeline."
            )

    def _add(self, title: str, table: Table) -> None:
        """A table is known by its columns, or else by its title, so that a lost column is reported."""
        names = set(map(key, table.columns))
        fitting = [each for each in SHEETS if names >= set(map(key, list(each.columns)[: each.required]))]
        sheet = next(iter(fitting or [each for each in SHEETS if key(each.title) == key(title)]), None)
        if sheet is None:
            if names & {"phrase", "cue"}:
                self.mistakes.append(f"{title or 'The header'}: needs concept and phrase, or cue and meaning.")
            return
        columns = list(sheet.columns)
        where = f"{self.path}, sheet {title}" if title else str(self.path)
        rows = named_rows(table, columns[: sheet.required], columns[sheet.required :], where)
        if len(rows) > MAX_ROWS:
            raise UserError(f"{where} has more than {MAX_ROWS:,} rows.")
        tidied = [
            TableRow(f"{title}, {row.place}".lstrip(", "), ((name, _tidy(row[name])) for name in columns))
            for row in rows
        ]
        self._rows.setdefault(sheet.title, []).extend(row for row in tidied if any(row.values()))

    def _each(self, sheet: Sheet, read: Callable[[TableRow], T]) -> Iterator[tuple[TableRow, T]]:
        """What `read` makes of each row. Where it raises, the mistake is noted."""
        needed = [name for name in list(sheet.columns)[: sheet.required] if name != "name"]  # an id can do without
        for row in self._rows.get(sheet.title, ()):
            try:
                if empty := [name for name in needed if not row[name]]:
                    raise UserError(f"the {empty[0]} is empty.")
                yield row, read(row)
            except UserError as error:
                self.mistakes.append(f"{row.place}: {error}")

    def _start(self, sheet: Sheet, items: T, nothing: T) -> T:
        return nothing if self._is_export and sheet.title in self._rows else items

    def _by_name(self, sheet: Sheet, old: dict[str, T], read: Callable[[TableRow], tuple[str, T]]) -> dict[str, T]:
        items = dict(self._start(sheet, old, {}))
        places: dict[str, str] = {}
        for row, (name, item) in self._each(sheet, read):
            if places.setdefault(name, row.place) != row.place:
                self.mistakes.append(f"{row.place}: '{name}' is already in {places[name]}.")
            items[name] = item
        return items

    def _switched(self, sheet: Sheet, old: tuple[Any, ...], read: Callable[[TableRow], Any]) -> tuple[Any, ...]:
        """The phrases or cues. In a table of changes, a row replaces or switches off the rule with its wording."""
        known = {item.id for item in old}
        listed = list(self._each(sheet, lambda row: (read(row), sheets.is_enabled(row))))
        for row, (item, enabled) in listed:
            if not (enabled or self._is_export or item.id in known or row["rule"] in known):
                self.mistakes.append(f"{row.place}: no rule has this wording, so there is nothing to switch off.")
        named = {name for row, (item, _) in listed for name in (item.id, row["rule"])}
        kept = [item for item in self._start(sheet, old, ()) if item.id not in named]
        return (*kept, *(item for _, (item, enabled) in listed if enabled))

    def read(self) -> Vocabulary:
        base = self.base
        concepts = self._by_name(CONCEPTS, base.concepts, lambda row: ((each := sheets.read_concept(row)).id, each))
        vocabulary = replace(base, concepts=concepts, lists=self._by_name(LISTS, base.lists, sheets.read_list))
        notation = Notation(vocabulary)
        self._check_lists(notation)
        ids = sheets.concept_ids(concepts)

        def phrase(row: TableRow) -> Phrase:
            found = sheets.read_phrase(row, ids)
            if sheets.is_enabled(row):
                notation.parse(found.text)
            return found

        def section(row: TableRow) -> Section:
            notation.parse((found := sheets.read_section(row)).titles)
            return found

        vocabulary = replace(
            vocabulary,
            phrases=tuple(dict.fromkeys(self._switched(PHRASES, base.phrases, phrase))),
            cues=self._switched(CUES, base.cues, partial(self._cue, vocabulary, notation)),
            sections=(*self._start(SECTIONS, base.sections, ()), *(each for _, each in self._each(SECTIONS, section))),
        )
        self._check_concepts(vocabulary)
        return vocabulary

    def _cue(self, vocabulary: Vocabulary, notation: Notation, row: TableRow) -> Cue:
        cue = sheets.read_cue(row)
        if sheets.is_enabled(row) and cue not in self.base.cues:
            try:
                ConText(replace(vocabulary, cues=(cue,)))
            except (TypeError, AttributeError, KeyError):
                raise UserError("advanced holds a setting of the wrong kind.") from None
        elif sheets.is_enabled(row) and not cue.pattern:
            notation.parse(cue.literal)
        return cue

    def _check_lists(self, notation: Notation) -> None:
        for row in self._rows.get(LISTS.title, ()):
            try:
                notation.parse(f"({row['words'] or 'a'}) a")  # a list may be all optional, and a phrase may not
            except UserError as error:
                self.mistakes.append(row.place + ": " + str(error).rpartition("': ")[2])

    def _check_concepts(self, vocabulary: Vocabulary) -> None:
        concepts = vocabulary.concepts
        findable = {phrase.concept for phrase in vocabulary.phrases if not phrase.excludes}
        findable |= {concept.parent for concept in concepts.values()}
        for row in self._rows.get(CONCEPTS.title, ()):
            if concept := concepts.get(row["id"].lower()):
                if not _reaches_a_root(concept, concepts):
                    self.mistakes.append(f"{row.place}: the parent '{concept.parent}' is unknown, or leads back here.")
                elif self.base.phrases and concept.id not in findable and concept.id not in self.base.concepts:
                    self.mistakes.append(f"{row.place}: '{concept.id}' has no phrase, so it would never be found.")
        # The other engines' files name concepts too.
        files = "\n".join(self.base.files.values())
        if lost := [name for name in self.base.concepts if name not in concepts and name in files]:
            self.mistakes.append(f"Concepts: '{lost[0]}' is missing. Keep its row, and switch off its phrases.")


def _reaches_a_root(concept: Concept, concepts: dict[str, Concept]) -> bool:
    seen = {concept.id}
    while concept.parent in concepts and concept.parent not in seen:
        seen.add(concept.parent)
        concept = concepts[concept.parent]
    return not concept.parent
