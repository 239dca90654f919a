"""From the saved results to the files. The workers share the long CSV tables, which one process would wait for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from es_psych_concepts.io.writers import Schema, csv_text, write_csv_pieces, write_table

from .extractor import Extractor
from .layout import PROBLEM, Layout, mention_rows, problem_rows
from .patients import PATIENT, Criteria
from .store import Store
from .tables import Rows
from .workers import Workers

# The tables that are written note by note, each with the store's tables that it needs.
_BY_NOTE = {"mentions": ("mentions", "cues", "copies"), "notes": ("mentions", "labels")}


@dataclass(frozen=True)
class Settings:
    """What shapes the tables. These may change between the parts of a resumed run."""

    task: str = "affirmed"
    formats: tuple[str, ...] = ("csv",)
    criteria: Criteria = Criteria()

    def to_dict(self) -> dict[str, Any]:
        criteria = asdict(self.criteria)
        criteria |= {edge: criteria[edge] and str(criteria[edge]) for edge in ("since", "until")}
        return {"task": self.task, "formats": list(self.formats), **criteria}

    def file_names(self, has_patients: bool) -> list[str]:
        tables = [*_BY_NOTE, "problems", *(["patients", "patients_wide"] if has_patients else [])]
        return [f"{table}.{suffix}" for table in tables for suffix in self.formats]


def write_tables(paths: list[Path], store: Store, settings: Settings, extractor: Extractor, pool: Workers) -> None:
    layout = extractor.layout
    store.summarise_patients(layout.vocabulary, settings.criteria)
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        table, schema = path.stem, _schema(path.stem, layout)
        if table not in _BY_NOTE:
            pool.release()
            write_table(path, schema, _showing_progress(path, _other_rows(table, layout, store)))
            continue
        pieces = _showing_progress(path, store.pieces(*_BY_NOTE[table]))
        if path.suffix == ".csv":
            write_csv_pieces(path, schema, pool.map(extractor, partial(_as_csv, table, settings.task), pieces))
        else:
            write_table(path, schema, (row for piece in pieces for row in _rows(table, settings.task, layout, piece)))


def _showing_progress(path: Path, rows: Iterable[Any]) -> Iterable[Any]:
    return tqdm(rows, path.name, unit="", leave=False, disable=None, delay=1)


def _schema(table: str, layout: Layout) -> Schema:
    by_patient = {"patients": PATIENT, "patients_wide": layout.patients_wide}
    return {"mentions": layout.mentions, "notes": layout.notes, "problems": PROBLEM, **by_patient}[table]


def _rows(table: str, task: str, layout: Layout, piece: Rows) -> Iterator[list[Any]]:
    for result in layout.tables.results(piece).values():
        yield from mention_rows(result) if table == "mentions" else [layout.note_row(result, task)]


def _other_rows(table: str, layout: Layout, store: Store) -> Iterator[Sequence[Any]]:
    if table == "problems":
        return (row for result in store.with_problems() for row in problem_rows(result))
    if table == "patients":
        return (row for summary in store.patients() for row in summary.rows)
    return (summary.wide_row(layout.vocabulary) for summary in store.patients())


def _as_csv(table: str, task: str, extractor: Extractor, piece: Rows) -> str:
    return csv_text(_schema(table, extractor.layout), _rows(table, task, extractor.layout, piece))
