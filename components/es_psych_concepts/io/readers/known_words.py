"""The Spanish words that the pipeline looks for. They show where an export broke a word, or cut it in two."""

import re
from functools import cache

from spacy.lang.es.stop_words import STOP_WORDS

from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.paths import ASSETS

from .names import KNOWN

_FOLDERS = ("psychiatry", "languages/es")
_NOT_PHRASES = re.compile(r"//.*|@\w+|^\[\w+\]|^\s*[>!<].*", re.MULTILINE)


@cache
def spelled() -> frozenset[str]:
    """In lower case, with their accents."""
    files = [path for folder in _FOLDERS for path in (ASSETS / folder).rglob("*.txt")]
    text = _NOT_PHRASES.sub("", "\n".join(path.read_text(encoding="utf-8") for path in files))
    return frozenset(re.findall(r"[a-záéíóúñü]+", f"{text} {KNOWN['everyday_words']}".lower())).union(STOP_WORDS)


@cache
def folded() -> frozenset[str]:
    return frozenset(map(fold, spelled()))


def is_word(text: str) -> bool:
    """Whether it is one of them, in any number or gender."""
    word = fold(text)
    stem = re.sub(r"[aoe]?s?$", "", word)
    return word in folded() or (len(stem) > 4 and any(stem + ending in folded() for ending in ("", "o", "a", "e")))
