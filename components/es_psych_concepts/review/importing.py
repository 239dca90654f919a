"""From the files that reviewers send back to gold notes."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from ..gold import GoldNote
from ..gold.jsonl import WRONG_SHAPE, json_records
from ..gold.labels import with_concept_ids
from ..vocabulary import Vocabulary
from . import corrected_workbook, label_studio, prodigy
from .model import Review, with_mentions

_EXPECTED = "the .xlsx workbook, Label Studio's JSON export (not JSON-MIN or CSV), or Prodigy's db-out"


class Imported(NamedTuple):
    notes: list[GoldNote]
    # How many notes were left out, as `skipped` or `unreviewed`.
    left_out: Counter[str]


def import_reviews(paths: Iterable[Path], vocabulary: Vocabulary, reviewer: str | None = None) -> Imported:
    """A reviewer's last word on a note counts. Where reviewers differ, none is chosen silently."""
    by_note: dict[str, dict[tuple[Path, str], Review]] = defaultdict(dict)
    for path in paths:
        for review in _read(path):
            # Two installations number their users alike, so an id names one person only within a file.
            latest, who = by_note[review.note.id], (path, review.reviewer)
            if any(other.note.text != review.note.text for other in latest.values()):
                raise UserError(f"Two different notes have the id {review.note.id}. Import their files apart.")
            if review.state != "unreviewed" or who not in latest:
                latest[who] = review
    reviewers = sorted({name for latest in by_note.values() for _, name in latest} - {""})
    if reviewer is not None and reviewer not in reviewers:
        raise UserError(f"There is no reviewer '{reviewer}'. Reviewers: {', '.join(reviewers) or 'none is named'}.")

    notes, left_out = [], Counter[str]()
    for note_id, latest in by_note.items():
        reviews = [review for review in latest.values() if reviewer in (None, review.reviewer)]
        done = [review for review in reviews if review.state == "reviewed"]
        done = [review for review in done if review.is_final] or done
        versions = [with_mentions(note, note.spans) for note in with_concept_ids((r.note for r in done), vocabulary)]
        if any(version != versions[0] for version in versions):
            raise UserError(
                f"Reviewers ({', '.join(review.reviewer or 'unnamed' for review in done)}) differ on note {note_id}. "
                "Import each file or --reviewer apart, and list their disagreements with `review agree`."
            )
        notes += versions[:1]
        if not versions:
            left_out["skipped" if any(review.state == "skipped" for review in reviews) else "unreviewed"] += 1
    return Imported(notes, left_out)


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
