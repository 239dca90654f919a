"""Find and weigh a note's diagnoses, reading only the sentences that may have one."""

from bisect import bisect_left
from collections.abc import Collection, Iterator

from spacy.tokens import Doc, Span

from es_psych_concepts.core.keys import DIAGNOSES_KEY, EDGES_KEY, MENTIONS_KEY, SECTIONS_KEY
from es_psych_concepts.core.mention import Evidence
from es_psych_concepts.core.spans import evidence_of, set_status
from es_psych_concepts.matching.automaton import Automaton, Match, Search
from es_psych_concepts.matching.notation import Notation
from es_psych_concepts.matching.triggers import Triggers, sentences_at
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.vocabulary import Phrase, Vocabulary

from ..clues import Clue, Clues
from ..rules.overlaps import judge
from ..status.context import ConText
from .codes import OTHER, Codes
from .stated import described, heaviest
from .statements import HEADING_REACH, SECTION, STATEMENTS, Name, opens_list, rule_weights, weigh

# A lighter statement adds to a name, but makes no diagnosis of a vague one.
_FIRM = 3


class Finder:
    def __init__(self, vocabulary: Vocabulary, concepts: Collection[str]) -> None:
        """`concepts` are the labels that the note's mentions may have."""
        notation, self._concepts = Notation(vocabulary), concepts
        rules = [(notation.parse(phrase.text), phrase) for phrase in vocabulary.phrases]
        self._vocabulary, self._weights = vocabulary, rule_weights(vocabulary)
        self._names = Automaton(notation, rules, correct_spelling=True)
        self._statements = Clues(vocabulary, STATEMENTS, correct_spelling=True)
        self._codes, self._context = Codes(vocabulary), ConText(vocabulary)
        full = [pattern for pattern, phrase in rules if not phrase.excludes and phrase.id not in self._weights]
        firm = [rule.pattern for rule in self._statements.rules if rule.weight >= _FIRM and not rule.excludes]
        self._triggers = Triggers(vocabulary, full + firm, correct_spelling=True)

    def annotate(self, docs: list[Doc], wholes: list[Search]) -> None:
        """`wholes` has all the sentences of each note."""
        codes = [list(self._codes.find(doc)) for doc in docs]
        searches = list(map(self._search, docs, wholes, codes))
        clues = [each for (each,) in self._statements.find_each(searches)]
        stating = list(map(_stating, docs, wholes, clues, codes))
        found = self._names.find_each(list(map(_widened, searches, stating)))
        spans = [[*named, *own] for named, own in zip(map(self._named, docs, found, stating), codes, strict=True)]
        statuses = iter(self._context([note for note in zip(docs, spans, strict=True) if note[1]], are_mentions=False))
        for doc, own, statements in zip(docs, spans, clues, strict=True):
            self._judge(doc, own, next(statuses) if own else [], statements)

    def _judge(self, doc: Doc, spans: list[Span], statuses: list[list[Evidence]], statements: list[Clue]) -> None:
        # A concept with the same label on the same words shares its status with the diagnosis, and keeps it.
        places = {(span.start, span.end, span.label) for span in spans if span.label_ in self._concepts}
        mentions = doc.spans.get(MENTIONS_KEY, ()) if places else ()
        shared = [(span, evidence_of(span)) for span in mentions if (span.start, span.end, span.label) in places]
        for span, evidence in zip(spans, statuses, strict=True):
            set_status(span, evidence)
        _write(doc, weigh(doc, spans, statements, self._weights))
        for span, evidence in shared:
            set_status(span, evidence)

    def _named(self, doc: Doc, matches: list[Match[Phrase]], stating: set[tuple[int, int]]) -> Iterator[Span]:
        """A vague name outside the `stating` sentences is no diagnosis, so it needs no status."""
        words, stated = words_of(doc), {position for start, end in stating for position in range(start, end)}
        for (start, end, rule, _, _), overruled_by in judge(matches, self._vocabulary):
            if overruled_by is None and (start in stated or rule.id not in self._weights):
                yield words.span(doc, start, end, rule.concept, rule.id)

    def _search(self, doc: Doc, whole: Search, codes: list[Span]) -> Search:
        words = words_of(doc)
        headings = [section for section in doc.spans.get(SECTIONS_KEY, ()) if section.label_ == SECTION]
        positions = self._triggers.positions(words) + [words.position(span.start) for span in (*codes, *headings)]
        edges = [start for start, _, _, _ in words.read_group(doc, EDGES_KEY)] if positions else []
        return Search(words.texts, sentences_at(positions, whole.sentences), edges)


def _widened(search: Search, more: set[tuple[int, int]]) -> Search:
    return search._replace(sentences=sorted(more.union(search.sentences)))


def _stating(doc: Doc, whole: Search, clues: list[Clue], codes: list[Span]) -> set[tuple[int, int]]:
    """The sentences in which even a vague name may be a diagnosis: under a heading, or with a statement or a code."""
    words, firm = words_of(doc), [clue for clue in clues if clue.weight >= _FIRM]
    starts = [words.position(section.start) for section in doc.spans.get(SECTIONS_KEY, ()) if section.label_ == SECTION]
    starts += [clue.end for clue in firm if opens_list(clue, words)]
    sentences, found = whole.sentences, {clue.sentence for clue in firm}
    found.update(sentences_at((words.position(span.start) for span in codes), sentences))
    for start in starts:
        found.update(sentences[bisect_left(sentences, (start,)) : bisect_left(sentences, (start + HEADING_REACH,))])
    return found


def _write(doc: Doc, names: list[Name]) -> None:
    main = heaviest(names)
    doc.spans[DIAGNOSES_KEY] = [described(name, main) for name in names if _stands_for_its_entry(name)]
    doc._.diagnosis = main.span.label_ if main else None


def _stands_for_its_entry(name: Name) -> bool:
    """A name and its code are one diagnosis. The name stands for it, unless only the code shows the group."""
    if name.partner is None:
        return name.is_stated
    words, code = (name.partner, name) if name.is_code else (name, name.partner)
    return name is (code if words.span.label_ == OTHER != code.span.label_ else words)
