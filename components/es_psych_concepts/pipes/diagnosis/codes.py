"""Add CIE-10 codes to the mentions, labelled with their group."""

import re
from collections.abc import Iterator
from functools import cached_property

from spacy.tokens import Doc, Span

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.keys import MENTIONS_KEY
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.vocabulary.rule_files import read_lines

from ..base import VocabularyPipe
from ..clues import data_file

CODE_RULE, SOMATIC_CODE_RULE = "cie10", "cie10_somatic"
OTHER = "other"
_NO_CODE, _SOMATIC = "!", "@somatic"
# A code, and what shows that it is none, take no more tokens.
_MAX_TOKENS = 7
_CODE = re.compile(
    r"""(?<![\w/]) ([A-Z])
    (?: \.?[ ]? (\d\d) [.,] (\d{1,3}|x) x?   # F41.1, F 41.1, F10.2x
      | \.? (\d\d) (\d\d|[\dx]?) )           # F411, F41; but "F 41" is a woman's age,
    (?! \w | [.,]\d | [ ]a[ñn]os\b )         # and so are "F41a" and "F41 años"
    """,
    re.IGNORECASE | re.VERBOSE,
)


class CodeMatcher(VocabularyPipe):
    """`psych_codes`: finds CIE-10 codes, and labels each with its group of diagnoses.

    Extensions:
        doc.spans["sc"]: Gets a span for each code that has a group. Its `span.id_` is "cie10".

    Parameters:
        vocabulary: A vocabulary's name or folder. Its codes.txt gives the codes of each group.

    Example:
        >>> import es_psych_concepts
        >>> nlp = es_psych_concepts.build("diagnosis", disable=["llm", "diagnosis"])
        >>> doc = nlp("IDx: F41.1")
        >>> [(span.text, span.label_) for span in doc.spans["sc"]]
        [('F41.1', 'anxiety')]
    """

    @cached_property
    def _codes(self) -> "Codes":
        return Codes(self.vocabulary)

    def __call__(self, doc: Doc) -> Doc:
        doc.spans[MENTIONS_KEY] = [*doc.spans.get(MENTIONS_KEY, ()), *self._codes.find(doc)]
        return doc


class Codes:
    def __init__(self, vocabulary: Vocabulary) -> None:
        entries = []
        for line in read_lines("codes.txt", data_file(vocabulary, "codes.txt")):
            group, _, listed = (part.strip() for part in line.text.partition("="))
            if group not in (_NO_CODE, _SOMATIC, *vocabulary.concepts):
                raise UserError(f"{line.place}: '{group}' is not in concepts.tsv.")
            entries += [(fold(entry).replace(".", ""), group) for entry in listed.split()]
        self._places = {entry for entry, group in entries if group == _NO_CODE}
        codes = sorted(
            (each for each in entries if each[1] != _NO_CODE), key=lambda each: (each[1] == _SOMATIC, -len(each[0]))
        )
        self._groups = [
            (re.compile(re.escape(entry[0]) + re.escape(entry[1:]).replace("x", r"\d")), group)
            for entry, group in codes
        ]
        self._letters = {entry[0] for entry, _ in codes}
        self._sure_letters = {entry[0] for entry, group in codes if group != _SOMATIC}

    def find(self, doc: Doc) -> Iterator[Span]:
        words = words_of(doc)
        folded = words.folded
        for letter in (mark - 1 for mark in words.marks if mark and folded[mark - 1] in self._letters):
            # The others must be written strictly, since "a 37.5" and "T 36.5" are no codes.
            is_strict = words.texts[letter].isupper() and words.is_joined(letter + 1)
            if not is_strict and folded[letter] not in self._sure_letters:
                continue
            token = words.tokens[letter]
            around = doc[max(0, token - 1) : token + _MAX_TOKENS]
            match = _CODE.match(around.text, doc[token].idx - around.start_char)
            if match and not (letter and folded[letter - 1] in self._places):
                code = "".join(match.groups("")).lower()
                group = next((group for beginning, group in self._groups if beginning.match(code)), None)
                start, end = (around.start_char + offset for offset in match.span())
                group, rule = (OTHER, SOMATIC_CODE_RULE) if group == _SOMATIC else (group, CODE_RULE)
                if group and (span := doc.char_span(start, end, group, alignment_mode="expand", span_id=rule)):
                    yield span


def one_form(written: str) -> str | None:
    """F411 and f 41,1 are F41.1. The X that fills F29X is left out."""
    if not (match := _CODE.match(written)):
        return None
    code = "".join(match.groups("")).upper()
    return f"{code[:3]}.{code[3:].rstrip('X')}".rstrip(".")
