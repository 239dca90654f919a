"""From what each mention says to what the note as a whole says of the drug."""

from collections.abc import Callable

from .items import Item
from .pieces import MOST_TABLETS

_PLAIN = ("started", "stopped", "past", "other")
# A mention that says one of these, or nothing, takes its action from the drug's other mentions where they give one.
_OPEN = ("", "treated", "used", "given", "taking", "changed", "considered")


def place_in_section(item: Item, section: str, flag: str) -> None:
    """Let the section, and the kind of dose, speak where the sentence does not."""
    dose = item.dose
    if "level" in dose.marks and not item.said:
        item.said = "treated"
    elif (
        dose.tablets_at_once > MOST_TABLETS
        and item.start < item.name_start
        and not dose.is_regular
        or flag == "family"
        and not (dose.is_regular and item.said in ("started", "prescribed", "changed"))
    ):
        item.said = "other"
    elif flag == "historical" and item.said in ("", "treated", "given"):
        item.said = "taking" if dose.is_regular and not item.said else "used"
    elif flag == "historical" and item.said in ("started", "prescribed"):
        item.said = "started_before"
    elif section == "medication" and item.said in ("", "treated"):
        item.said = "taking"


def settle(mentions: list[Item], is_likely_new: bool, is_in_plan: Callable[[Item], bool]) -> None:
    """Set the actions of one drug's mentions."""
    ended = taken = False
    for item in mentions:
        if item.said == "prescribed":
            item.said = "taking" if taken else "started"
        taken = item.said in ("taking", "changed") or (taken and item.said in _OPEN)
        # A start under the heading of the past is old, unless the note goes on to prescribe the drug.
        if item.said == "started_before":
            item.said = "started" if item is not mentions[-1] and not mentions[-1].said else "used"
        # A drug that had been dropped, and is then prescribed in the plan, is begun again.
        if ended and not item.said and item.dose.is_regular and is_in_plan(item):
            item.said = "started"
        elif ended and item.said in ("taking", "changed") and item.dose.is_regular:
            item.said = "goes_on"
        ended = item.said in ("stopped", "past") or (ended and item.said in _OPEN)
    events = [item for item in mentions if item.said in ("started", "stopped")]
    unsaid = _unsaid(mentions, is_likely_new, is_in_plan)
    for item in mentions:
        if item.said in _PLAIN or item.said == "goes_on":
            item.action = item.said.replace("goes_on", "taking")
        elif events:
            item.action = _beside_event(item, events)
        else:
            item.action = {"considered": "other", "taking": "taking", "changed": "taking"}.get(item.said, unsaid)


def _beside_event(item: Item, events: list[Item]) -> str:
    earlier = [event for event in events if event.start < item.start]
    event = earlier[-1] if earlier else events[0]
    if event.said == "stopped":
        return "other" if item.said == "considered" and earlier else "stopped"
    if earlier or item.said in ("", "treated", "given", "considered"):
        return "started"
    return "past" if item.said == "used" else "taking"


def _unsaid(mentions: list[Item], is_likely_new: bool, is_in_plan: Callable[[Item], bool]) -> str:
    """The action of a drug that the note neither starts nor stops in so many words."""
    said = {item.said for item in mentions}
    prescribed = [item for item in mentions if item.said in ("", "given") and (item.pieces or is_in_plan(item))]
    if said & {"taking", "changed", "goes_on"}:
        return "taking"
    if not prescribed and said & {"past", "used"}:
        return "past"
    if not prescribed and said & {"other", "considered"} and "treated" not in said:
        return "other"
    if not prescribed or said & {"treated", "used"}:
        return "taking"
    is_one_off = all(item.dose.marks & {"once", "injected"} and not item.is_depot for item in prescribed)
    is_new = "considered" in said or (is_likely_new and all(map(is_in_plan, prescribed)))
    return "started" if is_one_off or is_new else "taking"


def daily_mg(item: Item) -> float | None:
    """An amount with no frequency is the day's only in a lasting treatment, and where it can hardly be a part of it."""
    dose, (ingredient, *others) = item.dose, item.name.ingredients
    if item.action == "other" or item.is_depot or others:
        return None
    if dose.lone_mg is None or item.said == "given" or item.action == "stopped":
        return dose.daily_mg
    # With no verb, a bare number may be a blood level. After "subo", an amount may be the size of the step.
    is_dose = item.said != "changed" and (dose.has_unit or item.follows_verb)
    is_large = ingredient.whole_from_mg is not None and dose.lone_mg >= ingredient.whole_from_mg
    is_whole = dose.is_reached or (is_dose and is_large)
    return dose.lone_mg if is_whole and ingredient.is_plausible(dose.lone_mg) else None


def add_up_lines(items: list[Item]) -> None:
    """Two strengths of a drug, each with its times of day, make one daily dose."""
    run: list[Item] = []
    for item in [*items, None]:
        if not (item and run and _adds_to(run[-1], item)):
            total = sum(each.daily_mg or 0 for each in run)
            for each in run if len(run) > 1 else ():
                each.daily_mg = total
            run = []
        run += [item] if item else []


def _adds_to(last: Item, item: Item) -> bool:
    is_next = item.drug == last.drug and item.start - last.end <= 3 and item.cue in (None, last.cue)
    is_repeat = [each[3:] for each in item.pieces] == [each[3:] for each in last.pieces]
    return is_next and not is_repeat and all(each.daily_mg and each.dose.is_by_moments for each in (last, item))
