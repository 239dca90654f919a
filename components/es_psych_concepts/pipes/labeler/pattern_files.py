"""Read a vocabulary's regex.txt and regex/*.txt; docs/labeler.md explains their lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.vocabulary.model import short_hash

MAX_PATTERN_LENGTH = 20_000
MAX_NESTING = 20
_HEADER = re.compile(r"\[([a-z0-9_]{2,})\]((?: +\w+=\w+)*)")
_DEFINITION = re.compile(r"@(\w+) *= *(.+)")
_REFERENCE = re.compile(r"\\.|@(\w+)")


@dataclass(frozen=True)
class Pattern:
    """A line of a file for one concept, with its lists written out."""

    concept: str
    line: str
    place: str
    before: str
    mention: str
    after: str

    @property
    def excludes(self) -> bool:
        return self.line.startswith("!")

    @property
    def id(self) -> str:
        return f"{self.concept}.{short_hash(self.line)}"


def pattern_error(place: str, line: str, problem: str) -> UserError:
    return UserError(f"{place}: the pattern '{line[:100]}' {problem}.")


def read_patterns(vocabulary: Vocabulary) -> list[Pattern]:
    files = [_lines(name, text) for name, text in vocabulary.files.items() if re.fullmatch(r"regex(/.+)?\.txt", name)]
    lists: dict[str, str] = {}
    for place, line in (each for lines in files for each in lines):
        if (named := _DEFINITION.fullmatch(line)) and lists.setdefault(named[1], named[2]) != named[2]:
            raise UserError(f"{place}: the list @{named[1]} is defined twice.")
    return [pattern for lines in files for pattern in _patterns(lines, lists, vocabulary)]


def _lines(name: str, text: str) -> list[tuple[str, str]]:
    """Each line with its place. One that opens with | continues the one above."""
    lines: list[tuple[str, str]] = []
    for number, line in enumerate(map(str.strip, text.splitlines()), 1):
        if line.startswith("|") and lines:
            lines[-1] = lines[-1][0], lines[-1][1] + line
        elif line and not line.startswith("//"):
            lines.append((f"{name}, line {number}", line))
    return lines


def _patterns(lines: list[tuple[str, str]], lists: dict[str, str], vocabulary: Vocabulary) -> Iterator[Pattern]:
    concepts: dict[str, dict[str, str]] = {}
    follows_header = False
    for place, line in lines:
        if header := _HEADER.fullmatch(line):
            if header[1] not in vocabulary.concepts:
                raise UserError(f"{place}: '{header[1]}' is not in concepts.tsv.")
            aliases = {name: f"@{target}" for name, target in (pair.split("=") for pair in header[2].split())}
            concepts = (concepts if follows_header else {}) | {header[1]: lists | aliases}
        elif not _DEFINITION.fullmatch(line):
            if not concepts:
                raise pattern_error(place, line, "must stand under a [concept] line")
            for concept, known in concepts.items():
                try:
                    yield Pattern(concept, line, place, *(_expand(part, known, 0) for part in _parts(line)))
                except UserError as error:
                    raise pattern_error(place, line, str(error)) from None
        follows_header = bool(header)


def _parts(line: str) -> list[str]:
    parts = re.split(r"<<|>>(?!>)", line.removeprefix("!").strip())
    if len(parts) not in (1, 3):
        raise UserError("may have one <<mention>>")
    return parts if len(parts) == 3 else ["", parts[0], ""]


def _expand(source: str, lists: dict[str, str], depth: int) -> str:
    if depth > MAX_NESTING:
        raise UserError(f"nests lists more than {MAX_NESTING} deep, or uses a list that holds itself")
    expanded, read = "", 0
    for reference in _REFERENCE.finditer(source):
        if (name := reference[1]) and len(expanded) <= MAX_PATTERN_LENGTH:
            if name not in lists:
                raise UserError(f"uses @{name}, which is no list (write a real @ as \\@)")
            expanded += f"{source[read : reference.start()]}(?:{_expand(lists[name], lists, depth + 1)})"
            read = reference.end()
    if len(expanded := expanded + source[read:]) > MAX_PATTERN_LENGTH:
        raise UserError(f"is longer than {MAX_PATTERN_LENGTH} characters with its lists written out")
    return expanded
