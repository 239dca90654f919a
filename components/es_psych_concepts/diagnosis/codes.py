"""Add CIE-10 codes to the mentions, labelled with their group."""

import re
from functools import cached_property

from spacy.tokens import Doc

from ..errors import UserError
from ..output.merge import MENTIONS_KEY
from ..vocabulary.folder import logical_lines
from ..vocabulary.pipe import VocabularyPipe
from .clues import data_file

CODE_RULE = "cie10"
# F41.1, F411 and F41 are codes. After a blank only "F 41.1" is, since "F 41" and "F41a" give a woman's age.
_CODE = re.compile(
    r"(?<![\w/])([A-Z])(?:\.? ?(\d\d)[.,](\d{1,2}|x)x?|\.?(\d\d)([\dx]?))(?![\w/]|[.,]\d| ?(?:a|años|anos)\b(?! \w))",
    re.IGNORECASE,
)


class CodeMatcher(VocabularyPipe):
    @cached_property
    def _groups(self) -> list[tuple[re.Pattern[str], str]]:
        """The beginning of each code in codes.txt with its group, longest first."""
        beginnings = []
        for number, line in logical_lines(data_file(self.vocabulary, "codes.txt")):
            group, _, codes = (part.strip() for part in line.partition("="))
            if group not in self.vocabulary.concepts:
                raise UserError(f"codes.txt, line {number}: '{group}' is not in concepts.tsv.")
            beginnings += [(code.replace(".", "").lower(), group) for code in codes.split()]
        beginnings.sort(key=lambda each: -len(each[0]))
        return [(re.compile(re.escape(code).replace("x", r"\d")), group) for code, group in beginnings]

    def __call__(self, doc: Doc) -> Doc:
        spans = []
        for match in _CODE.finditer(doc.text):
            code = "".join(match.groups("")).lower()
            if group := next((group for beginning, group in self._groups if beginning.match(code)), None):
                spans.append(doc.char_span(*match.span(), group, alignment_mode="expand", span_id=CODE_RULE))
        doc.spans[MENTIONS_KEY] = [*doc.spans.get(MENTIONS_KEY, ()), *spans]
        return doc
