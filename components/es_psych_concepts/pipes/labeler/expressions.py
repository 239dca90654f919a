"""Search a note with a vocabulary's regular expressions."""

import re
import time
from collections.abc import Iterator
from typing import NamedTuple

import regex

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.folding import without_accents

from .pattern_files import Pattern, pattern_error

# Each pattern has this much CPU time for a note, far more than a sound one needs.
SECONDS, SECONDS_PER_CHARACTER = 1.0, 2e-5
CONTEXT_LENGTH = 1000
MAX_REPEATS = 10_000
# Anywhere but between two letters or two digits, which is where the tokenizer splits.
_EDGE = r"(?!(?<=\p{L})\p{L}|(?<=\d)\d)"
_STRUCTURE = re.compile(r"\\.|\{(\d{1,9})\d*(?:,\d*)?\}|.", re.DOTALL)

Extent = tuple[int, int]


class Hit(NamedTuple):
    start: int
    end: int
    pattern: Pattern
    # Where the pattern's group called "value" matched.
    values: list[Extent]


class Expressions:
    def __init__(self, patterns: list[Pattern]) -> None:
        self._compiled: dict[str, regex.Pattern[str]] = {}
        # Patterns that differ only in their context share one pass over the note.
        self._by_mention: dict[regex.Pattern[str], list[tuple[Pattern, regex.Pattern[str], regex.Pattern[str]]]] = {}
        for pattern in patterns:
            mention = self._compile(pattern, pattern.mention, f"{_EDGE}(?:%s){_EDGE}")
            before = self._compile(pattern, pattern.before, f"(?<={_EDGE}(?:%s))")
            after = self._compile(pattern, pattern.after, f"(?:%s){_EDGE}")
            self._by_mention.setdefault(mention, []).append((pattern, before, after))

    def _compile(self, pattern: Pattern, source: str, frame: str) -> "regex.Pattern[str]":
        framed = frame % without_accents(source)
        if framed not in self._compiled:
            try:
                _check_size(source)
                self._compiled[framed] = regex.compile(framed, regex.IGNORECASE | regex.MULTILINE, cache_pattern=False)
            except (regex.error, UserError, RecursionError) as error:
                reason = "it nests too deep" if isinstance(error, RecursionError) else getattr(error, "msg", error)
                raise pattern_error(pattern.place, pattern.line, f"is broken: {reason}") from None
        return self._compiled[framed]

    def find(self, text: str) -> Iterator[Hit]:
        """Every match, exclusions too. A concept's matches on the same words come in the order of their lines."""
        allowed = SECONDS + SECONDS_PER_CHARACTER * len(text)
        for mention, uses in self._by_mention.items():
            pattern = uses[0][0]
            try:
                matches = [match for match in mention.finditer(text, timeout=allowed) if match[0].strip()]
                for use in uses if matches else ():
                    pattern = use[0]
                    yield from _in_context(text, matches, *use, deadline=time.process_time() + allowed)
            except (TimeoutError, MemoryError):
                advice = "Look for a repeat inside a repeat, as in (a+)+, or put a limit on it, as in .{0,40}"
                raise pattern_error(pattern.place, pattern.line, f"took over {allowed:.0f} s. {advice}") from None


def _in_context(
    text: str,
    matches: list["regex.Match[str]"],
    pattern: Pattern,
    before: "regex.Pattern[str]",
    after: "regex.Pattern[str]",
    deadline: float,
) -> Iterator[Hit]:
    for match in matches:
        start, end = match.span()
        shift = max(0, start - CONTEXT_LENGTH)
        window, seconds = text[shift : end + CONTEXT_LENGTH], max(0.001, deadline - time.process_time())
        if not (behind := after.match(window, end - shift, timeout=seconds)):
            continue
        if ahead := before.match(window, start - shift, timeout=seconds):
            yield Hit(start, end, pattern, _values(ahead, shift) + _values(match, 0) + _values(behind, shift))


def _values(match: "regex.Match[str]", shift: int) -> list[Extent]:
    spans = match.spans("value") if "value" in match.re.groupindex else []
    return [(start + shift, end + shift) for start, end in spans]


def _check_size(source: str) -> None:
    """The regex package writes out the least number of each repeat, so (a{9999}){9999} would fill the memory."""
    sizes, last = [0], 0
    for piece in _STRUCTURE.finditer(source):
        if piece[0] == "(":
            sizes.append(0)
        elif piece[1]:
            sizes[-1] += last * max(0, int(piece[1]) - 1)
        else:
            last = sizes.pop() if piece[0] == ")" and len(sizes) > 1 else 1
            sizes[-1] += last
        if sizes[-1] > len(source) + MAX_REPEATS:
            raise UserError(f"its counted repeats come to more than {MAX_REPEATS} characters")
