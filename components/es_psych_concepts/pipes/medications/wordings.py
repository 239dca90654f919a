"""The phrases that tell of actions, doses and reasons, from the rule files in a vocabulary's medications/ folder."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.matching.automaton import Automaton, Match, Search
from es_psych_concepts.matching.notation import Notation
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.vocabulary.medications import FOLDER, source_of
from es_psych_concepts.vocabulary.rule_files import Header, Line, read_groups, rules_in

# The phrases see this in place of each word of a drug's name, and call it @drug.
DRUG = "nombredelfarmaco"
# The headers that each file may have. The file's own comments say what they mean.
KINDS = {
    "actions": "started prescribed taking still changed given treated measured used stopped past other considered "
    "accepted earlier months since dated recent now lasted pseudo",
    "scope": "barrier relative opening discharge follow_up other_drug later_dose",
    "doses": "count unit tablet drops millilitres times daily moment as_needed condition depot once injected "
    "oral change range level and end filler",
    "reasons": "adverse_effect no_response own_choice pseudo",
}
_DEFAULT_MAX_WORDS = 3


@dataclass(frozen=True, eq=False)
class Wording:
    file: str
    kind: str
    line: Line
    backward: bool
    max_words: int
    value: float


Hit = Match[Wording]


class Hits(NamedTuple):
    """A note's matches for each file, in the order of the text."""

    actions: list[Hit]
    scope: list[Hit]
    doses: list[Hit]
    reasons: list[Hit]


class Wordings:
    def __init__(self, vocabulary: Vocabulary) -> None:
        lists = {"drug": f'"{DRUG}"'}
        self.all = [wording for file in KINDS for wording in _read(vocabulary, file, lists)]
        notation = Notation(replace(source_of(vocabulary, f"{FOLDER}/actions.txt"), lists=lists))
        self._automaton = Automaton(notation, [(notation.parse(each.line.text), each) for each in self.all])

    def find(self, searches: list[Search]) -> Iterator[Hits]:
        for hits in self._automaton.find_each(searches) if searches else ():
            by_file: dict[str, list[Hit]] = {file: [] for file in KINDS}
            for hit in hits:
                by_file[hit.value.file].append(hit)
            yield Hits(**by_file)


def longest(hits: list[Hit]) -> list[Hit]:
    """Without the hits that lie inside a longer one that faces the same way, and without the pseudo-cues."""
    kept: list[Hit] = []
    ends = [0, 0]
    for hit in sorted(hits, key=lambda hit: (hit.start, -hit.end, hit.outer_start - hit.outer_end)):
        if hit.value.kind == "pseudo":
            ends = [max(end, hit.end) for end in ends]
        elif hit.end > ends[hit.value.backward]:
            ends[hit.value.backward] = hit.end
            kept.append(hit)
    return kept


def _read(vocabulary: Vocabulary, file: str, lists: dict[str, str]) -> Iterator[Wording]:
    path = f"{FOLDER}/{file}.txt"
    for header, line in rules_in(read_groups(path, source_of(vocabulary, path).files[path], lists)):
        if header.name not in KINDS[file].split():
            raise UserError(f"{header.place}: the header must be one of {KINDS[file].replace(' ', ', ')}.")
        if unknown := set(header.settings) - {"backward", "max_words", "value"}:
            raise UserError(f"{header.place}: '{min(unknown)}' is none of backward, max_words and value.")
        max_words, value = int(_number(header, "max_words", _DEFAULT_MAX_WORDS)), _number(header, "value", 0)
        yield Wording(file, header.name, line, "backward" in header.settings, max_words, value)


def _number(header: Header, setting: str, default: int) -> float:
    digits = header.settings.get(setting, str(default))
    if not digits.replace(",", "", 1).isdecimal():
        raise UserError(f"{header.place}: {setting} must be a number, such as 2 or 0,5.")
    return float(digits.replace(",", "."))
