"""Parse the phrase notation of docs/guide/rules.md into sequences of elements."""

import re
from dataclasses import dataclass
from functools import cached_property

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.vocabulary import Vocabulary

from .tokenizer import TOKEN

MAX_PHRASE_LENGTH = 20_000
MAX_NESTING = 20
MAX_WORDS_WRITTEN_OUT = 20_000
GAP_WORDS = 3
NEARBY_WORDS = 12
MAX_REPEATS = 8

# A key names a set of words; its first character says how.
INFLECTED, EXACT, CASED, VERB, PREFIX, SUFFIX, REGEX = "&", "=", "!", "~", ">", "<", "/"
FILLER, ANY, NUMBER, YEAR = "#filler", "#any", "#number", "#year"

_WORD = r"[^\W\d_][^\W\d_\u0300-\u036f]*(?:[\u0300-\u036f]+[^\W\d_]*)*"
_PIECE = re.compile(rf'"[^"]+"|\'{_WORD}\'|\.\.\.|…|@\w+\+?|[)\]]\+|~{_WORD}|\*{_WORD}|{_WORD}\*|{TOKEN.pattern}')


@dataclass(frozen=True, eq=False)
class Word:
    """One word that has any of the keys."""

    keys: tuple[str, ...]

    @cached_property
    def key_set(self) -> frozenset[str]:
        return frozenset(self.keys)


@dataclass(frozen=True, eq=False)
class Choice:
    options: tuple["Sequence", ...]

    @cached_property
    def size(self) -> int:
        return sum(map(_size, self.options))


@dataclass(frozen=True, eq=False)
class Mark:
    """Where the mention begins or ends, in a phrase that also states its context."""


Element = Word | Choice | Mark
Sequence = tuple[Element, ...]
MARK = Mark()


@dataclass(frozen=True, eq=False)
class Repeat(Choice):
    """Up to `most` times an element. It is a choice between nothing and once more, so matching needs no counter."""

    element: Element
    most: int


def repeat(element: Element, most: int) -> Repeat:
    more: Sequence = (element,) if most == 1 else (element, repeat(element, most - 1))
    return Repeat(((), more), element, most)


@dataclass(frozen=True, eq=False)
class Pattern:
    elements: Sequence
    opens_clause: bool = False
    closes_clause: bool = False
    # What must stand somewhere in the same note.
    needs: Element | None = None

    @property
    def parts(self) -> tuple[Sequence, Sequence, Sequence]:
        """The context before the mention, the mention, and the context after it."""
        if MARK not in self.elements:
            return (), self.elements, ()
        opening = self.elements.index(MARK)
        closing = self.elements.index(MARK, opening + 1)
        return self.elements[:opening], self.elements[opening + 1 : closing], self.elements[closing + 1 :]


_GAP = repeat(Word((FILLER,)), GAP_WORDS)
_BUILT_IN: dict[str, Element] = {
    "word": Word((FILLER,)),
    "year": Word((YEAR,)),
    "nearby": repeat(Word((ANY,)), NEARBY_WORDS),
}


class Notation:
    """Parses phrases with a vocabulary's word lists."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._lists = dict(_BUILT_IN)

    def parse(self, text: str) -> Pattern:
        """Raises a UserError that quotes the phrase and says what is wrong with it."""
        try:
            return self._pattern(text)
        except UserError as error:
            raise UserError(f"In the phrase '{text[:100]}': {error}.") from None

    def _pattern(self, text: str) -> Pattern:
        pieces = _split(text)
        needs = None
        if pieces[-2:-1] == ["&"] and pieces[-1][0] == "@":
            needs, pieces = self._list(pieces[-1][1:], 0), pieces[:-2]
        opens, closes = pieces[:1] == ["^"], pieces[-1:] == ["$"]
        pieces = pieces[opens : len(pieces) - closes]
        options = self._options(pieces[::-1], "", 0)
        elements = options[0] if len(options) == 1 else (choice(options),)
        marks = [piece for piece in pieces if piece in "<>"]
        if marks and (marks != ["<", ">"] or elements.count(MARK) != 2):
            raise UserError("it may have one <mention>, outside all brackets")
        pattern = Pattern(elements, opens, closes, needs)
        if _size(elements) > MAX_WORDS_WRITTEN_OUT:
            raise UserError(f"with its lists and repeats written out it has over {MAX_WORDS_WRITTEN_OUT} words")
        if _may_be_empty(pattern.parts[1]):
            raise UserError("it needs a word that is not optional")
        return pattern

    def _options(self, pending: list[str], closer: str, depth: int) -> list[Sequence]:
        """Read up to the closing bracket, which is left as the last of `pending`."""
        if depth > MAX_NESTING:
            raise UserError(f"brackets and lists nest more than {MAX_NESTING} deep, or a list holds itself")
        options: list[list[Element]] = [[]]
        while pending and pending[-1][0] not in ")]>":
            piece = pending.pop()
            if piece == "|":
                options.append([])
            else:
                options[-1] += self._elements(piece, pending, depth)
        if (pending[-1][0] if pending else "") != closer:
            raise UserError('its brackets do not pair up (write a real bracket in quotes: "(")')
        if not all(options):
            raise UserError("it has nothing between two of ( | ), or nothing at all")
        return [tuple(option) for option in options]

    def _elements(self, piece: str, pending: list[str], depth: int) -> Sequence:
        if piece in "([":
            element = choice(self._options(pending, ")" if piece == "(" else "]", depth + 1))
            most = MAX_REPEATS if pending.pop().endswith("+") else 1
            return (repeat(element, most),) if piece == "[" else _at_least_once(element, most)
        if piece[0] == "@":
            return _at_least_once(self._list(piece.strip("@+"), depth), MAX_REPEATS if piece[-1] == "+" else 1)
        if piece in ("...", "…"):
            return (_GAP,)
        if piece == "<":
            options = self._options(pending, ">", depth + 1)
            pending.pop()
            return MARK, *(options[0] if len(options) == 1 else [choice(options)]), MARK
        if piece in '^$"*~':
            raise UserError(f"{piece} is out of place")
        if piece[0] == '"':
            return quoted(piece[1:-1])
        if piece[0] == "'" and len(piece) > 1:
            word = piece[1:-1]
            return (Word(tuple(CASED + spelling for spelling in (word.lower(), word.title(), word.upper()))),)
        return (Word((_key(piece.lower()),)),)

    def _list(self, name: str, depth: int) -> Element:
        if name not in self._lists:
            if name not in self.vocabulary.lists:
                raise UserError(f"there is no list @{name}")
            self._lists[name] = choice(self._options(_split(self.vocabulary.lists[name])[::-1], "", depth + 1))
        return self._lists[name]


def quoted(text: str) -> Sequence:
    """Just these words. A word with a capital must match in case too."""
    return tuple(Word(((EXACT if word == word.lower() else CASED) + word,)) for word in TOKEN.findall(text))


def _split(text: str) -> list[str]:
    if len(text) > MAX_PHRASE_LENGTH:
        raise UserError(f"it is longer than {MAX_PHRASE_LENGTH} characters")
    return _PIECE.findall(text)


def _key(piece: str) -> str:
    if piece == "#":
        return NUMBER
    if piece[0] == "~":
        return VERB + piece[1:]
    if piece[0] == "*" or piece[-1] == "*":
        if len(piece) < 4:
            raise UserError(f"{piece} needs three letters or more")
        return SUFFIX + piece[1:] if piece[0] == "*" else PREFIX + piece[:-1]
    return INFLECTED + piece


def _at_least_once(element: Element, most: int) -> Sequence:
    return (element,) if most == 1 else (element, repeat(element, most - 1))


def choice(options: list[Sequence]) -> Element:
    """Single words among the options become one Word, which keeps the automaton and the export small."""
    keys: list[str] = []
    longer: list[Sequence] = []
    for option in options:
        if len(option) == 1 and isinstance(option[0], Word):
            keys += option[0].keys
        else:
            longer.append(option)
    word = Word(tuple(dict.fromkeys(keys)))
    if not longer:
        return word
    return Choice(((word,), *longer) if keys else tuple(longer))


def _size(elements: Sequence) -> int:
    return sum(element.size if isinstance(element, Choice) else 1 for element in elements)


def _may_be_empty(elements: Sequence) -> bool:
    return all(isinstance(element, Choice) and any(map(_may_be_empty, element.options)) for element in elements)
