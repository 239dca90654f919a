"""Keep the meaning of a spreadsheet that was written for the rules of an earlier release.

A row may switch off or replace a rule that has since been reworded, split or merged with others. Nobody can tell which
of today's rules its author would object to. So that concept's phrases, or the cues with that meaning, go back to how
that release had them, and the row then does what it did there.
"""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.vocabulary.folder import load_vocabulary
from es_psych_concepts.vocabulary.model import MEANINGS, Cue, Phrase, Vocabulary
from es_psych_concepts.vocabulary.released import completed, lists_used, released_lists, released_vocabularies

from ..readers.table import TableRow
from . import sheets
from .sheets import CUES, LISTS, PHRASES

Rule = Phrase | Cue
Rows = Mapping[str, Sequence[TableRow]]
_CUE_GROUPS = {category: f"the {meaning} cues" for meaning, category in MEANINGS.items()}
logger = logging.getLogger(__name__)


def base_for(rows: Rows, base: Vocabulary, where: str) -> Vocabulary:
    """The vocabulary to which a table of changes is made."""
    for release, old in released_vocabularies(base.name).items():
        built_in = load_vocabulary(base.name)
        groups: set[str] = set()
        for row, named in _outdated(rows, old, built_in, base):
            groups |= named
            logger.warning(
                f"{where}, {row.place}: what this row changes has been rewritten since release {release}. So that "
                f"it still does the same, these stay as they were then: {', '.join(sorted(named))}. To get today's "
                "rules, write the row again from a new export."
            )
        phrases = _reverted(base.phrases, old.phrases, built_in.phrases, groups)
        base = replace(base, phrases=phrases, cues=_reverted(base.cues, old.cues, built_in.cues, groups))
    return base


def needed_lists(rows: Rows, base: Vocabulary, lists: dict[str, str]) -> dict[str, str]:
    """The spreadsheet's lists, with those that it cannot know of, and those that are gone but that it still uses."""
    older = released_lists(base.language, base.name)
    if released_vocabularies(base.name):
        lists = lists | {name: words for name, words in base.lists.items() if name not in older and name not in lists}
    cells = (cell for sheet in rows.values() for row in sheet for cell in row.values())
    gone = {name: words for name, words in older.items() if name not in base.lists}
    return completed(lists, [*cells, *map(_wording, _rules(base).values())], gone)


def _outdated(rows: Rows, old: Vocabulary, *current: Vocabulary) -> Iterator[tuple[TableRow, set[str]]]:
    """Each row that changes a rule or a list which only `old` has, with the groups of rules that this touches."""
    kept = {name for vocabulary in current for name in (*_rules(vocabulary), *vocabulary.lists)}
    gone = {name: rule for name, rule in _rules(old).items() if name not in kept}
    ids = sheets.concept_ids(current[-1].concepts)
    readers: dict[str, Any] = {PHRASES.title: lambda row: sheets.read_phrase(row, ids), CUES.title: sheets.read_cue}
    for title, read in readers.items():
        for row in rows.get(title, ()):
            with suppress(UserError):  # the reader reports it
                rule = read(row)
                named = [gone[name] for name in (row["rule"], rule.id) if name in gone]
                if changed := {_group(each) for each in named if each != rule or not sheets.is_enabled(row)}:
                    yield row, changed
    for row in rows.get(LISTS.title, ()):
        if (name := row["list"].removeprefix("@")) not in kept and old.lists.get(name, row["words"]) != row["words"]:
            users = {_group(rule) for rule in _rules(old).values() if name in lists_used([_wording(rule)], old.lists)}
            if users:
                yield row, users


def _reverted(rules: Sequence[Any], old: Sequence[Any], built_in: Sequence[Any], groups: set[str]) -> tuple[Any, ...]:
    """In these groups, what was built in since goes, and what was dropped returns. A site's own rules stay."""
    was, now = ({rule.id for rule in each} for each in (old, built_in))
    added, present = now - was, now | {rule.id for rule in rules}
    kept = (rule for rule in rules if not (rule.id in added and _group(rule) in groups))
    return (*kept, *(rule for rule in old if rule.id not in present and _group(rule) in groups))


def _rules(vocabulary: Vocabulary) -> dict[str, Rule]:
    rules: list[Rule] = [*vocabulary.phrases, *vocabulary.cues]
    return {rule.id: rule for rule in rules}


def _group(rule: Rule) -> str:
    if isinstance(rule, Phrase):
        return f"the phrases of {rule.concept}"
    return _CUE_GROUPS.get(rule.category) or _CUE_GROUPS[rule.direction]


def _wording(rule: Rule) -> str:
    return rule.text if isinstance(rule, Phrase) else rule.literal
