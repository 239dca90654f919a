"""The names that exports give to columns and months, from assets/exports.json."""

import json
import re
import unicodedata
from functools import lru_cache

from ..paths import ASSETS
from ..text.words import fold

KNOWN = json.loads((ASSETS / "exports.json").read_text(encoding="utf-8"))
MAX_NAME_LENGTH = 100
_FILLERS = frozenset(KNOWN["filler_words"].split())
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")


def key(name: str) -> str:
    """What stays of a name without case, accents, blanks and punctuation."""
    return re.sub(r"[\W_]", "", fold(unicodedata.normalize("NFKC", name)))


@lru_cache(maxsize=4096)
def words(name: str) -> frozenset[str]:
    """The words that matter in a name, so that "ID del paciente" equals "pacienteId"."""
    found = re.findall(r"[a-z0-9]+", fold(_CAMEL.sub(" ", name)))
    return frozenset(KNOWN["abbreviations"].get(word, word) for word in found) - _FILLERS
