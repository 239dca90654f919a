"""As many notes as a benchmark needs, dealt from the sentences of a few."""

import random
import re
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from es_psych_concepts.core.paths import CORPUS
from es_psych_concepts.gold import read_gold
from es_psych_concepts.io.writers import write_table

from ..extract.layout import NOTE

_NOTES_PER_PATIENT = 10
_FIRST_DAY, _DAYS = date(2015, 1, 1), 3650


def corpus_texts() -> list[str]:
    return [note.text for note in read_gold(CORPUS / "notes")]


class Dealer:
    def __init__(self, texts: list[str]) -> None:
        self._sentences = [each for text in texts for each in re.split(r"(?<=[.!?])\s+|\n", text) if each.strip()]
        self._random = random.Random(0)

    def note(self, characters: int) -> str:
        """It ends in a number of its own, so that new words keep coming, as they do in an export."""
        sentences, length = [], 0
        while length < characters:
            sentences.append(self._random.choice(self._sentences))
            length += len(sentences[-1]) + 1
        return f"{' '.join(sentences)} {self._random.randrange(10**9)}"

    def write_export(self, path: Path, count: int, characters: int) -> Path:
        write_table(path, {**NOTE, "text": str}, self._rows(count, characters))
        return path

    def _rows(self, count: int, characters: int) -> Iterator[list[object]]:
        for number in range(count):
            patient = self._random.randrange(count // _NOTES_PER_PATIENT + 1)
            day = _FIRST_DAY + timedelta(self._random.randrange(_DAYS))
            yield [f"n{number}", f"p{patient}", day, self.note(characters)]
