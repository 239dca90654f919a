"""A tokenizer that splits at every punctuation mark, since notes often leave out the space beside one."""

import re
import warnings
from collections.abc import Callable
from functools import partial
from operator import itemgetter

from spacy.lang import lex_attrs
from spacy.language import Language
from spacy.tokenizer import Tokenizer

from es_psych_concepts.core.folding import MAX_CACHED_WORDS
from es_psych_concepts.core.paths import ASSETS

# Decomposed accents, soft hyphens and zero-width joiners belong to the word they stand in.
_LETTER = r"(?:[^\W\d_]|[\u0300-\u036f\u00ad\u200c\u200d])"
TOKEN = re.compile(rf"{_LETTER}+|\d+(?:[.,]\d+)*|\S")


def _shape(text: str) -> str:
    if text.isalpha() and len(text) < 100 and text[1:].islower():
        return "X" + "xxxx"[: len(text) - 1] if text[0].isupper() else "xxxx"[: len(text)]
    return lex_attrs.word_shape(text)


def _unless_letters(getter: Callable[[str], bool], text: str) -> bool:
    return not text.isalpha() and getter(text)


# Most of the tokenizer's time goes on the attributes of new words. These give the same values sooner.
_QUICKER: dict[Callable[[str], object], Callable[[str], object]] = {
    lex_attrs.word_shape: _shape,
    **{
        getter: partial(_unless_letters, getter)
        for getter in (lex_attrs.is_punct, lex_attrs.is_currency, lex_attrs.like_url, lex_attrs.like_email)
    },
    lex_attrs.lower: str.lower,
    lex_attrs.prefix: itemgetter(0),
    lex_attrs.suffix: itemgetter(slice(-3, None)),
    lex_attrs.is_alpha: str.isalpha,
    lex_attrs.is_ascii: str.isascii,
    lex_attrs.is_digit: str.isdigit,
    lex_attrs.is_lower: str.islower,
    lex_attrs.is_space: str.isspace,
    lex_attrs.is_title: str.istitle,
    lex_attrs.is_upper: str.isupper,
}


def make_tokenizer(nlp: Language) -> Tokenizer:
    glued = ASSETS / "languages" / str(nlp.lang) / "glued.txt"
    first = ""
    if glued.is_file():
        lines = [line for line in glued.read_text(encoding="utf-8").splitlines() if not line.startswith("//")]
        before, after = ("|".join(line.split()) for line in lines)
        first = rf"(?i:(?:{before})(?={after}))|"
    # spaCy keeps the stretches between infixes as tokens, so with infixes alone each chunk takes one linear scan.
    # It skips an infix at the very start, which is harmless: the next infix cuts that token off.
    tokenizer = Tokenizer(nlp.vocab, rules={}, infix_finditer=re.compile(rf"{first}{TOKEN.pattern}").finditer)
    if hasattr(tokenizer, "max_cache_size"):  # spaCy 3.8 stops caching at 10,000 chunks, which 70 notes fill
        tokenizer.max_cache_size = MAX_CACHED_WORDS
    getters = nlp.vocab.lex_attr_getters  # type: ignore[attr-defined]
    getters.update({attribute: _QUICKER[getter] for attribute, getter in getters.items() if getter in _QUICKER})
    return tokenizer


def check_tokenizer(nlp: Language) -> None:
    """Another tokenizer may serve the pipeline's other components, so it is not replaced."""
    infixes = getattr(getattr(nlp.tokenizer, "infix_finditer", None), "__self__", None)
    if not getattr(infixes, "pattern", "").endswith(TOKEN.pattern):
        warnings.warn(
            'This tokenizer is not that of es_psych_concepts, so mentions beside punctuation, as in "insomnio(-)" or '
            '"auto-lítica", can be lost or get the wrong status. Add your components to '
            'spacy.load("es_psych_concepts"), or set nlp.tokenizer = es_psych_concepts.make_tokenizer(nlp).',
            stacklevel=1,
        )
