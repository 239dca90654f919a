"""Patterns as a network of places, each of which waits for one word (Glushkov's construction)."""

from typing import NamedTuple

from .notation import MARK, Choice, Element, Pattern, Sequence, Word

# A set of tests, with one bit for each.
Tests = int
# A place is its test times this, plus a serial number, so sorted places are grouped by test.
STRIDE = 2**24
START = -1


class _Context(NamedTuple):
    """Of a pattern with a <mention>: its first places, its parts' first serial numbers, and their fixed lengths."""

    first_places: tuple[int, ...]
    first_in_mention: int
    first_before: int
    lengths: tuple[int | None, ...]


class Network:
    """Places and tests are numbers, so that sets of them are handled in C.

    Place `n` is the end of pattern `n`, and has test 0, which no word passes.
    """

    def __init__(self, patterns: list[Pattern]) -> None:
        # Short words are the common ones. Giving their tests the low bits keeps most numbers small.
        by_shortest_word = sorted(_tests_in(patterns), key=lambda keys: min(len(key) * (key[0] != "#") for key in keys))
        self.tests = {keys: test for test, keys in enumerate(by_shortest_word, 1)}
        self.places_after: dict[int, tuple[int, ...]] = {}
        self.tests_after: dict[int, Tests] = {}
        self.contexts: dict[int, _Context] = {}
        self._link(START, tuple(sorted(place for each in enumerate(patterns) for place in self._add_pattern(*each))))

    def _link(self, place: int, after: tuple[int, ...]) -> None:
        self.places_after[place] = after
        self.tests_after[place] = sum({1 << each // STRIDE for each in after})

    def _add_pattern(self, number: int, pattern: Pattern) -> tuple[int, ...]:
        if MARK not in pattern.elements:
            return self._add(pattern.elements, (number,))
        parts, serials = pattern.parts, []
        places: tuple[int, ...] = (number,)
        for part in reversed(parts):
            serials.append(len(self.places_after))
            places = self._add(part, places)
        self.contexts[number] = _Context(places, serials[1], serials[2], tuple(map(_fixed_length, parts)))
        return places

    def _add(self, elements: Sequence, after: tuple[int, ...]) -> tuple[int, ...]:
        """Add places for the elements, to be followed by `after`, and return those that come first."""
        for element in reversed(elements):
            if isinstance(element, Word):
                place = self.tests[element.keys] * STRIDE + len(self.places_after)
                self._link(place, after)
                after = (place,)
            elif isinstance(element, Choice):
                after = tuple(sorted({place for option in element.options for place in self._add(option, after)}))
        return after

    def mentions(self, number: int, words: list[Tests]) -> list[tuple[int, int]]:
        """Where the <mention> lies in words that the pattern matches as a whole."""
        first_places, first_in_mention, first_before, (before, inside, after) = self.contexts[number]
        if before is not None and after is not None:
            return [(before, len(words) - after)]
        if before is not None and inside is not None:
            return [(before, before + inside)]
        if inside is not None and after is not None:
            return [(len(words) - after - inside, len(words) - after)]
        paths = {(first_places, 0, 0)}
        for passed in words:
            paths = {
                (self.places_after[place], start + (serial >= first_before), end + (serial >= first_in_mention))
                for places, start, end in paths
                for place in places
                if passed >> place // STRIDE & 1
                for serial in [place % STRIDE]
            }
        return sorted({(start, end) for places, start, end in paths if number in places})


def _tests_in(patterns: list[Pattern]) -> list[tuple[str, ...]]:
    pending = [element for pattern in patterns for element in pattern.elements]
    seen: dict[Element, None] = {}
    while pending:
        if (element := pending.pop()) not in seen:
            seen[element] = None
            pending += [each for option in element.options for each in option] if isinstance(element, Choice) else []
    return list(dict.fromkeys(element.keys for element in seen if isinstance(element, Word)))


def _fixed_length(elements: Sequence) -> int | None:
    lengths = list(map(_length_of, elements))
    return None if None in lengths else sum(filter(None, lengths))


def _length_of(element: Element) -> int | None:
    lengths = {_fixed_length(option) for option in element.options} if isinstance(element, Choice) else {1}
    return lengths.pop() if len(lengths) == 1 else None
