"""The study's preprocessing: lower case, letters only, lemmas, no accents and no stop words."""

import re
import unicodedata
from functools import lru_cache

from es_psych_concepts.core.extras import require
from es_psych_concepts.core.folding import MAX_CACHED_WORDS, fold
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.vocabulary.rule_files import read_lines

from ...clues import data_file
from . import EXTRA

_WORD = re.compile(r"[^\W\d_]{2,}")


class Terms:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._language = vocabulary.language
        lines = read_lines("stop_words.txt", data_file(vocabulary, "stop_words.txt"))
        self._stops = {_unaccented(word) for line in lines for word in line.text.split()}

    def __call__(self, text: str) -> str:
        """The text's terms, separated by blanks."""
        words = _WORD.findall(unicodedata.normalize("NFC", text).lower())
        forms = (_forms(word, self._language) for word in words)
        return " ".join(lemma for word, lemma in forms if word not in self._stops and lemma not in self._stops)


@lru_cache(maxsize=MAX_CACHED_WORDS)
def _forms(word: str, language: str) -> tuple[str, str]:
    simplemma = require("simplemma", EXTRA)
    # It knows words by their accents, so those go last. Its guesses at other words make "clozapino" of a drug.
    lemma = simplemma.lemmatize(word, lang=language) if simplemma.is_known(word, lang=language) else word
    return _unaccented(word), _unaccented(lemma)


def _unaccented(word: str) -> str:
    return "ñ".join(map(fold, word.split("ñ")))
