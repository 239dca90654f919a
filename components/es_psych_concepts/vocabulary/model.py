"""The parts of a vocabulary, as plain data. Change one with `dataclasses.replace`."""

import hashlib
import json
import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import FLAGS, Mention, is_affirmed

FORMAT_VERSION = 1
# medspaCy's names for the categories that set a flag, and the categories that overrule one.
SETS_FLAG = dict(
    zip(("NEGATED_EXISTENCE", "POSSIBLE_EXISTENCE", "HISTORICAL", "HYPOTHETICAL", "FAMILY"), FLAGS, strict=True)
)
CLEARS_FLAG = {"DEFINITE_EXISTENCE": "negated", "CURRENT": "historical", "PATIENT": "family"}
# The categories, as a cue file and a spreadsheet call them.
MEANINGS = {flag: category for category, flag in SETS_FLAG.items()} | {
    **{f"not {flag}": category for category, flag in CLEARS_FLAG.items()},
    **{"terminate": "TERMINATE", "pseudo": "PSEUDO"},
}
DIRECTIONS = ("FORWARD", "BACKWARD", "BIDIRECTIONAL", "TERMINATE", "PSEUDO")


def short_hash(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:6]


@dataclass(frozen=True)
class Concept:
    id: str
    domain: str = ""
    parent: str = ""
    name: str = ""
    definition: str = ""
    unit: str = ""


@dataclass(frozen=True)
class Phrase:
    """A way of saying a concept, in the phrase notation; or, if it `excludes`, a look-alike that is no mention."""

    concept: str
    text: str
    excludes: bool = False

    @cached_property
    def id(self) -> str:
        return f"{self.concept}.{short_hash(self.text, self.excludes)}"


@dataclass(frozen=True)
class Cue:
    """A ConText rule, with the fields of medspaCy's schema. `literal` is in the phrase notation."""

    literal: str
    category: str
    direction: str = "BIDIRECTIONAL"
    pattern: list[dict[str, Any]] | None = None
    max_scope: int | None = None
    max_targets: int | None = None
    allowed_types: list[str] | None = None
    excluded_types: list[str] | None = None
    metadata: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.direction not in DIRECTIONS:
            raise UserError(f"The direction '{self.direction}' is none of {', '.join(DIRECTIONS)}.")
        if self.direction not in ("TERMINATE", "PSEUDO") and self.category not in SETS_FLAG | CLEARS_FLAG:
            raise UserError(f"The category '{self.category}' is none of {', '.join(SETS_FLAG | CLEARS_FLAG)}.")

    @property
    def is_answer(self) -> bool:
        """Whether it is what a form's field may be answered with, which the layout looks for."""
        return "answer" in self.metadata

    @cached_property
    def id(self) -> str:
        kind = SETS_FLAG.get(self.category, self.category.lower())
        return f"{kind}.{short_hash(self.literal, self.direction, self.pattern)}"


@dataclass(frozen=True)
class Section:
    """A kind of section: its titles in the phrase notation, and the flag that it gives to its mentions."""

    id: str
    titles: str
    flag: str = ""


@dataclass(frozen=True)
class Grammar:
    """What the components need to know of a language; see docs/guide/rules.md for each field."""

    inflections: dict[str, list[str]] = field(default_factory=dict)
    short_words: dict[str, list[str]] = field(default_factory=dict)
    conjugations: dict[str, list[str]] = field(default_factory=dict)
    clitics: dict[str, list[str]] = field(default_factory=dict)
    verb_stems: dict[str, list[str]] = field(default_factory=dict)
    verb_forms: dict[str, list[str]] = field(default_factory=dict)
    sounds: dict[str, str] = field(default_factory=dict)
    shorthand: dict[str, list[str]] = field(default_factory=dict)
    gap_stops: list[str] = field(default_factory=list)
    clause_edges: list[str] = field(default_factory=list)
    list_closers: list[str] = field(default_factory=list)
    abbreviations: list[str] = field(default_factory=list)
    line_joiners: list[str] = field(default_factory=list)
    line_openers: list[str] = field(default_factory=list)
    list_joiners: list[str] = field(default_factory=list)
    denials: list[str] = field(default_factory=list)
    subheadings: list[str] = field(default_factory=list)
    announcers: list[str] = field(default_factory=list)
    open_questions: list[str] = field(default_factory=list)
    scales_from_one: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    name: str
    language: str
    grammar: Grammar
    concepts: dict[str, Concept]
    phrases: tuple[Phrase, ...] = ()
    lists: dict[str, str] = field(default_factory=dict)
    cues: tuple[Cue, ...] = ()
    sections: tuple[Section, ...] = ()
    # The text of the folder's other files, by relative path: regular expressions, prompts, thresholds and so on.
    files: dict[str, str] = field(default_factory=dict)

    @cached_property
    def lineages(self) -> dict[str, tuple[str, ...]]:
        """Each concept followed by its ancestors."""
        lineages = {}
        for concept in self.concepts.values():
            line = [concept.id]
            while parent := self.concepts[line[-1]].parent:
                if parent not in self.concepts or parent in line:
                    raise UserError(f"The parent '{parent}' of '{line[-1]}' is unknown, or is its own descendant.")
                line.append(parent)
            lineages[concept.id] = tuple(line)
        return lineages

    def lineage(self, label: str) -> tuple[str, ...]:
        return self.lineages.get(label) or (label,)

    def concepts_in(self, mentions: Iterable[Mention], labels: Iterable[str] = (), task: str = "affirmed") -> set[str]:
        """The concepts that a note affirms, or mentions, with their ancestors. `labels` are those of the whole note."""
        found = {each.label for each in mentions if task == "mentioned" or is_affirmed(each.flags)}
        return {concept for label in found.union(labels) for concept in self.lineage(label)}

    @cached_property
    def hash(self) -> str:
        return hashlib.sha256(json.dumps(self.to_dict(), sort_keys=True).encode()).hexdigest()

    @property
    def reference(self) -> str:
        """A name for just this content, as in psychiatry@3fa9c2d1e07b."""
        return re.sub(r"\W", "_", self.name) + f"@{self.hash[:12]}"

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT_VERSION, **asdict(self)}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Vocabulary":
        if data["format"] > FORMAT_VERSION:
            raise UserError("This vocabulary was saved by a later release. Upgrade es_psych_concepts.")
        return cls(
            name=data["name"],
            language=data["language"],
            grammar=Grammar(**data["grammar"]),
            concepts={key: Concept(**concept) for key, concept in data["concepts"].items()},
            phrases=tuple(Phrase(**phrase) for phrase in data["phrases"]),
            lists=data["lists"],
            cues=tuple(Cue(**cue) for cue in data["cues"]),
            sections=tuple(Section(**section) for section in data["sections"]),
            files=data["files"],
        )
