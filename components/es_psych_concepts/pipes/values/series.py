"""One name with several values, as in "40 in January, 37 in April and 33 today": the latest is the value."""

from typing import NamedTuple

from es_psych_concepts.core.dates import NO_YEAR

from .amounts import Choice, convert
from .choice import after_name, is_linked
from .measures import Measure
from .scanner import Item


class Entry(NamedTuple):
    """A value with the clause that it stands in."""

    choice: Choice
    clause: list[Item]

    def has(self, *roles: str) -> bool:
        return any(item.role in roles for item in self.clause)

    @property
    def date(self) -> str | None:
        return next((item.iso for item in self.clause if item.iso), None)


def latest(first: Choice, items: list[Item], measure: Measure) -> Entry:
    """Values that nothing puts in order, such as the columns of a flattened table, are flagged as ambiguous."""
    clauses = _clauses(items, first, measure)
    entries = [Entry(first, clauses[0])]
    for clause in clauses[1:]:
        choice = after_name(clause[1:], measure)
        if choice and not choice.flag and _is_like(choice.first, first, measure):
            entries.append(Entry(choice, clause))
    ambiguous = Entry(Choice(first.first, entries[-1].choice.last, flag="ambiguous"), [])
    if any(_is_crowded(entry, measure) for entry in entries):
        return ambiguous
    # Upright and supine are two conditions, not two times.
    is_qualified = any(item.text in measure.links for entry in entries[1:] for item in entry.clause)
    if is_qualified or len({entry.choice.number for entry in entries}) == 1:
        return entries[0]
    return _last_in_time(entries) or ambiguous


def _last_in_time(entries: list[Entry]) -> Entry | None:
    if current := [entry for entry in entries if entry.has("now")]:
        return current[0]
    if all(entry.date and NO_YEAR not in entry.date for entry in entries):
        last = max(entries, key=lambda entry: entry.date or "")
        # "2021" is neither before nor after "2021-03".
        is_tied = any(entry is not last and (last.date or "").startswith(entry.date or "") for entry in entries)
        return None if is_tied else last
    if entries[-1].has("arrow", "change"):
        return entries[-1]
    # A later clause with a verb of its own looks back: "72%, was 80%".
    undated = [e for e in entries if not (e.has("date", "earlier") or (e is not entries[0] and e.has("copula")))]
    return undated[0] if len(undated) == 1 else None


def _clauses(items: list[Item], first: Choice, measure: Measure) -> list[list[Item]]:
    """The clause of the first value, and those after it that hold nothing but values and times."""
    clauses: list[list[Item]] = [[]]
    in_brackets = False
    for item in items:
        is_past_first = item.start >= first.last.end
        in_brackets = is_past_first and item.text != ")" and (in_brackets or item.text == "(")
        if not in_brackets and (item.text in (",", ";", "|") or item.role in ("joiner", "arrow")):
            clauses = [*clauses, [item]] if is_past_first else [[item]]
        elif is_past_first and not is_linked(item, measure):
            # The number in "38, now 2 person assist" belongs to the words after it.
            is_whole = item.role == "break" or clauses[-1][-1].role in ("now", "date", "earlier")
            return clauses if is_whole or len(clauses) == 1 else clauses[:-1]
        else:
            clauses[-1].append(item)
    return clauses


def _is_like(amount: Item, first: Choice, measure: Measure) -> bool:
    other = convert(amount, measure) if amount.role == "amount" and amount.unit == first.last.unit else None
    return other is not None and other.flag is None


def _is_crowded(entry: Entry, measure: Measure) -> bool:
    """Whether a second value follows with no word or mark between the two but a date or "now"."""
    rest = [item for item in entry.clause if item.end >= entry.choice.last.end and item.role not in ("date", "now")]
    return any(_is_like(second, entry.choice, measure) for second in rest[1:2])
