"""What the kind of note, and a drug's place in it, say where the drug's own sentence does not."""

from bisect import bisect_right
from collections.abc import Mapping
from operator import attrgetter

from spacy.tokens import Doc

from es_psych_concepts.core.keys import MENTIONS_KEY, SECTIONS_KEY
from es_psych_concepts.core.spans import flags_of
from es_psych_concepts.matching.words import Words

from .items import Item, title_end
from .pieces import MOST_TABLETS
from .wordings import Hit

_KINDS_OF_NOTE = ("opening", "discharge", "follow_up")
# Notes of first visits, emergencies and admissions have one of these sets of sections.
_OPENING_SECTIONS = {"family_history"}, {"past_history", "reason_for_visit"}, {"past_history", "present_illness"}
_BEFORE_THE_STAY = ("past_history", "reason_for_visit", "present_illness")
# Whatever its headings, a note gives its plan after this share of its words, in so many last words, or after a
# diagnosis that does not open it.
_PLAN_SHARE, _PLAN_WORDS = 0.6, 25
_WORDS_TO_FINDING = 8
_END = attrgetter("end")


def place(doc: Doc, words: Words, items: list[Item], scope: list[Hit], flags: Mapping[str, str]) -> None:
    """`flags` has the flag that each section gives to what is in it."""
    sections = [(span.start, span.end, span.label_) for span in doc.spans.get(SECTIONS_KEY, ())]
    kind, plan_start = _kind_of_note(words, scope, {each[2] for each in sections}), _plan_start(words, sections)
    _set_aside_relatives(doc, words, items, [hit.start for hit in scope if hit.value.kind == "relative"])
    for item in items:
        token = words.tokens[item.name_start]
        number = bisect_right(sections, (token + 1,)) - 1
        section = sections[number][2] if number >= 0 and token < sections[number][1] else ""
        item.is_in_plan = section == "plan" or item.start >= plan_start
        _place_in_section(item, section, flags.get(section, ""))
        if kind == "follow_up" and item.is_in_list and item.said == "prescribed":
            item.said = ""
        elif kind == "discharge" and section not in _BEFORE_THE_STAY and _is_undated_treatment(item):
            item.said, item.is_in_plan = "", True
    # A drug that is only listed is new if care opens here, if one of its class is stopped, or if the note gives the
    # drugs in use and leaves it out.
    replaced = {item.name.ingredients[0].drug_class for item in items if item.said == "stopped"}
    in_use = {item.drug for item in items if item.said == "taking" and not item.is_in_plan}
    are_new = kind in ("opening", "discharge") or len(in_use) > 1
    for item in items:
        item.is_likely_new = are_new or item.name.ingredients[0].drug_class in replaced


def _kind_of_note(words: Words, scope: list[Hit], sections: set[str]) -> str:
    end = title_end(words)
    title = next((hit.value.kind for hit in scope if hit.start < end and hit.value.kind in _KINDS_OF_NOTE), "")
    return title or ("opening" if any(map(sections.issuperset, _OPENING_SECTIONS)) else "")


def _plan_start(words: Words, sections: list[tuple[int, int, str]]) -> float:
    diagnoses = (words.position(start) for start, _, label in sections if label == "diagnosis")
    late = (start for start in diagnoses if start > len(words) * _PLAN_SHARE / 2)
    return min(len(words) * _PLAN_SHARE, len(words) - _PLAN_WORDS, *late)


def _is_undated_treatment(item: Item) -> bool:
    return item.said in ("", "treated", "used") and (item.cue is None or item.cue.value.kind in ("treated", "used"))


def _place_in_section(item: Item, section: str, flag: str) -> None:
    is_prescribed = item.dose.is_regular and item.said in ("started", "prescribed", "changed")
    if "level" in item.dose.marks and not item.said:
        item.said = "treated"
    elif _is_overdose(item) or (flag == "family" and not is_prescribed):
        item.said = "other"
    elif flag == "historical" and item.said in ("", "treated", "given"):
        item.said = "taking" if item.pieces and not item.said else "used"
    elif flag == "historical" and item.said in ("started", "prescribed"):
        item.said = "started_before"
    elif section == "medication" and item.said in ("", "treated") and not item.is_in_plan:
        item.said = "taking"


def _is_overdose(item: Item) -> bool:
    """Many tablets may also be what the box holds, and a large amount a slip of the pen."""
    dose, was_taken = item.dose, item.said == "used"
    is_many = dose.tablets_at_once > MOST_TABLETS and (was_taken or item.start < item.name_start)
    is_much = was_taken and (dose.lone_mg or 0) > (item.name.ingredients[0].max_mg or float("inf"))
    return not dose.is_regular and (is_many or is_much)


def _set_aside_relatives(doc: Doc, words: Words, items: list[Item], relatives: list[int]) -> None:
    """A drug that follows a relative's symptom is that relative's, unless it is prescribed here."""
    findings = None
    for item in items if relatives else ():
        number = bisect_right(relatives, item.start)
        if not number or relatives[number - 1] < item.sentence[0] or item.is_order or item.said == "started":
            continue
        if findings is None:
            findings = sorted(doc.spans.get(MENTIONS_KEY, ()), key=_END)
        number = bisect_right(findings, words.tokens[item.start], key=_END)
        first = words.tokens[max(item.sentence[0], item.start - _WORDS_TO_FINDING)]
        if number and findings[number - 1].end > first and "family" in flags_of(findings[number - 1]):
            item.said, item.cue = "other", None
