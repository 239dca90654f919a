"""Read a vocabulary from a spreadsheet that a clinician edited.

An exported workbook says everything: what is not in its sheets does not run. Any other table with the columns of one
of those sheets holds changes, which are made to the pipeline's own vocabulary.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.matching.notation import Notation
from es_psych_concepts.pipes.status.context import ConText
from es_psych_concepts.vocabulary import findings
from es_psych_concepts.vocabulary.medications import FOLDER, TABLE, ingredients_of, table_of
from es_psych_concepts.vocabulary.model import Concept, Cue, Phrase, Section, Vocabulary

from ..readers.table import TableRow
from . import sheets
from .findings import FindingRows
from .medications import MedicationRows
from .rows import SheetRows
from .sheets import CONCEPTS, CUES, FINDINGS, LISTS, MEDICATIONS, PHRASES, SECTIONS, Sheet
from .switches import spell_out
from .upgrading import base_for, needed_lists

T = TypeVar("T")
MAX_MISTAKES_SHOWN = 50


def read_spreadsheet(path: Path, base: Vocabulary) -> Vocabulary:
    """`base` gives what a spreadsheet cannot hold, such as grammar and prompts. All mistakes are reported at once."""
    reader = _Reader(path, base)
    vocabulary = reader.read()
    if reader.mistakes:
        more = len(reader.mistakes) - MAX_MISTAKES_SHOWN
        lines = reader.mistakes[:MAX_MISTAKES_SHOWN] + ([f"and {more} more."] if more > 0 else [])
        raise UserError("\n  ".join([f"{path} needs mending:", *lines]))
    return vocabulary


class _Reader:
    def __init__(self, path: Path, base: Vocabulary) -> None:
        found = SheetRows(path, base.name)
        found.mistakes += spell_out(found.rows, base)
        self.base = base if found.is_export else base_for(found.rows, base, str(path))
        self.mistakes = found.mistakes
        self._rows, self._is_export = found.rows, found.is_export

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
        lists = needed_lists(self._rows, base, self._by_name(LISTS, base.lists, sheets.read_list))
        vocabulary = replace(base, concepts=concepts, lists=lists)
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
            files=self._with_findings(vocabulary, self._with_medications(base.files)),
        )
        self._check_concepts(vocabulary)
        return vocabulary

    def _with_medications(self, files: dict[str, str]) -> dict[str, str]:
        if MEDICATIONS.title not in self._rows:
            return files
        table = MedicationRows(self._start(MEDICATIONS, ingredients_of(self.base), {}).values())
        list(self._each(MEDICATIONS, table.add))
        return files | {TABLE: table_of(table.ingredients.values())}

    def _with_findings(self, vocabulary: Vocabulary, files: dict[str, str]) -> dict[str, str]:
        if FINDINGS.title not in self._rows:
            return files
        added = [each for _, each in self._each(FINDINGS, FindingRows(vocabulary).read)]
        additions = dict.fromkeys([*self._start(FINDINGS, findings.additions_of(self.base), []), *added])
        others = {path: text for path, text in files.items() if path != findings.TABLE}
        return others | {findings.TABLE: findings.table_of(additions)} if additions else others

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
        unrelated = FOLDER, "scales/", "events/", findings.TABLE
        files = "\n".join(text for path, text in self.base.files.items() if not path.startswith(unrelated))
        if lost := [name for name in self.base.concepts if name not in concepts and name in files]:
            self.mistakes.append(f"Concepts: '{lost[0]}' is missing. Keep its row, and switch off its phrases.")


def _reaches_a_root(concept: Concept, concepts: dict[str, Concept]) -> bool:
    seen = {concept.id}
    while concept.parent in concepts and concept.parent not in seen:
        seen.add(concept.parent)
        concept = concepts[concept.parent]
    return not concept.parent
