"""A note in the form that regular expressions search."""

from bisect import bisect_left, bisect_right

from spacy.attrs import SPACY
from spacy.tokens import Doc, Span

from es_psych_concepts.core.folding import without_accents
from es_psych_concepts.core.keys import SECTIONS_KEY

from .words import words_of

_MARKS = str.maketrans("‐‑‒–—−‘’“”", "------''\"\"")


class PlainText:
    """No accents, plain dashes and quotes, and one space at most between words.

    Each sentence is a line, and an empty line parts paragraphs and sections. A row of | cells stays one line.
    """

    def __init__(self, doc: Doc) -> None:
        self._words = words = words_of(doc)
        has_space = doc.to_array(SPACY).tolist()
        gaps = [" " if has_space[token - 1] else "" for token in words.tokens]
        for position in words.spaces.keys() - {len(words)}:
            gaps[position] = " "
        for start, _ in words.sentences(doc):
            breaks = words.line_breaks_before(start)
            if breaks or words.folded[start - 1] != "|":
                gaps[start] = "\n\n" if breaks > 1 else "\n"
        for section in doc.spans.get(SECTIONS_KEY, ()):
            for edge in {words.position(section.start), words.position(section.end)} - {len(words)}:
                gaps[edge] = "\n\n"
        pieces: list[str] = []
        self._starts: list[int] = []
        self._ends: list[int] = []
        end = 0
        for gap, word in zip(gaps, words.texts, strict=True):
            word = word if word.isascii() else without_accents(word).translate(_MARKS)
            gap = gap if pieces else ""
            pieces.append(gap + word)
            self._starts.append(end + len(gap))
            self._ends.append(end := end + len(gap) + len(word))
        self.text = "".join(pieces)

    def positions(self, start: int, end: int) -> tuple[int, int]:
        """The words that a stretch of this text touches."""
        return bisect_right(self._ends, start), bisect_left(self._starts, end)

    def offsets(self, span: Span) -> tuple[int, int]:
        """Where a span stands in this text."""
        first, end = self._words.position(span.start), self._words.position(span.end)
        return (self._starts[first], self._ends[end - 1]) if first < end else (0, 0)
