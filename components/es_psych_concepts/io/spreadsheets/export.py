"""Write a vocabulary as a workbook that a clinician edits."""

from pathlib import Path

from es_psych_concepts.about import __version__
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.vocabulary.medications import TABLE
from es_psych_concepts.vocabulary.model import Vocabulary

from .. import xlsx
from ..writers import whole_file
from .sheets import ABOUT, FINDINGS, FORMAT_VERSION, MAX_ROWS, MEDICATIONS, SHEETS

_HELP = [
    ("add a phrase", "In Phrases, add a row with a concept and your words. Case, accents and plurals do not matter."),
    ("switch one off", "Set enabled to no, or delete its row. The rule column is the id that mentions.csv shows."),
    ("stop a false hit", "In Phrases, add the longer wording that is no mention, with the kind exclusion."),
    (
        "add a cue",
        "In Cues, add a row with your words and their meaning. Forward means that it stands before the mention.",
    ),
    ("add a concept", "In Concepts, add a row with an id and a name. Then give it phrases."),
    ("add a brand", "In Medications, add a row with the ingredient, and the brand under brands."),
    (
        "name a finding",
        "In Findings, add a row with a scale (phq9), a group of diagnoses (bipolar) or a method (poisoning), and your "
        "words for it. A new scale also needs its maximum.",
    ),
    ("notation", '(a | b) either;  [a] optional;  ~dormir any form of the verb;  ... a few words;  "TEC" exactly so'),
    ("see what changes", "psych-concepts vocabulary diff NOTES --vocabulary THIS_FILE --out changes.xlsx"),
    ("use it", "psych-concepts extract NOTES --vocabulary THIS_FILE --out results"),
]


def write_spreadsheet(vocabulary: Vocabulary, path: Path) -> None:
    if path.suffix.lower() != ".xlsx":
        raise UserError(f"{path} must end in .xlsx.")
    with whole_file(path) as partial_path, xlsx.Workbook(partial_path) as book:
        for sheet in SHEETS:
            if sheet in (MEDICATIONS, FINDINGS) and TABLE not in vocabulary.files:
                continue
            schema = {name: int if name in ("max_words", "minimum", "maximum") else str for name in sheet.columns}
            written = book.add_table(sheet.title, schema, sheet.rows(vocabulary), sheet.columns)
            for name, choices in sheet.choices.items():
                column = list(schema).index(name)
                written.data_validation(1, column, MAX_ROWS, column, {"validate": "list", "source": choices})
        facts = [("vocabulary", vocabulary.name), ("format_version", str(FORMAT_VERSION)), ("release", __version__)]
        book.add_table(ABOUT, {"item": str, "value": str}, _HELP + facts, {"item": 20, "value": 120})
