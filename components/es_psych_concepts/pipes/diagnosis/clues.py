"""Weighted phrases, from a file in a vocabulary's clues/ folder. docs/studies/diagnosis.md describes the format."""

from bisect import bisect_right
from collections.abc import Collection
from math import inf
from typing import NamedTuple

from spacy.tokens import Doc

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.matching.automaton import Automaton
from es_psych_concepts.matching.notation import Notation, Pattern
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.vocabulary.rule_files import read_groups, rules_in


class Clue(NamedTuple):
    start: int
    end: int
    kind: str
    weight: int
    sentence: tuple[int, int]


def data_file(vocabulary: Vocabulary, name: str) -> str:
    if name not in vocabulary.files:
        raise UserError(f"The vocabulary '{vocabulary.name}' has no {name}. Start from a copy of assets/diagnosis.")
    return vocabulary.files[name]


class Clues:
    def __init__(self, vocabulary: Vocabulary, name: str, kinds: Collection[str]) -> None:
        notation, path = Notation(vocabulary), f"clues/{name}.txt"
        # An exclusion has no kind or weight.
        rules: list[tuple[Pattern, tuple[str, int] | None]] = []
        for header, line in rules_in(read_groups(path, data_file(vocabulary, path), {})):
            weight = " ".join(header.settings) or "0"
            if header.name not in kinds or not weight.removeprefix("-").isdecimal():
                raise UserError(f"{line.place}: a phrase must stand under one of [{'], ['.join(kinds)}].")
            meaning = None if line.text.startswith("!") else (header.name, int(weight))
            rules.append((notation.parse(line.text.removeprefix("!")), meaning))
        self._automaton = Automaton(notation, rules, correct_spelling=True)

    def find(self, doc: Doc) -> list[Clue]:
        """The clues that lie inside no exclusion, in the order of the text."""
        words = words_of(doc)
        sentences = words.sentences(doc)
        matches = self._automaton.find_in(words.texts, sentences)
        excluded_to: dict[int, int] = {}
        for match in matches:
            for position in range(match.start, match.end) if match.value is None else ():
                excluded_to[position] = max(match.end, excluded_to.get(position, 0))
        clues = {
            Clue(match.start, match.end, *match.value, sentences[bisect_right(sentences, (match.start, inf)) - 1])
            for match in matches
            if match.value and excluded_to.get(match.start, 0) < match.end
        }
        return sorted(clues)
