"""Sentence boundaries for clinical notes, where a line break may end an item or merely wrap a sentence."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import pairwise

import numpy
from spacy.attrs import DEP, SENT_START
from spacy.tokens import Doc

from es_psych_concepts.core.folding import fold
from es_psych_concepts.matching.words import BULLETS, Words, words_of

from ..base import VocabularyPipe
from ..batches import InBatches

_ENDS = frozenset(".!?…|")
_CLOSERS = frozenset(".!?…)]\"'”»’")
# Shorter lines were ended on purpose. Without capitals to go by, it takes a longer line to show a wrap.
_WRAPPED_LENGTH = 40
_WRAPPED_LENGTH_IN_ONE_CASE = 60
# No program wraps at a greater width, and a wrapped line is about as long as those around it.
_MAX_WIDTH = 140
_FULL_SHARE = 0.8
_MAX_LABEL_WORDS = 4


class Sentencizer(InBatches, VocabularyPipe):
    """`psych_sentences`: divides a note into sentences, and keeps a short answer with its question.

    Extensions:
        `token.is_sent_start` and `doc.sents`. A parser's sentences are left alone.

    Parameters:
        vocabulary: The vocabulary whose language gives the abbreviations.

    Example:
        >>> import spacy
        >>> doc = spacy.load("es_psych_concepts")("Niega ideas de\\nmuerte\\nDuerme bien")
        >>> [sentence.text.split() for sentence in doc.sents]
        [['Niega', 'ideas', 'de', 'muerte'], ['Duerme', 'bien']]
    """

    @cached_property
    def _abbreviations(self) -> frozenset[str]:
        return frozenset(map(fold, self.vocabulary.grammar.abbreviations))

    @cached_property
    def _joiners(self) -> frozenset[str]:
        return frozenset(map(fold, self.vocabulary.grammar.line_joiners))

    @cached_property
    def _line_openers(self) -> frozenset[str]:
        return frozenset(map(fold, self.vocabulary.grammar.line_openers))

    @cached_property
    def _denials(self) -> frozenset[str]:
        return frozenset(map(fold, self.vocabulary.grammar.denials))

    def annotate(self, docs: list[Doc]) -> None:
        for doc in docs:
            words = words_of(doc)
            add_sentence_starts(doc, (*self._after_punctuation(words), *self._after_white_space(words)))

    def _after_punctuation(self, words: Words) -> Iterator[int]:
        folded, count = words.folded, len(words)
        for end in [mark for mark in words.marks if folded[mark] in _ENDS and mark < count - 1]:
            if end and folded[end - 1] in _ENDS or self._goes_on(words, end):
                continue
            start = end + 1
            while start < count and start not in words.spaces and self._closes(folded, start, end):
                start += 1
            if start < count and folded[start] not in ",;:":
                yield start

    @staticmethod
    def _closes(folded: list[str], position: int, end: int) -> bool:
        return folded[position] in _ENDS or (position == end + 1 and folded[position] in _CLOSERS)

    def _goes_on(self, words: Words, end: int) -> bool:
        """Whether a full stop belongs to an abbreviation or an initial, or a question gets a one-word answer."""
        if words.folded[end] == "?" and (not words.line_breaks_before(end + 1) or _is_lone_answer(words, end + 1)):
            rest = end + 2
            return rest == len(words) or words.folded[rest] in ".,;¿" or words.line_breaks_before(rest) > 0
        if _leads_to_answer(words, end):
            return True
        if words.folded[end] != "." or end == 0:
            return False
        before, after = words.folded[end - 1], words.texts[end + 1]
        if len(before) == 1 and before.isalpha():
            dotted = len(after) == 1 and after.isalpha() and words.folded[end + 2 : end + 3] == ["."]
            return dotted or after.islower() or before in self._abbreviations
        if before not in self._abbreviations:
            return False
        return not after.istitle() or (words.texts[end - 1].istitle() and end + 1 not in words.spaces)

    def _after_white_space(self, words: Words) -> Iterator[int]:
        inner = [position for position in words.spaces if 0 < position < len(words)]
        lines = [0, *(position for position in inner if words.line_breaks_before(position))]
        for number, (previous, start) in enumerate(pairwise(lines)):
            around = [*lines[max(0, number - 1) : number + 3], len(words)][: 3 + bool(number)]
            if words.line_breaks_before(start) > 1 or not self._is_wrapped(words, previous, start, around):
                yield start
        # Two blanks or a tab set the fields of a form apart.
        yield from (start for start in inner if words.folded[start - 1] != ":" and opens_with_label(words, start))

    def _is_wrapped(self, words: Words, previous: int, start: int, around: list[int]) -> bool:
        """`around` has the edges of the line, of the one above and of the one below."""
        last, first = words.folded[start - 1], words.texts[start]
        if words.is_broken_before(start) or last in (":", "?") and _is_lone_answer(words, start):
            return True
        if first in BULLETS or last == ":" or words.folded[start + 1 : start + 2] in (["."], [")"]) and first.isdigit():
            return False
        if words.folded[max(previous, start - 2)] == ":" and last != ",":  # a field and its one-word answer
            return False
        if len(last) == 2 and not words.texts[start - 1].islower() and first.istitle():  # "Insomnio - No"
            return False
        line = " ".join(words.texts[previous:start])
        in_one_case = line.isupper() or line.islower()
        # A "no" that ends a line with room to spare is an answer: "TABACO SI DROGAS NO".
        may_answer = in_one_case and len(last) == 2 and last in self._denials and start - previous > 1
        if last in self._joiners and not may_answer or last in ",(/":
            return True
        if in_one_case:
            widths = (len(" ".join(words.texts[slice(*edges)])) for edges in pairwise(around))
            is_long = _WRAPPED_LENGTH_IN_ONE_CASE <= len(line) <= _MAX_WIDTH
            is_long = is_long and words.folded[start] not in self._line_openers
            is_full = is_long and len(line) + len(first) >= _FULL_SHARE * max(widths)
            return is_full or first.islower() and (may_answer or fold(first) in self._joiners)
        return first.islower() and (len(line) >= _WRAPPED_LENGTH or words.folded[start] in self._joiners)


def _leads_to_answer(words: Words, end: int) -> bool:
    """Whether a table's bar or a row of dots stands between a field and its answer."""
    after = end + 1
    while after < len(words) and words.folded[after] == ".":
        after += 1
    return (words.folded[end] == "|" or after - end > 2) and after < len(words) and _is_lone_answer(words, after)


def _is_lone_answer(words: Words, start: int) -> bool:
    """Whether a line holds only a word as short as "no" or "sí"."""
    word, after = words.folded[start], start + 1 + (words.folded[start + 1 : start + 2] == ["."])
    return len(word) == 2 and word.isalpha() and (after == len(words) or words.line_breaks_before(after) > 0)


def opens_with_label(words: Words, start: int) -> bool:
    """Whether a few words and a colon stand here, as in a form. In mixed case, the first is a capital."""
    label = words.texts[start : start + _MAX_LABEL_WORDS + 1]
    if ":" not in label[1:]:
        return False
    label = label[: label.index(":")]
    return bool(label) and all(word.isalpha() for word in label) and (label[0][0].isupper() or len(label) == 1)


def add_sentence_starts(doc: Doc, positions: Iterable[int]) -> None:
    """Start a sentence at each position, beside those that the Doc has. A parser's sentences are left alone."""
    if not len(doc) or doc.has_annotation(DEP):
        return
    tokens = words_of(doc).tokens
    known = doc.to_array(SENT_START).view(numpy.int64)
    starts = numpy.where(known == 1, 1, -1).astype(numpy.int64)
    starts[[0, *(tokens[position] for position in positions if 0 < position < len(tokens))]] = 1
    if (starts != known).any():
        doc.from_array([SENT_START], starts.view(numpy.uint64))  # type: ignore[arg-type]
