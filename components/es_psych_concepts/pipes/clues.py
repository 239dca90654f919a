"""Phrases under headers such as [female 2], which give their kind and a number. One after ! cancels those inside it."""

from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf
from typing import NamedTuple

from spacy.tokens import Doc

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.matching.automaton import Automaton, Match, Search
from es_psych_concepts.matching.notation import Notation, Pattern
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.vocabulary import Vocabulary, load_vocabulary
from es_psych_concepts.vocabulary.findings import TABLE
from es_psych_concepts.vocabulary.rule_files import Line, read_groups, rules_in


class Clue(NamedTuple):
    start: int
    end: int
    kind: str
    weight: int
    sentence: tuple[int, int]


class ClueRule(NamedTuple):
    path: str
    kind: str
    weight: int
    excludes: bool
    pattern: Pattern
    line: Line


def data_file(vocabulary: Vocabulary, path: str) -> str:
    """What a vocabulary lacks of the scales' and events' files comes from the default one."""
    files = vocabulary.files if path in vocabulary.files else load_vocabulary("psychiatry").files
    if path not in files:
        raise UserError(f"The vocabulary '{vocabulary.name}' has no {path}. Start from a copy of assets/diagnosis.")
    return files[path]


class Clues:
    """Reads several files in one pass. Each is given with the kinds that it may have, and has lists of its own.

    `added` has the kind, weight and wording of a site's own phrases, which join those of the first file.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        files: Mapping[str, Collection[str]],
        correct_spelling: bool,
        added: Iterable[tuple[str, int, str]] = (),
    ) -> None:
        self._paths, notation = list(files), Notation(vocabulary)
        self.rules = [rule for path, kinds in files.items() for rule in _read(vocabulary, path, kinds)]
        self.rules += [_rule(self._paths[0], kind, weight, Line(TABLE, text), notation) for kind, weight, text in added]
        patterns = [(rule.pattern, rule) for rule in self.rules]
        self.automaton = Automaton(notation, patterns, correct_spelling)

    def find_each(self, searches: Sequence[Search]) -> list[list[list[Clue]]]:
        """For each note and each file, the clues that lie inside no exclusion, in the order of the text."""
        found = iter(self.automaton.find_each(wanted) if (wanted := [s for s in searches if s.sentences]) else ())
        results = []
        for search in searches:
            by_file: dict[str, list[Match[ClueRule]]] = {path: [] for path in self._paths}
            for match in next(found) if search.sentences else ():
                by_file[match.value.path].append(match)
            results.append([_standing(matches, search.sentences) if matches else [] for matches in by_file.values()])
        return results


def whole_note(doc: Doc) -> Search:
    words = words_of(doc)
    return Search(words.texts, words.sentences(doc))


def longest(clues: Iterable[Clue]) -> list[Clue]:
    """Without overlaps: the first stands, and of those that begin together the longest."""
    kept: list[Clue] = []
    for clue in sorted(clues, key=lambda clue: (clue.start, -clue.end)):
        if not kept or clue.start >= kept[-1].end:
            kept.append(clue)
    return kept


def _read(vocabulary: Vocabulary, path: str, kinds: Collection[str]) -> Iterable[ClueRule]:
    lists: dict[str, str] = {}
    groups = read_groups(path, data_file(vocabulary, path), lists)
    notation = Notation(replace(vocabulary, lists=vocabulary.lists | lists))
    for header, line in rules_in(groups):
        weight = " ".join(header.settings) or "0"
        if header.name not in kinds or not weight.removeprefix("-").isdecimal():
            raise UserError(f"{line.place}: a phrase must stand under one of [{'], ['.join(kinds)}].")
        yield _rule(path, header.name, int(weight), line, notation)


def _rule(path: str, kind: str, weight: int, line: Line, notation: Notation) -> ClueRule:
    return ClueRule(path, kind, weight, line.text.startswith("!"), notation.parse(line.text.removeprefix("!")), line)


def _standing(matches: list[Match[ClueRule]], sentences: Sequence[tuple[int, int]]) -> list[Clue]:
    excluded_to: dict[int, int] = {}
    for match in matches:
        for position in range(match.start, match.end) if match.value.excludes else ():
            excluded_to[position] = max(match.end, excluded_to.get(position, 0))
    clues = {
        Clue(start, end, rule.kind, rule.weight, sentences[bisect_right(sentences, (start, inf)) - 1])
        for start, end, rule, _, _ in matches
        if excluded_to.get(start, 0) < end
    }
    return sorted(clues)
