"""Where predictions part from the gold, one by one."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from es_psych_concepts.core.mention import TASKS, Mention, is_affirmed
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.vocabulary import Vocabulary

from .notes import answers
from .spans import pair_spans

CONTEXT = 90  # characters on each side of a mention


class Mistake(NamedTuple):
    note: GoldNote
    concept: str
    kind: Literal["missed", "false", "status"]
    # What each side says: absent, present, affirmed, or the flags.
    expected: str
    found: str
    # None where neither side points at any words.
    span: Mention | None

    @property
    def context(self) -> tuple[str, str, str]:
        """The text before the mention, its own, and the text after. Without a mention, the note's opening."""
        text = self.note.text
        start, end = (self.span.start, self.span.end) if self.span else (0, 0)
        stop = end + (CONTEXT if self.span else 3 * CONTEXT)
        before = ("…" if start > CONTEXT else "") + text[max(0, start - CONTEXT) : start]
        return before, text[start:end], text[end:stop] + ("…" if stop < len(text) else "")


def mistakes(gold: Sequence[GoldNote], predicted: Sequence[GoldNote], vocabulary: Vocabulary) -> Iterator[Mistake]:
    """By mention where both sides have mentions, and otherwise by note."""
    for note, found in zip(gold, predicted, strict=True):
        by_mention = note.has_spans and found.has_spans and not note.labels and not found.labels
        for mistake in (_of_mentions if by_mention else _of_note)(note, found, vocabulary):
            if all(side.judged is None or mistake.concept in side.judged for side in (note, found)):
                yield mistake


def note_mistakes(
    gold: Sequence[GoldNote], predicted: Sequence[GoldNote], vocabulary: Vocabulary, task: str
) -> Iterator[Mistake]:
    """One for each false or missed note that the task's scores count."""
    _, expected, found = answers(gold, predicted, vocabulary, task)
    concepts = list(vocabulary.concepts)
    for row, column in zip(*(expected != found).nonzero(), strict=True):
        concept, is_missed = concepts[column], expected[row, column]
        has, lacks = (gold[row], predicted[row]) if is_missed else (predicted[row], gold[row])
        own, others = ([s for s in side.spans if concept in vocabulary.lineage(s.label)] for side in (has, lacks))
        span = next((each for each in own if task == "mentioned" or is_affirmed(each.flags)), None)
        # A mention elsewhere in the note must not lend its flags to the words that are shown.
        other = next((each for each in others if span is None or each.overlaps(span)), None)
        says_more = _status(span) if span else _verdict(has, concept, vocabulary)
        says_less = _status(other) if other else _verdict(lacks, concept, vocabulary)
        if is_missed:
            yield Mistake(gold[row], concept, "missed", says_more, says_less, span or other)
        else:
            yield Mistake(gold[row], concept, "false", says_less, says_more, span or other)


def _verdict(note: GoldNote, concept: str, vocabulary: Vocabulary) -> str:
    held = (task for task in TASKS if concept in note.concepts(vocabulary, task))
    return next(held, "absent" if note.judges("mentioned") else "not affirmed")


def _of_mentions(note: GoldNote, predicted: GoldNote, vocabulary: Vocabulary) -> Iterator[Mistake]:
    for gold, found in pair_spans(note, predicted, vocabulary):
        if (span := gold or found) and _status(gold) != _status(found):
            kind: Literal["missed", "false", "status"] = "status" if gold and found else "missed" if gold else "false"
            yield Mistake(note, span.label, kind, _status(gold), _status(found), span)


def _status(span: Mention | None) -> str:
    return "absent" if span is None else ", ".join(span.flags) or "affirmed"


def _of_note(note: GoldNote, predicted: GoldNote, vocabulary: Vocabulary) -> Iterator[Mistake]:
    tasks = [task for task in TASKS if note.judges(task) and predicted.judges(task)]
    # A concept's verdict is the strongest task that holds, and TASKS has the strongest first.
    expected, found = (
        {concept: task for task in reversed(tasks) for concept in side.concepts(vocabulary, task)}
        for side in (note, predicted)
    )
    nothing = "absent" if "mentioned" in tasks else "not affirmed"
    for concept in sorted(expected | found):
        if expected.get(concept) != found.get(concept):
            span = next((s for s in (*note.spans, *predicted.spans) if concept in vocabulary.lineage(s.label)), None)
            verdicts = expected.get(concept, nothing), found.get(concept, nothing)
            if concept in expected and concept in found:
                yield Mistake(note, concept, "status", *verdicts, span)
            else:
                yield Mistake(note, concept, "missed" if concept in expected else "false", *verdicts, span)
