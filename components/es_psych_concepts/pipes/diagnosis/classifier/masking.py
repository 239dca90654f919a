"""Take the diagnosis out of a note, so that a classifier cannot read its label there."""

import re
from collections.abc import Iterable, Iterator

from spacy.tokens import Doc

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.keys import DIAGNOSES_KEY, SECTIONS_KEY
from es_psych_concepts.matching.words import words_of

from ..statements import SECTION

_MAX_ENTRY_WORDS = 20
# No more than a title and its colon, or the number of a list's item.
_MAX_TITLE_WORDS = 6
_ITEM_MARK = re.compile(r"[-–•·*]|\d\d?[.)-]")


def masked(doc: Doc, also: Iterable[tuple[int, int]] = ()) -> str:
    """The text without any named diagnosis or code, the entries under a diagnosis heading, or the offsets `also`.

    All names go, whatever their group or status, and nothing takes their place. If only the label's names went,
    those that stayed would tell the label.
    """
    if DIAGNOSES_KEY not in doc.spans:
        raise UserError("The diagnosis classifier must come after a psych_diagnosis component.")
    names = ((span.start_char, span.end_char) for span in doc.spans[DIAGNOSES_KEY])
    text, pieces, kept_from = doc.text, [], 0
    for start, end in sorted([*names, *_entries(doc), *also]):
        pieces.append(text[kept_from:start])
        kept_from = max(kept_from, end)
    return " ".join(filter(None, (piece.strip() for piece in [*pieces, text[kept_from:]])))


def _entries(doc: Doc) -> Iterator[tuple[int, int]]:
    """The heading with its entry or its list, which may hold a diagnosis that the vocabulary does not know."""
    words = words_of(doc)
    ends = {end for _, end in words.sentences(doc)}

    def entry_end(start: int, section_end: int) -> int:
        limit = min(section_end, start + _MAX_ENTRY_WORDS)
        closing = (end for end in range(start + 1, limit) if end in ends and not _is_title(words.folded[start:end]))
        return next(closing, limit)

    for section in doc.spans.get(SECTIONS_KEY, ()):
        if section.label_ == SECTION:
            start, section_end = words.position(section.start), words.position(section.end)
            end = entry_end(start, section_end)
            while end < section_end and _ITEM_MARK.match("".join(words.folded[end : end + 2])):
                end = entry_end(end, section_end)
            entries = words.span(doc, start, end)
            yield entries.start_char, entries.end_char


def _is_title(opening: list[str]) -> bool:
    """Whether the entry is still to come, as after "Diagnóstico", "Dx:", "Dx: 1." or "2."."""
    before, colon, after = "".join(opening).partition(":")
    if colon or _ITEM_MARK.match(before):
        return not any(map(str.isalpha, after if colon else before))
    return len(opening) <= _MAX_TITLE_WORDS and opening[-1] != "."
