"""The pieces of a note that a trained model reads at once."""

from collections.abc import Iterator

from spacy.tokens import Doc

from .words import words_of

MAX_PASSAGE = 64

Passage = tuple[str, ...]


def is_word(text: str) -> bool:
    return text[0].isalnum()


def passages(doc: Doc) -> Iterator[tuple[int, Passage]]:
    """Each sentence's first position and its words in lower case, without the marks around it.

    So a model cannot tell a field of a form from a sentence by its capitals or full stop. Long ones come in parts.
    """
    words = words_of(doc)
    texts = words.texts
    for start, last in words.sentences(doc):
        while start < last:
            end = last if last - start <= MAX_PASSAGE else _cut(texts, start + MAX_PASSAGE)
            if inner := [position for position in range(start, end) if is_word(texts[position])]:
                yield inner[0], tuple(text.lower() for text in texts[inner[0] : inner[-1] + 1])
            start = end


def _cut(texts: list[str], limit: int) -> int:
    return next((end for end in range(limit, limit - MAX_PASSAGE // 2, -1) if texts[end] in ",;"), limit)
