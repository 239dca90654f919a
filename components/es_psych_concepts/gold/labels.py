"""Match the labels that people write to a vocabulary's concepts."""

from collections.abc import Iterable
from dataclasses import replace

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.folding import fold
from es_psych_concepts.vocabulary import Concept, Vocabulary

from .model import GoldNote

_SEPARATOR = " · "


def display_name(concept: Concept) -> str:
    """The name and the id together, so that a reviewer can search by either."""
    return f"{concept.name}{_SEPARATOR}{concept.id}" if concept.name else concept.id


def spellings(label: str) -> set[str]:
    """Of a display name, both the name and the id; two labels that share one mean the same concept."""
    return set(map(_key, label.split(_SEPARATOR)))


def _key(label: str) -> str:
    return " ".join(fold(label.rpartition(_SEPARATOR)[2]).replace("_", " ").split())


def with_concept_ids(notes: Iterable[GoldNote], vocabulary: Vocabulary) -> list[GoldNote]:
    """The notes with every label as a concept's id. A label may be an id or a name, in any letter case."""
    concepts = vocabulary.concepts.values()
    ids = {_key(concept.name): concept.id for concept in concepts} | {_key(c.id): c.id for c in concepts}

    def resolved(labels: Iterable[str], note: GoldNote) -> tuple[str, ...]:
        try:
            return tuple(label if label in vocabulary.concepts else ids[_key(label)] for label in labels)
        except KeyError as unknown:
            raise UserError(
                f"Note {note.id} has the label {str(unknown)[:40]}, which is no concept of '{vocabulary.name}'. "
                "Correct it, or name the --pipeline and --vocabulary that it belongs to."
            ) from None

    return [
        replace(
            note,
            spans=tuple(replace(span, label=resolved([span.label], note)[0]) for span in note.spans),
            labels={task: resolved(labels, note) for task, labels in note.labels.items()},
            judged=None if note.judged is None else resolved(note.judged, note),
        )
        for note in notes
    ]
