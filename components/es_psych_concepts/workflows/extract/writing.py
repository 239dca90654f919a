"""From the saved results to the files. The workers share the long CSV tables, which one process would wait for."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.writers import Schema, csv_text, write_csv_pieces, write_table

from .aside import Write, written_aside
from .extractor import Extractor
from .folder import ResultsFolder
from .layout import Layout, problem_rows
from .outputs import Output, outputs, rows_by_note
from .progress import Progress, Say
from .settings import Settings
from .store import Store
from .tables import Rows
from .workers import Workers

_MAX_PROBLEMS_SHOWN = 8
# Spanish Excel opens a CSV in one column, with broken accents. A workbook is slow to write, so only a small run gets
# one unasked.
FOR_EXCEL, MAX_NOTES_FOR_EXCEL = "_excel.xlsx", 1000


def gets_workbook(settings: Settings, notes: int) -> bool:
    return settings.formats == ("csv",) and notes <= MAX_NOTES_FOR_EXCEL


@dataclass(frozen=True)
class Writer:
    layout: Layout
    settings: Settings
    has_patients: bool
    # The tables that only this kind of store has.
    further: dict[str, Output] = field(default_factory=dict)
    # Whether the main table is also written as a workbook.
    for_excel: bool = False

    @cached_property
    def files(self) -> dict[str, Output]:
        tables = outputs(self.layout, self.settings, self.has_patients, self.further)
        files = {f"{table}.{suffix}": output for table, output in tables.items() for suffix in self.settings.formats}
        main = "patients" if self.has_patients else "notes"
        return files | ({main + FOR_EXCEL: tables[main]} if self.for_excel else {})

    def publish(
        self,
        store: Store,
        folder: ResultsFolder,
        about: dict[str, Any],
        say: Say,
        progress: Progress,
        helpers: tuple[Workers, Extractor] | None = None,
        aside: Mapping[str, Write] | None = None,
    ) -> dict[str, Any]:
        """Replace the folder's tables. Returns the content of run.json, which takes in `about`.

        The files in `aside` get a process each, which needs a store that others can read.
        """
        notices = list(self._unmatched_index_dates(store))
        say("Writing the tables.")
        folder.clear()
        folder.staging.mkdir()
        jobs = {folder.staging / name: write for name, write in (aside or {}).items()}
        with written_aside(jobs) as is_written:
            paths = sorted((folder.staging / name for name in self.files), key=jobs.__contains__)
            for done, path in enumerate(paths):
                progress("tables", done, len(self.files))
                if not is_written(path):
                    self.write(store, path, helpers)
        progress("tables", len(self.files), len(self.files))
        for line in [*first_problems(store), *notices]:
            say(line)
        manifest = {"rows_read": len(store), **store.totals(), **about, "settings": self.settings.to_dict()}
        manifest["notices"] = [*about.get("notices", ()), *notices]
        manifest["finished"] = datetime.now(UTC).isoformat(timespec="seconds")
        return folder.publish(manifest, list(self.files))

    def write(self, store: Store, path: Path, helpers: tuple[Workers, Extractor] | None = None) -> None:
        output = self.files[path.name]
        if helpers and output.needs and path.suffix == ".csv":
            work = partial(_as_csv, path.stem, output.schema, self.settings.task)
            write_csv_pieces(path, output.schema, helpers[0].map(helpers[1], work, store.pieces(*output.needs)))
            return
        if helpers and not output.needs:
            helpers[0].release()
        write_table(path, output.schema, output.rows(store))

    def _unmatched_index_dates(self, store: Store) -> Iterator[str]:
        if not self.settings.index_dates:
            return
        starts, found = self.settings.index_dates.by_patient, self.settings.index_dates.of(store.patient_ids())
        if not (matched := len(found)):
            raise UserError("No patient in --index-dates has notes. Are its ids those of the export?")
        if respelled := len(found.keys() - starts):
            yield f"Ids in --index-dates that were matched without their zeros or letter case: {respelled:,}."
        if without_date := store.one("SELECT count(*) FROM patients") - matched:
            yield f"Patients without an index date, who are in no table that counts from it: {without_date:,}."
        if without_notes := len(starts) - matched:
            yield f"Patients with an index date and no notes, who are in no table: {without_notes:,}."


def first_problems(store: Store) -> list[str]:
    """The first row with each kind of problem."""
    kinds: dict[str, str] = {}
    for result in store.with_problems():
        for place, note_id, _, outcome, reason in problem_rows(result):
            kinds.setdefault(re.sub(r"\d", "", reason), f"{outcome}: {place} (note {note_id}): {reason}")
    return sorted(kinds.values())[:_MAX_PROBLEMS_SHOWN]


def _as_csv(table: str, schema: Schema, task: str, extractor: Extractor, piece: Rows) -> str:
    return csv_text(schema, rows_by_note(table, task, extractor.layout, piece))
