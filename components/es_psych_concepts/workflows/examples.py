"""Run the examples that stand beside the rules. An example must be labelled as it is marked, and need its rule."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from spacy.language import Language
from spacy.tokens import Doc

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.keys import DIAGNOSES_KEY, EDGES_KEY, FIELDS_KEY, MENTIONS_KEY
from es_psych_concepts.core.mention import Mention
from es_psych_concepts.core.spans import mentions_of
from es_psych_concepts.gold import parse_markup, to_markup
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.pipes.diagnosis.stated import StatedDiagnosis
from es_psych_concepts.pipes.rules.component import ConceptRuler
from es_psych_concepts.pipes.status.context import ConText
from es_psych_concepts.vocabulary import Cue, Phrase
from es_psych_concepts.vocabulary.rule_files import Line


class Examples:
    def __init__(self, nlp: Language) -> None:
        self._nlp, self._vocabulary = nlp, vocabulary_of(nlp)

    @cached_property
    def _context(self) -> ConText:
        return ConText(self._vocabulary)

    def mistakes(self, rules: Iterable[tuple[Phrase | Cue, Line]]) -> Iterator[str]:
        for rule, line in rules:
            for place, marked_up in line.examples:
                if mistake := self.mistake(marked_up, rule):
                    yield f"{place}: {mistake}"

    def mistake(self, marked_up: str, rule: Phrase | Cue | None = None) -> str | None:
        """What is wrong, if anything is. In the example, \\n breaks a line and \\t is a tab."""
        try:
            text, marked = parse_markup(marked_up.replace("\\n", "\r\n").replace("\\t", "\t"))
        except UserError as error:
            return str(error)
        doc = self._nlp(text)
        if any(isinstance(pipe, StatedDiagnosis) for _, pipe in self._nlp.pipeline):
            # An example marks every diagnosis, and not only the main one.
            doc.spans[MENTIONS_KEY] = list(doc.spans[DIAGNOSES_KEY])
        if not self._agree(marked, found := mentions_of(doc)):
            return "the pipeline gives: " + to_markup(text, found).replace("\r\n", "\\n").replace("\t", "\\t")
        if isinstance(rule, Cue) and rule.is_answer:
            return None if any(field.id_ == rule.id for field in doc.spans[FIELDS_KEY]) else "no field has this answer."
        if isinstance(rule, Cue):
            return None if found and self._changes_a_status(rule, doc) else "the status is the same without this cue."
        if rule and rule.excludes:
            return None if self._cancels_a_match(rule, doc) else "this exclusion cancels no match."
        if rule and not any(each.rule == rule.id and each in marked for each in found):
            return f"no marked mention is found by this phrase, but by {', '.join(m.rule for m in found) or 'none'}."
        return None

    def _agree(self, marked: Sequence[Mention], found: Sequence[Mention]) -> bool:
        """An ancestor of a marked concept, on its words and with its status, adds nothing and is no mistake."""
        lineage = self._vocabulary.lineage
        return set(marked) <= set(found) and all(
            any(each.label in lineage(m.label) and each.flags == m.flags and each.overlaps(m) for m in marked)
            for each in found
        )

    def _changes_a_status(self, cue: Cue, doc: Doc) -> bool:
        """A cue also earns its place by doing what otherwise rests on an edge that the layout only guessed."""
        notes = [(doc, list(doc.spans[MENTIONS_KEY]))]
        if self._context(notes) != self._context.without(cue)(notes):
            return True
        doc.spans[EDGES_KEY] = []
        return self._context(notes) != self._context.without(cue)(notes)

    def _cancels_a_match(self, exclusion: Phrase, doc: Doc) -> bool:
        rulers = (pipe for _, pipe in self._nlp.pipeline if isinstance(pipe, ConceptRuler))
        return any(winner and winner.value == exclusion for ruler in rulers for _, winner in ruler.verdicts(doc))
