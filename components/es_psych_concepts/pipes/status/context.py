"""The ConText algorithm over a whole note: its sentences, sections and lists."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from copy import copy
from itertools import count
from operator import attrgetter

from spacy.tokens import Doc, Span

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.mention import Evidence
from es_psych_concepts.matching.automaton import Automaton, Match
from es_psych_concepts.matching.notation import Notation, Pattern
from es_psych_concepts.matching.rejoined import find_rejoined
from es_psych_concepts.matching.stock_import import compile_entry
from es_psych_concepts.matching.words import BULLETS, Words
from es_psych_concepts.vocabulary import Cue, Vocabulary

from .forms import apply_answers
from .note import MAX_SENTENCES_BACK, Note, is_list_item
from .scope import ListWords, Reason, Rule, Sentence, Target

_SETS, _MAY_SET, _FOLLOWS = (attrgetter(f"value.{name}") for name in ("sets", "may_set", "follows"))


class ConText:
    def __init__(self, vocabulary: Vocabulary) -> None:
        notation, grammar = Notation(vocabulary), vocabulary.grammar
        cues = [cue for cue in vocabulary.cues if not cue.is_answer]
        self._answers = {cue.id: Rule(cue, vocabulary) for cue in vocabulary.cues if cue.is_answer}
        self._cues = Automaton(notation, [(_pattern(cue, notation), Rule(cue, vocabulary)) for cue in cues])
        self._vocabulary = vocabulary
        self._section_flags = {section.id: section.flag for section in vocabulary.sections if section.flag}
        self._list_words = ListWords(
            frozenset(map(fold, grammar.list_closers)), frozenset(map(fold, grammar.list_joiners))
        )
        self._ignored = ""

    def without(self, cue: Cue) -> "ConText":
        """The same engine less one cue, to see what that cue does."""
        other = copy(self)
        other._ignored = cue.id
        return other

    def __call__(self, notes: list[tuple[Doc, list[Span]]], are_mentions: bool = True) -> list[list[list[Evidence]]]:
        """For each note, the evidence for the flags of each of its spans.

        Spans other than the note's mentions are few, so cues are looked for only near them.
        """
        read = [Note(doc, spans, are_mentions, self._section_flags) for doc, spans in notes]
        searches = [note.search(note.needed if are_mentions else note.near_targets()) for note in read]
        found = find_rejoined(self._cues, [note.words for note in read], searches)
        for note, cues in zip(read, found, strict=True):
            if note.answered or self._ignored:
                cues = [cue for cue in cues if cue.start not in note.answered and cue.value.id != self._ignored]
            self._judge(note, cues)
            apply_answers(note.fields, note.in_order, note.words, self._vocabulary, self._answers)
        return [[_evidence(note.words, target) for target in note.targets] for note in read]

    def _judge(self, note: Note, found: list[Match[Rule]]) -> None:
        words, sentences, grouped = note.words, note.sentences, note.grouped
        opening = note.sections
        section = ""
        of_section: dict[str, Reason] = {}
        of_list: dict[str, Reason] = {}

        firsts = [cue.outer_start for cue in found]

        def found_in(start: int, end: int) -> list[Match[Rule]]:
            return found[bisect_left(firsts, start) : bisect_left(firsts, end)]

        def cues_of(number: int, section: str = "") -> list[Match[Rule]]:
            return _holding(found_in(*sentences[number]), words, note.starts[number], section)

        story = _Story(cues_of)
        for number, (start, end) in enumerate(sentences):
            if start in opening:
                section, of_section = opening[start]
                of_list = {}
            if number not in note.needed:
                continue
            if of_list and not is_list_item(words, sentences[number - 1][0], start, end):
                of_list = {}
            if start in opening or start in words.line_breaks:
                story.restart()
            opens_list = words.folded[end - 1] == ":"
            if not (number in grouped or of_section or of_list or opens_list):
                story.skip(number)
                continue
            cues = found_in(start, end)
            if not (of_section or of_list or any(map(_MAY_SET, cues))):
                story.skip(number, section)
                continue
            cues = story.sift(_holding(cues, words, start, section))
            if any(map(_FOLLOWS, cues)):
                people = _people_before(words, sentences, number, cues_of)
                is_subject = any(cue.value.subject for cue in people)
                cues = [c for c in cues if not c.value.follows or (is_subject if c.value.needs_subject else people)]
            if not (of_section or of_list or any(map(_SETS, cues))):
                continue
            sentence = Sentence(words, start, end, cues, note.marks, self._list_words)
            if of_section or of_list:
                of_section, of_list = sentence.still_holding(of_section), sentence.still_holding(of_list)
            sentence.judge(grouped.get(number, []), of_section | of_list)
            if opens_list:
                of_list = sentence.left_open()


def _people_before(
    words: Words, sentences: Sequence[tuple[int, int]], number: int, cues_of: Callable[[int], list[Match[Rule]]]
) -> list[Match[Rule]]:
    """The cues by which the paragraph has just made someone else its subject: "Su padre vive lejos. Era bebedor"."""
    for earlier in reversed(range(max(0, number - MAX_SENTENCES_BACK), number)):
        start, end = sentences[earlier]
        people = [cue for cue in cues_of(earlier) if cue.value.flag == "family"]
        if end in words.line_breaks or any(cue.value.clears for cue in people):
            break
        if not any(cue.value.follows for cue in people):
            return [c for c in people if c.value.subject or c.value.forward and c.outer_start == start < c.start]
    return []


class _Story:
    """Past tense alone is not history, but it is once the paragraph has set its story at a date in the past."""

    def __init__(self, find_cues: Callable[[int, str], list[Match[Rule]]]) -> None:
        self._find_cues = find_cues
        self.restart()

    def restart(self) -> None:
        self._is_past = False
        self._unread: list[tuple[int, str]] = []

    def skip(self, number: int, section: str = "") -> None:
        """Note a sentence that flags no mention, to be read only if a later one depends on it."""
        self._unread.append((number, section))

    def sift(self, cues: list[Match[Rule]]) -> list[Match[Rule]]:
        """The next sentence's cues, without those that continue a past story if there is none."""
        plain = [cue for cue in cues if not cue.value.continues_story]
        if self._set_time(plain) or len(plain) == len(cues):
            return plain
        while self._unread and not self._set_time(self._find_cues(*self._unread.pop())):
            pass
        return cues if self._is_past else plain

    def _set_time(self, cues: list[Match[Rule]]) -> bool:
        times = [cue for cue in cues if cue.value.sets_time]
        if times:
            self._is_past, self._unread = max(times, key=lambda cue: cue.start).value.dates, []
        return bool(times)


def _pattern(cue: Cue, notation: Notation) -> Pattern:
    pattern = compile_entry({"pattern": cue.pattern}) if cue.pattern else notation.parse(cue.literal)
    if pattern is None:
        raise UserError(f"The pattern of the cue '{cue.literal}' may test only the text of its tokens.")
    return pattern


def _holding(cues: list[Match[Rule]], words: Words, start: int, section: str) -> list[Match[Rule]]:
    """The cues that count in this sentence and section."""
    terminators: list[Match[Rule]] = []
    others: list[Match[Rule]] = []
    is_told = False
    for cue in cues:
        rule = cue.value
        is_told |= not rule.terminates
        if (rule.sections is None or section in rule.sections) and (
            not rule.opens_sentence or _opens(words, start, cue)
        ):
            (terminators if rule.terminates else others).append(cue)
    if not is_told:
        return []
    if len(terminators) + len(others) < 2:
        return terminators + others
    return _unshielded(terminators) + _longest(others)


def _opens(words: Words, start: int, cue: Match[Rule]) -> bool:
    return cue.outer_start == start + (words.folded[start] in BULLETS)


def _unshielded(terminators: list[Match[Rule]]) -> list[Match[Rule]]:
    """A terminator yields only to one that ends no flag."""
    shielded = {position for cue in terminators if not cue.value.ends for position in range(cue.start, cue.end)}
    return [cue for cue in terminators if cue.start not in shielded] if shielded else terminators


def _longest(cues: list[Match[Rule]]) -> list[Match[Rule]]:
    """As in medspaCy, a cue yields to a longer one on its words."""
    if len(cues) < 2:
        return cues
    kept, kept_ranks, taken = [], set(), set[int]()
    for rank, number in sorted(zip(map(_rank, cues), count())):
        cue = cues[number]
        if rank in kept_ranks or taken.isdisjoint(range(cue.start, cue.end)):
            taken.update(range(cue.start, cue.end))
            kept_ranks.add(rank)
            kept.append(cue)
    return kept


def _rank(cue: Match[Rule]) -> tuple[int, ...]:
    """The longest first, then the one with the most context, then a pseudo-cue. Equals stand side by side."""
    return cue.start - cue.end, cue.outer_start - cue.outer_end, bool(cue.value.flag), cue.start


def _evidence(words: Words, target: Target) -> list[Evidence]:
    return [
        Evidence(flag, rule, *words.characters(start, end)) if start < end else Evidence(flag, rule)
        for flag, (rule, start, end) in target.reasons.items()
    ]
