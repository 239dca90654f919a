"""Results as the rows of plain tables, and back. The store keeps these in SQLite, and Spark in a DataFrame.

`note` is a note's place in the input, and `mention` a mention's place in its note. Both count from 0.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import compress
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import FLAGS, Evidence, Mention
from es_psych_concepts.io.writers import Schema

from .results import WARNING, Result

# The rows of some notes, by table, in the order of their keys.
Rows = Mapping[str, Sequence[tuple[Any, ...]]]

_COLUMNS: dict[str, Schema] = {
    "notes": {
        **{"note": int, "note_id": str, "patient_id": str, "date": str, "place": str},
        **{"characters": int, "outcome": str, "retry": int, "incomplete": int},
    },
    "mentions": {
        **{"note": int, "mention": int, "concept": str, "start": int, "end": int, "text": str},
        **{"sentence": str, "section": str, "rule": str, **dict.fromkeys(FLAGS, int)},
    },
    "cues": {"note": int, "mention": int, "cue": int, "flag": str, "rule": str, "start": int, "end": int, "text": str},
    "labels": {"note": int, "concept": str},
    "problems": {"note": int, "problem": int, "outcome": str, "reason": str},
    "counts": {"note": int, "name": str, "count": int},
    "copies": {"note": int, "mention": int, "copied_from": str},
}
_KEYS = {
    "notes": ("note",),
    "mentions": ("note", "mention"),
    "cues": ("note", "mention", "cue"),
    "labels": ("note", "concept"),
    "problems": ("note", "problem"),
    "counts": ("note", "name"),
    "copies": ("note", "mention"),
}
_AFTER_FLAGS = len(_COLUMNS["mentions"])
_FIRST_FLAG = _AFTER_FLAGS - len(FLAGS)


class Tables:
    """The tables of a pipeline, whose own columns come last in `notes` and `mentions`, and its tables of spans."""

    def __init__(self, note_columns: Schema, mention_columns: Schema, span_columns: Mapping[str, Schema]) -> None:
        self.own_columns: dict[str, Schema] = {"notes": note_columns, "mentions": mention_columns}
        for table, own in self.own_columns.items():
            if clashes := own.keys() & _COLUMNS[table]:
                raise UserError(f"A component's column '{min(clashes)}' has the name of another column of {table}.")
        self.columns = {table: {**columns, **self.own_columns.get(table, {})} for table, columns in _COLUMNS.items()}
        self.keys, self.span_tables = dict(_KEYS), list(span_columns)
        for table, own in span_columns.items():
            self.own_columns[table], self.keys[table] = own, ("note", "span")
            self.columns[table] = {"note": int, "span": int, **own, "start": int, "end": int, "text": str}

    def rows(self, results: Iterable[tuple[int, Result]]) -> Rows:
        rows: dict[str, list[tuple[Any, ...]]] = {table: [] for table in self.columns}
        mentions, cues = rows["mentions"], rows["cues"]
        for note, result in results:
            about = result.note_id, result.patient_id or None, result.date, result.place, result.characters
            own = [_cell(result.extra.get(name)) for name in self.own_columns["notes"]]
            rows["notes"].append((note, *about, result.outcome, int(result.retry), int(result.incomplete), *own))
            for number, each in enumerate(result.mentions):
                found = each.label, each.start, each.end, each.text, each.sentence, each.section, each.rule
                mentions.append((note, number, *found, *flag_cells(each.flags), *map(_cell, each.extra.values())))
                if each.cues:
                    cues += [(note, number, position, *cue) for position, cue in enumerate(each.cues)]
            for table, spans in result.spans.items():
                rows[table] += [(note, number, *map(_cell, cells)) for number, cells in enumerate(spans)]
            for label in result.labels:
                rows["labels"].append((note, label))
            for number, problem in enumerate(result.problems()):
                rows["problems"].append((note, number, *problem))
            for count in result.counts.items():
                rows["counts"].append((note, *count))
        return rows

    def results(self, rows: Rows) -> dict[int, Result]:
        """By note, in the order of `notes`. They lack whatever is in the tables that `rows` leaves out."""
        results = {}
        for note, note_id, patient_id, date, place, characters, outcome, retry, incomplete, *own in rows["notes"]:
            extra = dict(zip(self.own_columns["notes"], own, strict=True))
            results[note] = Result(
                note_id,
                patient_id or "",
                date,
                place,
                characters,
                outcome,
                bool(retry),
                extra=extra,
                incomplete=bool(incomplete),
            )
        cues: dict[tuple[int, int], tuple[Evidence, ...]] = {}
        for note, number, _, *cue in rows.get("cues", ()):
            cues[note, number] = (*cues.get((note, number), ()), Evidence(*cue))
        names = self.own_columns["mentions"]
        for row in rows.get("mentions", ()):
            note, number, label, start, end, text, sentence, section, rule = row[:_FIRST_FLAG]
            flags, why = _flags(row[_FIRST_FLAG:_AFTER_FLAGS]), cues.get((note, number), ())
            extra = dict(zip(names, row[_AFTER_FLAGS:], strict=True)) if names else {}
            mention = Mention(start, end, label, flags, None, rule, why, text, sentence, section, extra)
            results[note].mentions.append(mention)
        for table in self.span_tables:
            for row in rows.get(table, ()):
                results[row[0]].spans.setdefault(table, []).append(row[2:])
        for note, label in rows.get("labels", ()):
            results[note].labels.append(label)
        for note, _, outcome, reason in rows.get("problems", ()):
            if outcome == WARNING:
                results[note].warnings.append(reason)
            else:
                results[note].reason = reason
        for note, name, count in rows.get("counts", ()):
            results[note].counts[name] = count
        for note, number, source in rows.get("copies", ()):
            results[note].copied_from[number] = source
        return results


@cache
def flag_cells(flags: tuple[str, ...]) -> tuple[int, ...]:
    return tuple(int(flag in flags) for flag in FLAGS)


@cache
def _flags(cells: tuple[int, ...]) -> tuple[str, ...]:
    return tuple(compress(FLAGS, cells))


def _cell(value: object) -> object:
    """A truth value becomes 0 or 1, and what is no number, such as a date, becomes text."""
    if isinstance(value, int):
        return int(value)
    return value if value is None or isinstance(value, float) else str(value)
