"""Between gold notes and spaCy's Docs and DocBins."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.keys import MENTIONS_KEY
from es_psych_concepts.core.mention import TASKS
from es_psych_concepts.core.spans import mentions_of, span_of
from es_psych_concepts.matching.tokenizer import make_tokenizer
from es_psych_concepts.vocabulary import Vocabulary

from .jsonl import WRONG_SHAPE, from_row, to_row
from .model import GoldNote

# The note's row without its text. A Doc has no place for its id or weight, nor for offsets inside a token.
_ROW_KEY = "es_psych_concepts.gold"


def to_doc(note: GoldNote, nlp: Language, vocabulary: Vocabulary) -> Doc:
    """A reference Doc, with spans widened to whole tokens and an explicit 0.0 for each concept judged absent."""
    doc = nlp.make_doc(note.text)
    doc.user_data[_ROW_KEY] = json.dumps(to_row(replace(note, text="")), default=str)
    if note.has_spans:
        doc.spans[MENTIONS_KEY] = []
        for gold in note.spans:
            if span := span_of(gold, doc, "gold"):
                doc.spans[MENTIONS_KEY].append(span)
    if note.judges("affirmed"):
        affirmed = note.concepts(vocabulary, "affirmed")
        judged = vocabulary.concepts if note.judged is None else note.judged
        doc.cats = {concept: float(concept in affirmed) for concept in judged}
    return doc


def prediction_of(doc: Doc, note_id: str = "") -> GoldNote:
    """What a pipeline found in a Doc."""
    if doc._.failures:
        return GoldNote(note_id, doc.text, failed=True)
    labels = dict.fromkeys(TASKS, tuple(doc._.note_labels)) if doc._.note_labels else {}
    return GoldNote(note_id, doc.text, mentions_of(doc), labels=labels)


def gold_of(doc: Doc, note_id: str = "") -> GoldNote:
    """The labels of a reference Doc, whether `to_doc` made it or another tool did."""
    if _ROW_KEY in doc.user_data:
        return _restored(doc, from_row(json.loads(doc.user_data[_ROW_KEY]) | {"text": doc.text}))
    if MENTIONS_KEY in doc.spans:
        spans = mentions_of(doc)
        note = GoldNote(note_id, doc.text, spans)
        # Cats that deny a labelled concept betray flags that were lost when the Doc was saved.
        if any(doc.cats.get(span.label) == 0 for span in spans if not span.flags) and not doc.user_data:
            return replace(note, labels=_labels_of(doc), spans=(), has_spans=False)
        return note
    return GoldNote(note_id, doc.text, labels=_labels_of(doc), has_spans=False, judged=tuple(doc.cats))


def _restored(doc: Doc, stored: GoldNote) -> GoldNote:
    """The Doc's spans, which may have been edited since, with the offsets and values that were stored for them."""
    widened = ((doc.char_span(s.start, s.end, alignment_mode="expand"), s) for s in stored.spans)
    exact = {(span.start_char, span.end_char, gold.label): gold for span, gold in widened if span}
    spans = (replace(exact.get((s.start, s.end, s.label), s), flags=s.flags) for s in mentions_of(doc))
    return replace(stored, spans=tuple(spans))


def _labels_of(doc: Doc) -> dict[str, tuple[str, ...]]:
    labels = {"affirmed": tuple(label for label, score in doc.cats.items() if score >= 0.5)}
    if MENTIONS_KEY in doc.spans:
        labels["mentioned"] = tuple(span.label_ for span in doc.spans[MENTIONS_KEY])
    return labels


def write_docbin(notes: Iterable[GoldNote], path: Path, vocabulary: Vocabulary) -> None:
    nlp = spacy.blank(vocabulary.language)
    nlp.tokenizer = make_tokenizer(nlp)
    docs = DocBin(attrs=["ORTH"], store_user_data=True)  # Without user data, the flags would be lost.
    for note in notes:
        nlp.max_length = max(nlp.max_length, len(note.text))
        docs.add(to_doc(note, nlp, vocabulary))
    docs.to_disk(path)


def read_docbin(path: Path) -> list[GoldNote]:
    try:
        docs = list(DocBin().from_disk(path).get_docs(Vocab()))
    except WRONG_SHAPE:
        raise UserError(f"{path} is not a spaCy DocBin.") from None
    notes = [gold_of(doc, f"{path.stem}-{number}") for number, doc in enumerate(docs, 1)]
    if bare := [note.id for note in notes if note.judged == ()]:
        raise UserError(f'{path}: {bare[0]} has neither doc.spans["{MENTIONS_KEY}"] nor doc.cats.')
    return notes
