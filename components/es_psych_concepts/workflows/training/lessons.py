"""What a language model is fine-tuned on: the sentences of gold notes, and the examples beside a vocabulary's rules."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from es_psych_concepts.core.mention import Evidence, Mention
from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.gold import GoldNote, parse_markup
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.pipes.llm.tasks.tuned import sentences_of
from es_psych_concepts.pipes.status.context import ConText
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.vocabulary.folder import rule_files, rules_of

# Real notes list many findings in one sentence, and synthetic sentences have one. So short ones are joined.
_MAX_JOINED_LENGTH = 45
_JOIN = 0.55
_JOINERS = (", ", ", ", ", ", "; ")


class Lesson(NamedTuple):
    text: str
    mentions: tuple[Mention, ...]

    def then(self, joiner: str, other: "Lesson") -> "Lesson":
        moved = (_moved(each, len(self.text) + len(joiner)) for each in other.mentions)
        return Lesson(self.text + joiner + other.text, (*self.mentions, *moved))


def rule_examples(vocabulary: Vocabulary, folder: Path) -> list[GoldNote]:
    """Those of the vocabulary's folder and of its language, if they mark only its concepts."""
    files = [*rule_files(ASSETS / "languages" / vocabulary.language), *rule_files(folder)]
    examples = (each for path in files for _, line in rules_of(path, {}) for each in line.examples)
    notes = (GoldNote(place, *parse_markup(text.replace("\\n", "\n").replace("\\t", "\t"))) for place, text in examples)
    return [note for note in notes if all(span.label in vocabulary.concepts for span in note.spans)]


def lessons_of(notes: Sequence[GoldNote], base: Language) -> list[Lesson]:
    context, lessons = ConText(vocabulary_of(base)), []
    for note, doc in zip(notes, base.pipe(note.text for note in notes), strict=True):
        mentions = _with_cues(note, doc, context)
        for start, end in sentences_of(doc):
            inside = (_within(each, start, end) for each in mentions if start < each.end and each.start < end)
            lessons.append(Lesson(note.text[start:end], tuple(inside)))
    return lessons


def endless(lessons: Sequence[Lesson], draw: random.Random) -> Iterator[Lesson]:
    """All of them, again and again, in a new order and joined anew each time."""
    while True:
        joined: list[Lesson] = []
        waiting = None
        for lesson in draw.sample(lessons, len(lessons)):
            # A cue would reach into the sentence that is joined to its own.
            if len(lesson.text) <= _MAX_JOINED_LENGTH and not any(each.flags for each in lesson.mentions):
                lesson, waiting = waiting.then(draw.choice(_JOINERS), lesson) if waiting else lesson, None
                if draw.random() < _JOIN:
                    waiting = lesson
                    continue
            joined.append(lesson)
        yield from [*joined, waiting] if waiting else joined


def _with_cues(note: GoldNote, doc: Doc, context: ConText) -> list[Mention]:
    """Gold has flags but no cues, so the status rules point out the words behind each flag where they can."""
    spans = {
        gold: span
        for gold in note.spans
        if (span := doc.char_span(gold.start, gold.end, gold.label, alignment_mode="expand"))
    }
    found: Iterable[list[Evidence]] = context([(doc, list(spans.values()))])[0] if spans else ()
    return [
        replace(gold, cues=tuple(cue for cue in evidence if cue.flag in gold.flags and cue.end))
        for gold, evidence in zip(spans, found, strict=True)
    ]


def _within(mention: Mention, start: int, end: int) -> Mention:
    """As the sentence alone shows it. A flag that comes from elsewhere, such as a heading, is left to the rules."""
    cues = tuple(cue for cue in mention.cues if start <= (cue.start or 0) and (cue.end or 0) <= end)
    elsewhere = {cue.flag for cue in mention.cues} - {cue.flag for cue in cues}
    flags = tuple(flag for flag in mention.flags if flag not in elsewhere)
    cut = replace(mention, start=max(mention.start, start), end=min(mention.end, end), flags=flags, cues=cues)
    return _moved(cut, -start)


def _moved(mention: Mention, by: int) -> Mention:
    cues = tuple(cue._replace(start=(cue.start or 0) + by, end=(cue.end or 0) + by) for cue in mention.cues)
    return replace(mention, start=mention.start + by, end=mention.end + by, cues=cues)
