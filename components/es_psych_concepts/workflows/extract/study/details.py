"""What is known of each note as a whole: from its text, and from the export's other columns."""

from collections.abc import Collection, Iterable, Mapping
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers.names import key
from es_psych_concepts.io.writers import Schema

from ..layout import NOTE
from ..results import Result

_FOUND: Schema = {"age": int, "sex": str, "diagnosis": str}


def find_kept(typed: Iterable[str], columns: Collection[str]) -> tuple[str, ...]:
    """The export's own spelling of the columns that the user typed."""
    found = []
    for name in typed:
        fitting = [name] if name in columns else [each for each in columns if key(each) == key(name)]
        if len(fitting) != 1:
            choice = f"These can be kept: {', '.join(columns)}." if columns else "The notes have no other columns."
            raise UserError(f"There is no single column '{name}' to keep. {choice}")
        found += fitting
    return tuple(dict.fromkeys(found))


def kept_names(kept: Iterable[str]) -> dict[str, str]:
    """Each column's name in the table, with its name in the export. SPSS and databases ignore letter case."""
    names: dict[str, str] = {}
    for column in kept:
        name = column
        while name.lower() in {*NOTE, *_FOUND, *map(str.lower, names)}:
            name += "_export"
        names[name] = column
    return names


def details_schema(kept: Iterable[str]) -> Schema:
    return {**NOTE, **_FOUND, **dict.fromkeys(kept_names(kept), str)}


def details_row(result: Result, kept: Iterable[str], cells: Mapping[str, str]) -> list[Any]:
    own = [cells.get(column) or None for column in kept]
    return [result.note_id, result.patient_id or None, result.date, *map(result.extra.get, _FOUND), *own]
