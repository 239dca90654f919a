"""Add CIE-10 codes to the mentions, labelled with their group."""

import re
from functools import cached_property

from spacy.tokens import Doc

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.keys import MENTIONS_KEY
from es_psych_concepts.vocabulary.rule_files import read_lines

from ..base import VocabularyPipe
from .clues import data_file

CODE_RULE = "cie10"
_NO_CODE = "!"
_CODE = re.compile(
    r"""(?<![\w/]) ([A-Z])
    (?: \.?[ ]? (\d\d) [.,] (\d{1,2}|x) x?   # F41.1, F 41.1, F10.2x
      | \.? (\d\d) ([\dx]?) )                # F411, F41; but "F 41" is a woman's age,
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
    def _entries(self) -> list[tuple[str, str]]:
        """Each entry of codes.txt with its group, longest first."""
        entries = []
        for line in read_lines("codes.txt", data_file(self.vocabulary, "codes.txt")):
            group, _, listed = (part.strip() for part in line.text.partition("="))
            if group != _NO_CODE and group not in self.vocabulary.concepts:
                raise UserError(f"{line.place}: '{group}' is not in concepts.tsv.")
            entries += [(fold(entry).replace(".", ""), group) for entry in listed.split()]
        return sorted(entries, key=lambda each: -len(each[0]))

    def __call__(self, doc: Doc) -> Doc:
        spans = list(doc.spans.get(MENTIONS_KEY, ()))
        for match in _CODE.finditer(doc.text):
            if group := self._group("".join(match.groups("")).lower()):
                span = doc.char_span(*match.span(), group, alignment_mode="expand", span_id=CODE_RULE)
                if span and not (span.start and (fold(doc[span.start - 1].text), _NO_CODE) in self._entries):
                    spans.append(span)
        doc.spans[MENTIONS_KEY] = spans
        return doc

    def _group(self, code: str) -> str | None:
        for beginning, group in self._entries:
            if group != _NO_CODE and re.match(re.escape(beginning).replace("x", r"\d"), code):
                return group
        return None
