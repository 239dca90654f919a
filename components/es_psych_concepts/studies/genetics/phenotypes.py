"""Read who is a case and who carries a variant. True is yes, False is no, and None is unknown."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers.ids import read_id
from es_psych_concepts.io.readers.names import key
from es_psych_concepts.io.readers.table import open_table
from es_psych_concepts.io.writers import FORMATS
from es_psych_concepts.workflows.extract.patients import AFFIRMED, DENIED, NOT_MENTIONED, OTHER

Phenotype = dict[str, bool | None]

# The surest first.
_ID_COLUMNS = ("patient_id", "iid", "patient", "paciente", "id_paciente", "sample_id", "subject_id", "id", "note_id")
_OTHER_COLUMNS = ("fid", "date", "notes", "failed_notes", "undated_notes")
_NOT_PHENOTYPES = frozenset(map(key, _ID_COLUMNS + _OTHER_COLUMNS))
_VALUES = {
    **dict.fromkeys(("1", "1.0", "1,0", "yes", "y", "sí", "si", "true", "verdadero", AFFIRMED), True),
    **dict.fromkeys(("0", "0.0", "0,0", "no", "n", "false", "falso", DENIED, OTHER, NOT_MENTIONED), False),
    **dict.fromkeys(("", "na", "n/a", "nan", "-9", "."), None),
}
_CARRIER = "carrier"


def read_phenotypes(path: Path, columns: Sequence[str] = (), by: str | None = None) -> dict[str, Phenotype]:
    """The named columns, or all, of a table or of an `extract` folder's patient table. `by` names the id column.

    One positive row makes a case. Short of that, one unknown row or failed note makes the person unknown.
    """
    path = _patient_table(path) if path.is_dir() or path.stem == "patients" and _has_wide_twin(path) else path
    names, rows = _rows(path, columns, by)
    keys = list(map(key, names))
    if missing := [column for column in columns if key(column) not in keys]:
        raise UserError(f"{path} has no column '{missing[0]}'.")
    wanted = {column: keys.index(key(column)) for column in columns}
    wanted = wanted or {name: i for i, name in enumerate(names) if keys[i] and keys[i] not in _NOT_PHENOTYPES}
    if not wanted:
        raise UserError(f"{path} has no column beside its ids.")
    phenotypes: dict[str, Phenotype] = {name: {} for name in wanted}
    failed = keys.index(key("failed_notes")) if key("failed_notes") in keys else None
    for place, person, cells in rows:
        # A note that failed may have affirmed what the patient's other notes deny.
        otherwise = None if failed is not None and cells[failed].strip() not in ("", "0") else False
        for name, position in wanted.items():
            cell = cells[position].strip().lower()
            if cell not in _VALUES:
                raise UserError(f"{path}, {place}: '{name}' must be 1, 0 or empty.")
            values = {phenotypes[name].get(person, False), _VALUES[cell], otherwise}
            phenotypes[name][person] = True if True in values else None if None in values else False
    return phenotypes


def read_carriers(path: Path, sequenced: Iterable[str] | None = None) -> Phenotype:
    """Those of `sequenced` whom the file leaves out are no carriers. Without it, they may never have been sequenced."""
    names, rows = _rows(path, [_CARRIER], None)
    listed: Phenotype
    if _CARRIER in map(key, names):
        listed = read_phenotypes(path, [_CARRIER])[_CARRIER]
    elif sequenced is None:
        raise UserError(
            f"{path} needs a row for everyone who was sequenced, with a column 'carrier' of 1 or 0. "
            "If it lists the carriers alone and every patient was sequenced, pass --all-sequenced."
        )
    else:
        listed = {person: True for _, person, _ in rows}
    return {**dict.fromkeys(sequenced or (), False), **listed}


def _rows(path: Path, columns: Iterable[str], by: str | None) -> tuple[list[str], Iterator[tuple[str, str, list[str]]]]:
    """The header, and each row's place, id and cells."""
    known = _NOT_PHENOTYPES.union(map(key, columns))
    table = open_table(path, lambda name: key(name) in known)
    keys, candidates = list(map(key, table.columns)), (by, "id") if by else _ID_COLUMNS
    positions = [keys.index(key(name)) for name in candidates if key(name) in keys]
    # A table of results has a patient column even where the notes had none.
    filled = (i for i in positions if any(not row.fault and row.cells[i].strip() for row in table.rows()))
    position = next(filled, None)
    if position is None:
        raise UserError(f"{path} has no ids. It needs a column '{candidates[0]}' or 'id', and rows under it.")

    def rows() -> Iterator[tuple[str, str, list[str]]]:
        for place, cells, fault, _ in table.rows():
            if fault or not (person := read_id(cells[position])):
                raise UserError(f"{path}, {place}: {fault or f'{table.columns[position]} is empty'}.")
            yield place, person, cells

    return table.columns, rows()


def _has_wide_twin(path: Path) -> bool:
    """patients.csv leaves out those in whom a concept was never mentioned, who are most of the controls."""
    return path.with_stem("patients_wide").is_file()


def _patient_table(path: Path) -> Path:
    folder = path if path.is_dir() else path.parent
    for table in (folder / f"patients_wide.{suffix}" for suffix in FORMATS):
        if table.is_file():
            return table
    raise UserError(f"{folder} has no patient table. Run `extract` on notes that have a patient column.")
