"""A number for each different word, so that NumPy can look up what is known of a whole note's words at once."""

from collections.abc import Callable, Sequence
from threading import Lock

import numpy
from numpy.typing import NDArray
from spacy.strings import StringStore

from es_psych_concepts.core.folding import MAX_CACHED_WORDS, fold

from .network import Numbers

_SLOTS = 1 << 17


class Texts(list[str]):
    """Words that remember their numbers, and so must not be changed."""

    numbering: "Numbering"
    numbers: Numbers

    def replaced(self, positions: list[int], text: str) -> "Texts":
        other = Texts(self)
        other.numbering, other.numbers = self.numbering, self.numbers.copy()
        other.numbers[positions] = self.numbering.of([text])
        for position in positions:
            other[position] = text
        return other


class Numbering:
    """The empty word is number 0."""

    def __init__(self) -> None:
        self._numbers, self._lock = {"": 0}, Lock()
        # By number: the text, its folded form, and spaCy's hash once it is seen.
        self.texts, self.folded = numpy.array([""], object), numpy.array([""], object)
        self._hashes = numpy.zeros(1, numpy.uint64)
        # Whether it is more than white space, and whether it is all letters.
        self.is_word, self.is_alpha = numpy.zeros(1, bool), numpy.zeros(1, bool)
        # By the last bits of a hash, the number of a recent word that has them.
        self._recent = numpy.zeros(_SLOTS, numpy.int32)

    def __len__(self) -> int:
        return len(self._numbers)

    def of(self, texts: list[str]) -> Numbers:
        if isinstance(texts, Texts):
            if texts.numbering is not self:
                texts.numbering, texts.numbers = self, self.of(list(texts))
            return texts.numbers
        with self._lock:
            return self._look_up(texts)

    def of_hashes(self, hashes: NDArray[numpy.uint64], strings: StringStore) -> Numbers:
        slots = hashes.view(numpy.int64) & (_SLOTS - 1)
        with self._lock:
            numbers = self._recent.take(slots).astype(numpy.int64)
            (missed,) = (self._hashes.take(numbers) != hashes).nonzero()
            hashes = hashes.take(missed)
            found = self._look_up([strings[each] for each in hashes.tolist()])
            numbers[missed], self._recent[slots.take(missed)], self._hashes[found] = found, found, hashes
        return numbers

    def texts_of(self, numbers: Numbers) -> Texts:
        texts = Texts(self.texts.take(numbers).tolist())
        texts.numbering, texts.numbers = self, numbers
        return texts

    def _look_up(self, texts: list[str]) -> Numbers:
        if new := [text for text in dict.fromkeys(texts) if text not in self._numbers]:
            start, end = len(self), len(self) + len(new)
            if end > len(self.texts):
                columns = self.texts, self.folded, self._hashes, self.is_word, self.is_alpha
                self.texts, self.folded, self._hashes, self.is_word, self.is_alpha = (
                    numpy.pad(each, (0, end)) for each in columns
                )
            folded = [fold(text).strip() for text in new]
            self.texts[start:end], self.folded[start:end] = new, folded
            self.is_word[start:end], self.is_alpha[start:end] = list(map(bool, folded)), list(map(str.isalpha, new))
            self._numbers.update(zip(new, range(start, end), strict=True))
        return numpy.fromiter(map(self._numbers.__getitem__, texts), numpy.int64, len(texts))


_current = Numbering()


def current_numbering() -> Numbering:
    """One that has grown too large is replaced, which keeps memory level."""
    global _current
    if len(_current) > MAX_CACHED_WORDS:
        _current = Numbering()
    return _current


class ByWord:
    """A whole number for each word, which `compute` gives for the new ones from their texts and folded forms."""

    def __init__(self, compute: Callable[[list[str], list[str]], Sequence[int]]) -> None:
        self._compute = compute
        self._numbering: Numbering | None = None
        self._values = numpy.empty(0, numpy.int32)

    def of(self, numbering: Numbering, numbers: Numbers) -> NDArray[numpy.int32]:
        if numbering is not self._numbering:
            self._numbering, self._values = numbering, self._values[:0]
        if len(self._values) < len(numbering):
            self._values = numpy.pad(self._values, (0, len(numbering)), constant_values=-1)
        values = self._values.take(numbers)
        (unknown,) = (values < 0).nonzero()
        if len(unknown):
            new = numpy.fromiter(set(numbers.take(unknown).tolist()), numpy.int64)
            self._values[new] = self._compute(numbering.texts.take(new).tolist(), numbering.folded.take(new).tolist())
            values[unknown] = self._values.take(numbers.take(unknown))
        return values

    def true_in(self, texts: list[str]) -> list[int]:
        """The positions of the words whose value is not 0."""
        numbering = current_numbering()
        return self.of(numbering, numbering.of(texts)).nonzero()[0].tolist()
