"""What pages and workbooks say, in Spanish and in English.

The texts are in assets/texts/, one table for each subject, with the columns key, es and en. The key "view.title" is the
row "title" of view.tsv. In a text, {count} stands for a value, and {count:note|notes} for the word that agrees with it.
"""

import csv
from dataclasses import dataclass
from functools import cache
from string import Formatter
from typing import Any

from .paths import ASSETS

LANGUAGES = ("es", "en")
TEXTS = ASSETS / "texts"


@cache
def text_table(name: str) -> dict[str, dict[str, str]]:
    """The rows of a table in assets/texts/, by their first cell."""
    with (TEXTS / f"{name}.tsv").open(encoding="utf-8", newline="") as file:
        header, *rows = csv.reader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
    return {key: dict(zip(header[1:], cells, strict=True)) for key, *cells in rows}


@dataclass(frozen=True)
class Texts(Formatter):
    """The texts of one language. They are plain text, and so are the values put into them.

    >>> Texts("es")("reason.negated", words="niega")
    'negado por «niega»'
    """

    language: str

    def __call__(self, key: str, /, **values: Any) -> str:
        table, _, row = key.partition(".")
        return self.format(text_table(table)[row][self.language], **values)

    def name(self, table: str, key: str) -> str:
        """For what a user may add to, such as the domains: an unknown key stands for itself."""
        return self(f"{table}.{key}") if key in text_table(table) else key.replace("_", " ")

    def number(self, value: int) -> str:
        """Spanish groups digits with a space: a point or a comma is the decimal sign in some of its countries."""
        if self.language == "en":
            return f"{value:,}"
        return f"{value:,}".replace(",", "\N{NO-BREAK SPACE}" if value >= 10_000 else "")

    def format_field(self, value: Any, format_spec: str) -> str:
        if "|" in format_spec:
            return format_spec.split("|")[value != 1]
        return self.number(value) if isinstance(value, int) and not format_spec else format(value, format_spec)
