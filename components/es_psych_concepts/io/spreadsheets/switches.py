"""Rows that switch a rule off by its id alone, as `mentions.csv` and `explain` show it."""

from dataclasses import replace

from es_psych_concepts.vocabulary.model import Vocabulary
from es_psych_concepts.vocabulary.released import released_vocabularies

from ..readers.table import TableRow
from .sheets import CUES, PHRASES, says_no


def spell_out(rows: dict[str, list[TableRow]], base: Vocabulary) -> list[str]:
    """Give each such row its rule's wording, in the sheet for that kind of rule. Returns the mistakes."""
    mistakes = []
    for title, wording in ((PHRASES.title, "phrase"), (CUES.title, "cue")):
        for row in [row for row in rows.get(title, ()) if row["rule"] and not row[wording] and says_no(row["enabled"])]:
            rows[title].remove(row)
            if found := _rule_row(row, base):
                rows.setdefault(found[0], []).append(found[1])
            else:
                mistakes.append(f"{row.place}: no rule has the id '{row['rule'][:60]}'.")
    return mistakes


def _rule_row(row: TableRow, base: Vocabulary) -> tuple[str, TableRow] | None:
    for vocabulary in (base, *released_vocabularies(base.name).values()):
        phrases = tuple(each for each in vocabulary.phrases if each.id == row["rule"])
        cues = tuple(each for each in vocabulary.cues if each.id == row["rule"])
        for sheet in (PHRASES, CUES):
            for cells in sheet.rows(replace(vocabulary, phrases=phrases, cues=cues)):
                named = dict(zip(sheet.columns, (str(cell or "") for cell in cells), strict=True))
                return sheet.title, TableRow(row.place, (named | {"enabled": "no"}).items())
    return None
