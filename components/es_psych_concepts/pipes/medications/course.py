"""From what each mention says to what the note as a whole says of the drug."""

from itertools import pairwise

from .items import Item

_PLAIN = ("started", "stopped", "past", "other")
# A mention that says one of these, or nothing, takes its action from the drug's other mentions where they give one.
_OPEN = ("", "treated", "used", "given", "taking", "changed", "considered")


def settle(items: list[Item]) -> None:
    by_drug: dict[str, list[Item]] = {}
    for item in items:
        by_drug.setdefault(item.drug, []).append(item)
    for mentions in by_drug.values():
        _settle_drug(mentions)


def _settle_drug(mentions: list[Item]) -> None:
    ended = taken = False
    for item in mentions:
        if item.said == "prescribed":
            item.said = "taking" if taken else "started"
        taken = item.said in ("taking", "changed") or (taken and item.said in _OPEN)
        # A start under the heading of the past is old, unless the note goes on to prescribe the drug.
        if item.said == "started_before":
            item.said = "started" if item is not mentions[-1] and not mentions[-1].said else "used"
        # A drug that had been dropped, and is then prescribed in the plan, is begun again.
        if ended and not item.said and item.dose.is_regular and item.is_in_plan:
            item.said = "started"
        elif ended and item.said in ("taking", "changed") and item.dose.is_regular:
            item.said = "goes_on"
        ended = item.said in ("stopped", "past") or (ended and item.said in _OPEN)
    events = [item for item in mentions if item.said in ("started", "stopped")]
    unsaid = "" if events else _unsaid(mentions)
    # The last start or stop so far, or else the first to come.
    event = events[0] if events else None
    for item in mentions:
        event = item if item.said in ("started", "stopped") else event
        if item.said in _PLAIN or item.said == "goes_on":
            item.action = item.said.replace("goes_on", "taking")
        elif event:
            item.action = _beside_event(item, event)
        else:
            item.action = {"considered": "other", "taking": "taking", "changed": "taking"}.get(item.said, unsaid)


def _beside_event(item: Item, event: Item) -> str:
    earlier = event.start < item.start
    if event.said == "stopped":
        return "other" if item.said == "considered" and earlier else "stopped"
    if earlier or item.said in ("", "treated", "given", "considered"):
        return "started"
    return "past" if item.said == "used" else "taking"


def _unsaid(mentions: list[Item]) -> str:
    """The action of a drug that the note neither starts nor stops in so many words."""
    said = {item.said for item in mentions}
    prescribed = [item for item in mentions if item.said in ("", "given") and (item.pieces or item.is_in_plan)]
    if said & {"taking", "changed", "goes_on"}:
        return "taking"
    if not prescribed and said & {"past", "used"}:
        return "past"
    if not prescribed and said & {"other", "considered"} and "treated" not in said:
        return "other"
    if not prescribed or said & {"treated", "used"}:
        return "taking"
    is_new = mentions[0].is_likely_new and all(_is_handed_over(item) or item.is_in_plan for item in prescribed)
    return "started" if is_new or "considered" in said or all(map(_is_one_off, prescribed)) else "taking"


def _is_handed_over(item: Item) -> bool:
    return item.said == "given" or ("oral" in item.dose.marks and not item.dose.is_regular)


def _is_one_off(item: Item) -> bool:
    """What a nurse gives as needed was ordered before."""
    was_ordered = item.is_depot or (item.said == "given" and item.dose.is_as_needed)
    return not was_ordered and not item.dose.marks.isdisjoint(("once", "injected"))


def daily_mg(item: Item) -> float | None:
    """An amount with no frequency is the day's only in a lasting treatment, and where it can hardly be a part of it."""
    dose, (ingredient, *others) = item.dose, item.name.ingredients
    if item.action == "other" or item.is_depot or others:
        return None
    if item.said == "given" and dose.moments == 1:
        return None
    if dose.lone_mg is None or item.said == "given" or item.action == "stopped":
        return dose.daily_mg
    # With no verb, an odd number may be a blood level. After "subo", an amount may be the size of the step.
    is_level = item.cue is not None and item.cue.value.kind == "measured"
    is_bare_dose = not is_level and (item.follows_verb or (len(item.pieces) == 1 and _is_round(dose.lone_mg)))
    is_dose = item.said != "changed" and (dose.has_unit or is_bare_dose)
    is_large = ingredient.whole_from_mg is not None and dose.lone_mg >= ingredient.whole_from_mg
    is_whole = dose.is_reached or (is_dose and is_large)
    return dose.lone_mg if is_whole and ingredient.is_plausible(dose.lone_mg) else None


def _is_round(mg: float) -> bool:
    return mg % (25 if mg > 60 else 2.5) == 0


def add_up_lines(items: list[Item]) -> None:
    """Two strengths of a drug, each with its times of day, make one daily dose."""
    runs = [[item] for item in items[:1]]
    for last, item in pairwise(items):
        if _adds_to(last, item):
            runs[-1].append(item)
        else:
            runs.append([item])
    for run in (run for run in runs if len(run) > 1):
        total = sum(each.daily_mg or 0 for each in run)
        for each in run:
            each.daily_mg = total


def _adds_to(last: Item, item: Item) -> bool:
    is_next = item.drug == last.drug and item.start - last.end <= 3 and item.cue in (None, last.cue)
    if not is_next or not all(each.daily_mg and each.dose.is_by_moments for each in (last, item)):
        return False
    return [each[3:] for each in item.pieces] != [each[3:] for each in last.pieces]
