"""From the saved results to the files. The workers share the long CSV tables, which one process would wait for."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from es_psych_concepts.io.writers import Schema, csv_text, write_csv_pieces, write_table

from .checkpoint import Checkpoint, Saved, restore
from .extractor import Extractor
from .layout import PROBLEM, Layout, mention_rows, problem_rows
from .patients import PATIENT, Criteria, wide_row
from .workers import Workers

_BY_NOTE = ("mentions", "notes")
_PIECE_NOTES, _PIECE_CHARACTERS = 500, 500_000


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


def write_tables(
    paths: list[Path], checkpoint: Checkpoint, settings: Settings, extractor: Extractor, pool: Workers
) -> None:
    layout = extractor.layout
    checkpoint.summarise_patients(layout.vocabulary, settings.criteria)
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        table, schema = path.stem, _schema(path.stem, layout)
        if table not in _BY_NOTE:
            pool.release()
            write_table(path, schema, _showing_progress(path, _other_rows(table, layout, checkpoint)))
            continue
        saved = _showing_progress(path, checkpoint.saved(with_mentions=table == "mentions"))
        if path.suffix == ".csv":
            write_csv_pieces(path, schema, pool.map(extractor, partial(_as_csv, table, settings.task), _pieces(saved)))
        else:
            write_table(path, schema, _rows_by_note(table, settings.task, layout, saved))


def _showing_progress(path: Path, rows: Iterable[Any]) -> Iterable[Any]:
    return tqdm(rows, path.name, unit="", leave=False, disable=None, delay=1)


def _schema(table: str, layout: Layout) -> Schema:
    by_patient = {"patients": PATIENT, "patients_wide": layout.patients_wide}
    return {"mentions": layout.mentions, "notes": layout.notes, "problems": PROBLEM, **by_patient}[table]


def _rows_by_note(table: str, task: str, layout: Layout, saved: Iterable[Saved]) -> Iterator[list[Any]]:
    for result in map(restore, saved):
        yield from mention_rows(result) if table == "mentions" else [layout.note_row(result, task)]


def _other_rows(table: str, layout: Layout, checkpoint: Checkpoint) -> Iterator[list[Any]]:
    if table == "problems":
        return (row for result in checkpoint.problems() for row in problem_rows(result))
    if table == "patients":
        return (row for summary in checkpoint.patients() for row in summary["rows"])
    return (wide_row(summary, layout.vocabulary) for summary in checkpoint.patients())


def _as_csv(table: str, task: str, extractor: Extractor, piece: list[Saved]) -> str:
    return csv_text(_schema(table, extractor.layout), _rows_by_note(table, task, extractor.layout, piece))


def _pieces(saved: Iterable[Saved]) -> Iterator[list[Saved]]:
    piece: list[Saved] = []
    characters = 0
    for each in saved:
        piece.append(each)
        characters += sum(map(len, each))
        if len(piece) == _PIECE_NOTES or characters >= _PIECE_CHARACTERS:
            yield piece
            piece, characters = [], 0
    yield piece
