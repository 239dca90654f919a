"""Run the examples beside the rules of scales and events. Each gives all that is found in it, after =>."""

from collections.abc import Callable, Iterator
from datetime import date

from spacy.language import Language
from spacy.tokens import Doc

from es_psych_concepts.core.keys import MENTIONS_KEY, SCALES_KEY
from es_psych_concepts.core.spans import flags_of
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.pipes.clues import Clues
from es_psych_concepts.pipes.events.component import Events
from es_psych_concepts.pipes.scales.component import Scales

NOTE_DATE = date(2024, 5, 15)
Findings = Callable[[Doc], list[str]]


def scores(doc: Doc) -> list[str]:
    valid = (span for span in doc.spans[SCALES_KEY] if span._.value is not None)
    return [" ".join([span.label_, f"{span._.value:g}", *flags_of(span)]) for span in valid]


def dates(doc: Doc) -> list[str]:
    return [f"{span.label_} {span._.event_date}" for span in doc.spans[MENTIONS_KEY] if span._.event_date]


def methods(doc: Doc) -> list[str]:
    return list(dict.fromkeys(span._.method for span in doc.spans[MENTIONS_KEY] if span._.method))


def rule_sets(nlp: Language) -> Iterator[tuple[Clues, Findings]]:
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, Scales):
            yield from ((pipe.names, scores), (pipe.words, scores))
        elif isinstance(pipe, Events):
            yield from ((pipe.dates, dates), (pipe.scope, dates), (pipe.methods, methods))


def read(nlp: Language, text: str) -> Doc:
    doc = nlp.make_doc(text.strip().replace("\\n", "\n").replace("\\t", "\t"))
    doc._.note_date = NOTE_DATE
    return nlp(doc)


def record_mistakes(nlp: Language) -> Iterator[str]:
    """Only in the files that the vocabulary has itself."""
    files = vocabulary_of(nlp).files
    for clues, findings in rule_sets(nlp):
        for rule in (rule for rule in clues.rules if rule.path in files):
            is_used = not rule.line.examples
            for place, example in rule.line.examples:
                text, _, expected = example.rpartition("=>")
                words = words_of(doc := read(nlp, text))
                is_used |= any(
                    each.value is rule for each in clues.automaton.find_in(words.texts, words.sentences(doc))
                )
                if (found := ", ".join(findings(doc))) != expected.strip():
                    yield f"{place}: the pipeline gives: {found or 'nothing'}"
            if not is_used:
                yield f"{rule.line.place}: this rule matches none of its examples."
