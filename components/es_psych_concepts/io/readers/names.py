"""The names that exports give to columns, from assets/exports.json."""

import json
import re
import unicodedata
from functools import lru_cache

from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.paths import ASSETS

KNOWN = json.loads((ASSETS / "exports.json").read_text(encoding="utf-8"))
MAX_NAME_LENGTH = 100
_FILLERS = frozenset(KNOWN["filler_words"].split())
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_USUAL = {word for ranks in KNOWN["columns"].values() for word in re.findall(r"\w{2,}", " ".join(ranks))}
_USUAL |= {short for short in KNOWN["abbreviations"] if len(short) > 2}
_NO_VALUE = frozenset(["", *KNOWN["no_value"].split(" | ")])


def is_null(cell: str, also: frozenset[str] = frozenset()) -> bool:
    """Whether it is one of the ways in which databases, R, pandas and clerks write that there is nothing."""
    if len(cell) > MAX_NAME_LENGTH:
        return not cell.strip()
    bare = fold(cell).strip(" \t\r\n\0\xa0()[]<>{}.,-_?*'\"–—").replace("_", " ")
    return bare in _NO_VALUE or bare in also


def key(name: str) -> str:
    """What stays of a name without case, accents, blanks and punctuation."""
    return re.sub(r"[\W_]", "", fold(unicodedata.normalize("NFKC", name)))


@lru_cache(maxsize=4096)
def words(name: str) -> frozenset[str]:
    """The words that matter in a name, so that "ID del paciente" equals "pacienteId"."""
    found = (word for each in re.findall(r"[a-z0-9]+", fold(_CAMEL.sub(" ", name))) for word in _unglued(each))
    return frozenset(KNOWN["abbreviations"].get(word, word) for word in found) - _FILLERS


def _unglued(word: str) -> tuple[str, ...]:
    """Databases run two words together, as in FECHAATENCION."""
    halves = ((word[:cut], word[cut:]) for cut in range(min(len(word), MAX_NAME_LENGTH)))
    return next(filter(_USUAL.issuperset, halves), (word,))
