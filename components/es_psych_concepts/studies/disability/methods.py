"""Classify notes for intellectual disability in each way that we have."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from spacy.language import Language

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.progress import counted
from es_psych_concepts.gold import GoldNote, prediction_of
from es_psych_concepts.io.readers import Note, annotate
from es_psych_concepts.pipelines import build, vocabulary_of
from es_psych_concepts.vocabulary import load_vocabulary
from es_psych_concepts.workflows.llm.settings import LlmSettings
from es_psych_concepts.workflows.review.passages import passages_of, reading_saved

CONCEPT = PIPELINE = "intellectual_disability"
PROMPTS = ("basic", "definitions", "examples")
RULES = "rules"
_TASKS = {"whole_note": "zero-shot", "extract": "extract", "extract_classify": "extract-classify"}


@dataclass
class Method:
    """`verdicts` are by note id. A note that failed, or that the reviewer has not decided, has none."""

    name: str
    verdicts: dict[str, bool] = field(default_factory=dict)
    failures: set[str] = field(default_factory=set)
    counts: Counter[str] = field(default_factory=Counter)
    # The words that a reviewer gets from each note that is sent, by its id.
    words_sent: dict[str, int] = field(default_factory=dict)


def classify(notes: Sequence[Note], llm: LlmSettings) -> Iterator[Method]:
    """The baselines and, if `llm` names a model, its methods with each prompt."""
    unread = {note.failure for note in notes if note.failure}
    notes = [note for note in notes if note.is_readable]
    if not notes:
        raise UserError("There is no note with text.")
    yield replace(_keywords(notes), failures=unread)
    nlp = build(PIPELINE)
    yield _run(RULES, nlp, notes)[0]
    for prompt in PROMPTS if llm else ():
        for name, task in _TASKS.items():
            replace(llm, task=task, prompt=prompt, only=True).apply(nlp)
            with_status, alone = _run(f"{name}_{prompt}", nlp, notes)
            yield alone
            if task == "extract-classify":
                yield replace(with_status, name=f"{name}_status_{prompt}")


def _keywords(notes: Sequence[Note]) -> Method:
    lines = load_vocabulary(PIPELINE).files["keywords.txt"].splitlines()
    keywords = (r"\s+".join(map(re.escape, line.split())) for line in lines if line and not line.startswith("//"))
    search = re.compile(rf"\b(?:{'|'.join(keywords)})", re.IGNORECASE).search
    return Method("keywords", {note.id: bool(search(note.text)) for note in notes})


def _run(name: str, nlp: Language, notes: Sequence[Note]) -> tuple[Method, Method]:
    """The verdicts with the status rules, and without them."""
    vocabulary, affirmed, mentioned = vocabulary_of(nlp), Method(name), {}
    for note, doc in counted(annotate(nlp, notes), len(notes), desc=name):
        found = prediction_of(doc, note.id)
        if not found.failed:
            affirmed.verdicts[note.id] = CONCEPT in found.concepts(vocabulary, "affirmed")
            mentioned[note.id] = CONCEPT in found.concepts(vocabulary, "mentioned")
        affirmed.failures.update(doc._.failures)
        affirmed.counts.update(doc._.counts)
        if passages := passages_of(doc, found, vocabulary):
            affirmed.words_sent[note.id] = reading_saved([passages])[0]
    return affirmed, replace(affirmed, verdicts=mentioned)


def reviewed(source: Method, decisions: list[GoldNote]) -> Method:
    """A note without passages is negative. One that was sent and is not decided stays unknown."""
    if strays := [note.id for note in decisions if note.id not in source.words_sent]:
        raise UserError(f"Note {strays[0]} was reviewed, but '{source.name}' sends no such note. Check --reviewed.")
    vocabulary = load_vocabulary(PIPELINE)
    decided = {note.id: CONCEPT in note.concepts(vocabulary, "affirmed") for note in decisions}
    verdicts = dict.fromkeys(source.verdicts.keys() - source.words_sent.keys(), False) | decided
    return Method("reviewed", verdicts, words_sent={note_id: source.words_sent[note_id] for note_id in decided})
