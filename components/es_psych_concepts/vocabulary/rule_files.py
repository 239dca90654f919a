"""The one reader of rule files: phrases, cues, clues and regular expressions all stand under [header] lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from es_psych_concepts.core.errors import UserError

_LIST = re.compile(r"@(\w+)\s*=\s*(.*)")
_EXAMPLE = re.compile(r"\s*> ")


class Syntax(NamedTuple):
    # Its groups are the header's name and its settings.
    header: re.Pattern[str]
    # Whether a line is taken as it stands, since blanks, // and > mean something in a regular expression.
    is_literal: bool


PHRASES = Syntax(re.compile(r"\[(\w+)((?: [\w=,-]+)*)\]"), is_literal=False)
EXPRESSIONS = Syntax(re.compile(r"\[([a-z0-9_]{2,})\]((?: +\w+=\w+)*)"), is_literal=True)


class Example(NamedTuple):
    place: str
    marked_up: str


@dataclass
class Line:
    place: str
    text: str
    examples: list[Example] = field(default_factory=list)


class Header(NamedTuple):
    place: str
    name: str
    # A setting that is a word alone has an empty value.
    settings: dict[str, str]


class Group(NamedTuple):
    """Rules, and the headers that stand straight above them."""

    headers: list[Header]
    rules: list[Line]


def read_groups(name: str, text: str, lists: dict[str, str], syntax: Syntax = PHRASES) -> list[Group]:
    """The file's rules. Its word lists are added to `lists`."""
    groups: list[Group] = []
    follows_header = False
    for line in read_lines(name, text, syntax):
        header, named = syntax.header.fullmatch(line.text), _LIST.fullmatch(line.text)
        if (header or named) and line.examples:
            raise UserError(f"{line.examples[0].place}: an example must stand under the rule that it shows.")
        if header:
            if not follows_header:
                groups.append(Group([], []))
            settings = {key: value for key, _, value in (word.partition("=") for word in header[2].split())}
            groups[-1].headers.append(Header(line.place, header[1], settings))
        elif named:
            if lists.setdefault(named[1], named[2]) != named[2]:
                raise UserError(f"{line.place}: the list @{named[1]} is defined twice.")
        elif groups:
            groups[-1].rules.append(line)
        else:
            raise UserError(f"{line.place}: a rule must stand under a [header] line, such as its concept's id.")
        follows_header = bool(header)
    return groups


def rules_in(groups: list[Group]) -> Iterator[tuple[Header, Line]]:
    """Each rule with the nearest header above it."""
    return ((group.headers[-1], line) for group in groups for line in group.rules)


def read_lines(name: str, text: str, syntax: Syntax = PHRASES) -> list[Line]:
    """Without comments. A line that opens with | continues the one above, and one that opens with > is its example."""
    lines: list[Line] = []
    for number, raw in enumerate(text.splitlines(), 1):
        place = f"{name}, line {number}"
        if lines and not syntax.is_literal and (example := _EXAMPLE.match(raw)):
            lines[-1].examples.append(Example(place, raw[example.end() :].strip()))
            continue
        line = raw.strip() if syntax.is_literal else " ".join(raw.split("//")[0].split())
        if line.startswith("|") and lines:
            lines[-1].text += line if syntax.is_literal else f" {line}"
        elif line and not line.startswith("//"):
            lines.append(Line(place, line))
    return lines
