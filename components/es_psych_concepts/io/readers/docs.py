"""From Notes to Docs."""

from collections.abc import Iterable, Iterator
from itertools import tee

from spacy.language import Language
from spacy.tokens import Doc

from es_psych_concepts.core.keys import SECTIONS_KEY

from .model import Note


def to_doc(nlp: Language, note: Note) -> Doc:
    """The note's tokens, with its date and with its parts as sections, ready for the pipeline."""
    doc = nlp.make_doc(note.text)
    if note.date:
        doc._.note_date = note.date.isoformat()
    if note.date_order:
        doc._.date_order = note.date_order
    if note.parts:
        spans = (doc.char_span(start, end, label=title, alignment_mode="expand") for title, start, end in note.parts)
        doc.spans[SECTIONS_KEY] = [span for span in spans if span]
    return doc


def annotate(nlp: Language, notes: Iterable[Note]) -> Iterator[tuple[Note, Doc]]:
    """Each note with its processed Doc, as a stream."""
    notes, again = tee(notes)
    return zip(notes, nlp.pipe(to_doc(nlp, note) for note in again), strict=True)
