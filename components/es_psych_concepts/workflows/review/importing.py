"""From the files that reviewers send back to gold notes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.gold.jsonl import WRONG_SHAPE, json_records
from es_psych_concepts.gold.labels import with_concept_ids
from es_psych_concepts.vocabulary import Vocabulary

from . import corrected_workbook, label_studio, prodigy
from .model import Review, with_mentions

_EXPECTED = "the .xlsx workbook, Label Studio's JSON export (not JSON-MIN or CSV), or Prodigy's db-out"
_LEFT_OUT = ("skipped", "unfinished", "unreviewed")


class Imported(NamedTuple):
    notes: list[GoldNote]
    # The ids of the notes that were left out, by their state.
    left_out: dict[str, list[str]]
    # The ids of the notes in which a reviewer's last answer replaced a different one.
    revised: list[str]


def import_reviews(paths: Iterable[Path], vocabulary: Vocabulary, reviewer: str | None = None) -> Imported:
    """A reviewer's last word on a note counts. Where reviewers differ, none is chosen silently."""
    by_note: dict[str, list[tuple[Path, Review]]] = defaultdict(list)
    for path in paths:
        if not (found := list(_read(path))):
            raise UserError(f"{path} holds no tasks.")
        for review in found:
            if any(other.note.text != review.note.text for _, other in by_note[review.note.id]):
                raise UserError(f"Two different notes have the id {review.note.id}. Import their files apart.")
            by_note[review.note.id].append((path, review))
    reviewers = sorted({review.reviewer for reviews in by_note.values() for _, review in reviews} - {""})
    if reviewer is not None and reviewer not in reviewers:
        raise UserError(f"There is no reviewer '{reviewer}'. Reviewers: {', '.join(reviewers) or 'none is named'}.")

    imported = Imported([], {state: [] for state in _LEFT_OUT}, [])
    for note_id, everyones in by_note.items():
        reviews = [(path, review) for path, review in everyones if reviewer in (None, review.reviewer)]
        answers = [(path, review) for path, review in reviews if review.state in ("reviewed", "skipped")]
        answers = [(path, review) for path, review in answers if review.is_final] or answers
        # Two installations number their users alike, so an id names one person only within a file.
        latest = {(path, review.reviewer): review for path, review in answers}
        if any(r.state == "reviewed" and r != latest[path, r.reviewer] for path, r in answers):
            imported.revised.append(note_id)
        if done := [review for review in latest.values() if review.state == "reviewed"]:
            imported.notes.append(_agreed(done, vocabulary))
        else:
            states = {review.state for _, review in reviews}
            imported.left_out[next((state for state in _LEFT_OUT if state in states), "unreviewed")].append(note_id)
    return imported


def _agreed(reviews: list[Review], vocabulary: Vocabulary) -> GoldNote:
    first, *others = (with_mentions(n, n.spans) for n in with_concept_ids((r.note for r in reviews), vocabulary))
    if any(other != first for other in others):
        raise UserError(
            f"Reviewers ({', '.join(review.reviewer or 'unnamed' for review in reviews)}) differ on note {first.id}. "
            "Import each file or --reviewer apart, and list their disagreements with `review agree`."
        )
    return first


def _read(path: Path) -> Iterator[Review]:
    suffix = path.suffix.lower()
    if suffix in (".csv", ".tsv", ".xls", ".ods"):
        raise UserError(f"{path} cannot be imported. Give {_EXPECTED}.")
    if suffix in (".xlsx", ".xlsm"):
        yield from corrected_workbook.read(path)
        return
    for place, record in json_records(path):
        try:
            if "annotation_id" in record:
                raise UserError(f"this JSON-MIN export does not say which tasks were skipped. Give {_EXPECTED}.")
            yield from (label_studio if "data" in record else prodigy).read(record)
        except UserError as error:
            raise UserError(f"{place}: {error}") from None
        except WRONG_SHAPE:
            raise UserError(f"{place}: this is no reviewed task. Give {_EXPECTED}.") from None
