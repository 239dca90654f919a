"""What each patient was treated with: since when, until when, at most how much, and why it was stopped."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from es_psych_concepts.core.keys import MEDICATIONS_KEY
from es_psych_concepts.io.writers import Schema, Word

from ..patients import Criteria
from ..results import FAILED, Result
from ..tables import Tables

PATIENT_MEDICATIONS: Schema = {
    **{"patient_id": str, "ingredient": str, "atc": str, "class": str, "treated_notes": int},
    **{"first_date": date, "last_date": date, "last_action": Word, "max_daily_mg": float},
    **{"stops": int, "last_stop_date": date, "stop_reasons": Word, "history_only": int},
    **{"evidence_note_id": str, "failed_notes": int},
}
Mentioned = dict[str, Any]


def medications_in(result: Result, tables: Tables) -> Iterator[Mentioned]:
    """By the names of the stored columns."""
    rows = result.spans.get(MEDICATIONS_KEY, ())
    names = list(tables.columns[MEDICATIONS_KEY])[len(tables.keys[MEDICATIONS_KEY]) :] if rows else ()
    return (dict(zip(names, row, strict=True)) for row in rows)


@dataclass(slots=True)
class _Treatment:
    about: tuple[str | None, str]
    evidence: str
    notes: int = 0
    is_current: bool = False
    dates: list[str] = field(default_factory=list)
    last_action: str | None = None
    doses: set[float] = field(default_factory=set)
    stops: int = 0
    last_stop: str | None = None
    reasons: set[str] = field(default_factory=set)

    def add(self, result: Result, mentions: list[Mentioned]) -> None:
        self.notes += 1
        self.doses.update(each["daily_mg"] for each in mentions if each["daily_mg"] and not each["implausible"])
        self.reasons.update(each["stop_reason"] for each in mentions if each["stop_reason"])
        # The date of a note that tells of an earlier episode is no date of the treatment.
        if not (actions := [each["action"] for each in mentions if each["action"] != "past"]):
            return
        if not self.is_current or (result.date and not self.dates):
            self.is_current, self.evidence = True, result.note_id
        if not result.date:
            self.stops = int(self.stops or "stopped" in actions)
            return
        # A note lists what the patient came with, and its plan comes last. The next note may tell of the same stop.
        if "stopped" in actions and self.last_action != "stopped" and self.last_stop != result.date:
            self.stops, self.last_stop = self.stops + 1 if self.last_stop else 1, result.date
        self.dates, self.last_action = [*self.dates[:1], result.date], actions[-1]


def medication_rows(
    patient_id: str, results: Iterable[Result], tables: Tables, criteria: Criteria
) -> Iterator[list[Any]]:
    """From one patient's results, undated first and then by date."""
    treatments: dict[str, _Treatment] = {}
    ignored, failed = ("other", "past") if criteria.exclude_historical else ("other",), 0
    for result in results:
        if result.date and not criteria.covers(result.date):
            continue
        failed += result.outcome == FAILED
        by_ingredient: dict[str, list[Mentioned]] = {}
        for each in medications_in(result, tables) if result.date or not criteria.has_window else ():
            if each["action"] not in ignored:
                by_ingredient.setdefault(each["ingredient"], []).append(each)
        for ingredient, mentions in by_ingredient.items():
            about = mentions[0]["atc"], mentions[0]["class"]
            treatments.setdefault(ingredient, _Treatment(about, result.note_id)).add(result, mentions)
    for ingredient, one in sorted(treatments.items()):
        course = (
            min(one.dates, default=None),
            max(one.dates, default=None),
            one.last_action,
            max(one.doses, default=None),
        )
        stops = one.stops, one.last_stop, ";".join(sorted(one.reasons)) or None
        yield [
            patient_id,
            ingredient,
            *one.about,
            one.notes,
            *course,
            *stops,
            int(not one.is_current),
            one.evidence,
            failed,
        ]
