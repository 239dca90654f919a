"""What a cue comes to mean when its sentence places it in time."""

from datetime import date

from es_psych_concepts.core.dates import month_number

from .wordings import Hit

_MEANINGS = {
    "earlier": dict.fromkeys(("", "treated", "started", "changed", "given", "prescribed"), "used")
    | {"stopped": "past"},
    "months": dict.fromkeys(("", "started", "prescribed"), "taking") | {"stopped": "past"},
    "since": dict.fromkeys(("", "started", "prescribed", "treated"), "taking") | {"stopped": "past"},
    "recent": dict.fromkeys(("", "started", "prescribed"), "taking"),
    "now": dict.fromkeys(("", "treated", "used"), "taking"),
    "lasted": {"treated": "used"},
}
TIMES = frozenset((*_MEANINGS, "dated"))
# A drug that was dropped so many months ago has no longer just been dropped.
_MONTHS_TO_PAST = 4


def in_time(said: str, time: Hit, folded: list[str], today: date | None) -> str:
    kind = _period(folded[time.start : time.end], today) if time.value.kind == "dated" else time.value.kind
    return _MEANINGS[kind].get(said, said)


def _period(words: list[str], today: date | None) -> str:
    year = int(words[-1]) if words[-1].isdecimal() else None
    month = next(filter(None, map(month_number, words)), None)
    if today is None or month is None:
        return "recent" if year is None or (today and year >= today.year) else "earlier"
    months = (today.month - month) % 12 if year is None else (today.year - year) * 12 + today.month - month
    return "now" if months <= 0 else "recent" if months < _MONTHS_TO_PAST else "months" if months < 12 else "earlier"
