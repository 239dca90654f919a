"""Read and write gold notes in the form that a path's suffix names."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.vocabulary import Vocabulary

from .docs import read_docbin, write_docbin
from .jsonl import read_jsonl, write_jsonl
from .labels import with_concept_ids
from .markup import read_markup
from .model import GoldNote


def read_gold(path: Path, vocabulary: Vocabulary | None = None, *, may_be_unmarked: bool = False) -> list[GoldNote]:
    """The notes of a JSONL file, a DocBin, or a marked-up file or folder. A vocabulary checks their labels."""
    suffix = path.suffix.lower()
    if path.is_dir() or suffix == ".txt":
        notes = read_markup(path)
        # Plain notes that nobody labelled would pass for notes without any concept.
        if not may_be_unmarked and not any(note.spans for note in notes):
            raise UserError(f"{path} holds no labelled notes: no mention is marked, as in [insomnio](insomnia).")
    elif suffix in (".csv", ".tsv", ".xlsx"):
        raise UserError(f"{path} is a table, not a gold file. `review import` makes one from a reviewed workbook.")
    else:
        notes = read_docbin(path) if suffix == ".spacy" else read_jsonl(path)
    if not notes:
        raise UserError(f"{path} holds no labelled notes.")
    require_unique_ids(notes, path)
    return with_concept_ids(notes, vocabulary) if vocabulary else notes


def require_unique_ids(notes: Iterable[GoldNote], source: object) -> None:
    for note_id, count in Counter(note.id for note in notes).most_common(1):
        if count > 1:
            raise UserError(f"{source}: {count} notes have the id {note_id}. Each needs an id of its own.")


def write_gold(notes: Iterable[GoldNote], path: Path, vocabulary: Vocabulary | None = None) -> None:
    """Write JSONL or, to a .spacy path, a DocBin, which needs the vocabulary."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix.lower() != ".spacy":
        write_jsonl(notes, path)
    elif vocabulary is None:
        raise TypeError("A DocBin needs the vocabulary, for its language and its categories.")
    else:
        write_docbin(notes, path, vocabulary)
