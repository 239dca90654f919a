"""Read a vocabulary's regex.txt and regex/*.txt; docs/guide/labeler.md explains their lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.vocabulary.model import short_hash
from es_psych_concepts.vocabulary.rule_files import EXPRESSIONS, Group, read_groups

MAX_PATTERN_LENGTH = 20_000
MAX_NESTING = 20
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


def expression_files(vocabulary: Vocabulary) -> dict[str, str]:
    return {name: text for name, text in vocabulary.files.items() if re.fullmatch(r"regex(/.+)?\.txt", name)}


def read_patterns(vocabulary: Vocabulary) -> list[Pattern]:
    lists: dict[str, str] = {}
    files = expression_files(vocabulary).items()
    groups = [group for name, text in files for group in read_groups(name, text, lists, EXPRESSIONS)]
    return [pattern for group in groups for pattern in _patterns(group, lists, vocabulary)]


def _patterns(group: Group, lists: dict[str, str], vocabulary: Vocabulary) -> Iterator[Pattern]:
    """A group's lines hold for each of its headers, whose settings give lists other names."""
    concepts: dict[str, dict[str, str]] = {}
    for place, concept, aliases in group.headers:
        if concept not in vocabulary.concepts:
            raise UserError(f"{place}: '{concept}' is not in concepts.tsv.")
        concepts[concept] = lists | {name: f"@{target}" for name, target in aliases.items()}
    for line in group.rules:
        for concept, known in concepts.items():
            try:
                parts = [_expand(part, known, 0) for part in _parts(line.text)]
            except UserError as error:
                raise pattern_error(line.place, line.text, str(error)) from None
            yield Pattern(concept, line.text, line.place, *parts)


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
