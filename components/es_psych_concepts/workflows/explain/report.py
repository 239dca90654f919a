"""An account of what the pipeline did with a short text, sentence by sentence."""

from collections.abc import Iterator
from datetime import date
from functools import cached_property
from textwrap import shorten

from spacy.language import Language
from spacy.tokens import Doc, Span

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.keys import MENTIONS_KEY, SECTIONS_KEY
from es_psych_concepts.core.spans import evidence_of, flags_of
from es_psych_concepts.matching.automaton import Automaton, Match
from es_psych_concepts.matching.notation import Notation
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.pipes.rules.component import ConceptRuler
from es_psych_concepts.vocabulary import Cue
from es_psych_concepts.vocabulary.model import SETS_FLAG

from .layout import layout_lines
from .medications import medication_lines
from .near import NearMisses
from .record import event_lines, note_lines, record_lines

MAX_LENGTH = 10_000
_NEAR_MISSES_SHOWN = 3
_RULE_WIDTH = 160


def explain(nlp: Language, text: str, concept: str | None = None, note_date: date | None = None) -> list[str]:
    """The lines of the account. With `concept`, it also says why that one is missing."""
    if not text.strip() or len(text) > MAX_LENGTH:
        raise UserError(f"Give a text of 1 to {MAX_LENGTH:,} characters. To look at whole notes, use the view command.")
    doc = nlp.make_doc(text)
    doc._.note_date = note_date
    return list(_Account(nlp, nlp(doc), concept).lines())


class _Account:
    def __init__(self, nlp: Language, doc: Doc, concept: str | None) -> None:
        self.doc, self.vocabulary, self.concept = doc, vocabulary_of(nlp), concept
        self.words = words_of(self.doc)
        rulers = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, ConceptRuler)]
        self.verdicts = [verdict for ruler in rulers for verdict in ruler.verdicts(self.doc)]
        self.medications = medication_lines(nlp, self.doc)
        self.rules = {each.id: each.text for each in self.vocabulary.phrases}
        self.rules |= {each.id: each.literal for each in self.vocabulary.cues}

    @cached_property
    def _near(self) -> NearMisses:
        return NearMisses(self.vocabulary)

    @cached_property
    def _cues(self) -> Automaton[Cue]:
        notation = Notation(self.vocabulary)
        cues = (cue for cue in self.vocabulary.cues if not cue.pattern and not cue.is_answer)
        return Automaton(notation, [(notation.parse(cue.literal), cue) for cue in cues])

    def lines(self) -> Iterator[str]:
        if self.doc._.failures:
            yield f"The text could not be judged: {'; '.join(self.doc._.failures)}"
            return
        for number, (start, end) in enumerate(self.words.sentences(self.doc), 1):
            sentence = self.words.span(self.doc, start, end)
            sections = self.doc.spans.get(SECTIONS_KEY, ())
            where = [f", in the section {each.label_}" for each in sections if each.start <= sentence.start < each.end]
            yield f"Sentence {number}{''.join(where)}: {self._quote(start, end)}"
            yield from layout_lines(sentence)
            mentions = [
                span for span in self.doc.spans.get(MENTIONS_KEY, ()) if sentence.start <= span.start < sentence.end
            ]
            for span in mentions:
                yield from self._mention(span)
            yield from self._overruled(start, end, mentions)
            if mentions:
                yield from self._idle_cues(start, end, mentions)
            others = [line for item, lines in self.medications if start <= item.name_start < end for line in lines]
            others += record_lines(self.doc, sentence)
            yield from others
            found = {concept for span in mentions for concept in self.vocabulary.lineage(span.label_)}
            if not (mentions or others) or (self.concept and self.concept not in found):
                yield from self._missing(start, end)
        yield from note_lines(self.doc)
        if self.doc._.note_labels:
            yield f"Found without pointing at any words: {', '.join(self.doc._.note_labels)}"

    def _mention(self, span: Span) -> Iterator[str]:
        parents = self.vocabulary.lineage(span.label_)[1:]
        also = f" (and so {', '.join(parents)})" if parents else ""
        yield f'  "{" ".join(span.text.split())}" is {span.label_}{also}: {", ".join(flags_of(span)) or "affirmed"}'
        yield f"      found by {self._rule(span.id_ or 'the model')}"
        for cue in evidence_of(span):
            words = "" if cue.start is None else f' "{self.doc.text[cue.start : cue.end]}",'
            yield f"      {cue.flag} by{words} {self._rule(cue.rule)}"
        yield from event_lines(span)

    def _overruled(self, start: int, end: int, mentions: list[Span]) -> Iterator[str]:
        """Matches that gave way. One that a mention of its own concept covers is not worth a line."""
        told = set()
        for match, winner in self.verdicts:
            if winner is None or not start <= match.start < end:
                continue
            concept = match.value.concept
            if (winner.value.excludes or winner.value.concept != concept) and (concept, winner) not in told:
                told.add((concept, winner))
                why = "an exclusion covers it" if winner.value.excludes else f"{winner.value.concept} is more specific"
                yield f"  {self._quote(match.start, match.end)} is not {concept}: {why}"
                yield f"      {self._quote(winner.start, winner.end)}, {self._rule(winner.value.id)}"

    def _idle_cues(self, start: int, end: int, mentions: list[Span]) -> Iterator[str]:
        """Cues that set no flag, which is what to look at when a status is wrong."""
        matches = self._cues.find(self.words.texts, start, end)
        used = [cue for span in mentions for cue in evidence_of(span) if cue.start is not None]
        told = set()
        for match in matches:
            span, flag = self.words.span(self.doc, match.start, match.end), SETS_FLAG.get(match.value.category)
            is_used = any(cue.start < span.end_char and span.start_char < cue.end for cue in used)  # type: ignore[operator]
            if flag and not is_used and match.start not in told:
                told.add(match.start)
                why = self._why_idle(match, matches, any(each.start <= span.start < each.end for each in mentions))
                yield f"  The cue {self._quote(match.start, match.end)} ({match.value.id}) makes nothing {flag}: {why}"

    def _why_idle(self, cue: Match[Cue], others: list[Match[Cue]], is_in_mention: bool) -> str:
        if is_in_mention:
            return "it is part of the mention"
        for other in others:
            covers = other.start <= cue.start and cue.end <= other.end and other.value.direction != "TERMINATE"
            is_longer = other.outer_end - other.outer_start > cue.outer_end - cue.outer_start
            if covers and is_longer and other.value.category != cue.value.category:
                return f"it gives way to {self._quote(other.outer_start, other.outer_end)} ({other.value.id})"
        return f"no mention is in its reach, which runs {cue.value.direction.lower()}, or a nearer cue decides"

    def _missing(self, start: int, end: int) -> Iterator[str]:
        yield f"  No mention{f' of {self.concept}' if self.concept else ''}."
        exclusions = [winner for _, winner in self.verdicts if winner and winner.value.excludes]
        excluded = {position for match in exclusions for position in range(match.start, match.end)}
        misses, unknown = self._near.find(self.words.texts, sorted(set(range(start, end)) - excluded), self.concept)
        for phrase, positions in misses[:_NEAR_MISSES_SHOWN]:
            yield f"      has {self._list(positions)}, but does not fit as a whole: {self._rule(phrase.id)}"
        if unknown:
            yield f"      no phrase has {self._list(unknown)}"

    def _rule(self, rule_id: str) -> str:
        text = self.rules.get(rule_id)
        return f"{rule_id}: {shorten(text, _RULE_WIDTH, placeholder=' [...]')}" if text else rule_id

    def _quote(self, start: int, end: int) -> str:
        return '"' + " ".join(self.words.span(self.doc, start, end).text.split()) + '"'

    def _list(self, positions: list[int]) -> str:
        return ", ".join(dict.fromkeys(self._quote(position, position + 1) for position in positions))
