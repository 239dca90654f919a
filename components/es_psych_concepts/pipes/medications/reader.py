"""Read the medications of a note: first the names, and then only the words around them."""

from bisect import bisect_right

from spacy.tokens import Doc

from es_psych_concepts.core.keys import SECTIONS_KEY
from es_psych_concepts.matching.automaton import Search
from es_psych_concepts.matching.words import Words, words_of
from es_psych_concepts.vocabulary import Vocabulary

from .course import add_up_lines, daily_mg, place_in_section, settle
from .cues import Cues, reason_for
from .doses import dose_of
from .items import TITLE_WORDS, Item, attach_pieces, items_of, stretches_of
from .names import Names
from .pieces import Pieces
from .wordings import DRUG, Hits, Wordings, longest

# Notes of first visits, emergencies and admissions have these sections.
_OPENING_SECTIONS = frozenset(("reason_for_visit", "present_illness"))
# Whatever its headings, a note gives its plan after this share of its words, or in so many last words.
_PLAN_SHARE, _PLAN_WORDS = 0.6, 25
# How many mentions on each side may claim the reason for a stop.
_NEIGHBOURS = 4


class Reader:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.names, self.wordings = Names(vocabulary), Wordings(vocabulary)
        self._section_flags = {section.id: section.flag for section in vocabulary.sections}

    def read(self, docs: list[Doc]) -> list[list[Item]]:
        named: list[list[Item]] = []
        searches = []
        for words, doc in zip(map(words_of, docs), docs, strict=True):
            if not (names := self.names.find(words.folded)):
                named.append([])
                continue
            texts, sentences = words.texts.copy(), words.sentences(doc)
            for start, name in names:
                texts[start : start + len(name.words)] = [DRUG] * len(name.words)
            named.append(items := items_of(names, words, sentences))
            searches.append(Search(texts, stretches_of(items, words, sentences)))
        hits = self.wordings.find(searches)
        return [items and self._judge(doc, items, next(hits)) for doc, items in zip(docs, named, strict=True)]

    def _judge(self, doc: Doc, items: list[Item], hits: Hits) -> list[Item]:
        words = words_of(doc)
        hits.scope.sort(key=lambda hit: hit.end)
        attach_pieces(items, words, Pieces(words.folded, hits.doses), hits.scope)
        joints = {hit.start for hit in hits.doses if hit.value.kind in ("and", "range")}
        Cues(items, words, hits.actions, hits.scope, joints).read()
        for item in items:
            is_changed = item.said == "changed" or (item.cue is not None and item.said == "used")
            item.dose = dose_of(item.pieces, item.name.ingredients[0], is_changed)
            item.is_depot = item.is_depot or "depot" in item.dose.marks
        sure = {item.drug for item in items if not item.name.is_unsure}
        items = [item for item in items if item.drug in sure or _is_borne_out(item)]
        self._settle(doc, words, items, hits)
        return items

    def _settle(self, doc: Doc, words: Words, items: list[Item], hits: Hits) -> None:
        sections = [(span.start, span.end, span.label_) for span in doc.spans.get(SECTIONS_KEY, ())]
        section_of: dict[Item, str] = {}
        by_drug: dict[str, list[Item]] = {}
        for item in items:
            token = words.tokens[item.name_start]
            number = bisect_right(sections, (token + 1,)) - 1
            section_of[item] = section = sections[number][2] if number >= 0 and token < sections[number][1] else ""
            place_in_section(item, section, self._section_flags.get(section, ""))
            by_drug.setdefault(item.drug, []).append(item)
        title = next((hit for hit in hits.scope if hit.value.kind == "opens_care" and hit.start < TITLE_WORDS), None)
        opens_care = bool(title.value.value) if title else any(each[2] in _OPENING_SECTIONS for each in sections)
        # A drug that is only listed is new if care opens here, or if one of its class is stopped.
        replaced = {item.name.ingredients[0].drug_class for item in items if item.said == "stopped"}
        plan_start = min(len(words) * _PLAN_SHARE, len(words) - _PLAN_WORDS)
        for mentions in by_drug.values():
            is_likely_new = opens_care or mentions[0].name.ingredients[0].drug_class in replaced
            settle(mentions, is_likely_new, lambda item: section_of[item] == "plan" or item.start >= plan_start)
        reasons, found = longest(hits.reasons), {}
        for number, item in enumerate(items):
            item.daily_mg = daily_mg(item)
            if reasons and item.action in ("stopped", "past"):
                item.reason = reason_for(item, items[max(0, number - _NEIGHBOURS) : number + _NEIGHBOURS], reasons)
                found.update({(item.drug, item.action): item.reason} if item.reason else {})
        for item in items:
            item.reason = item.reason or found.get((item.drug, item.action))
        add_up_lines(items)


def _is_borne_out(item: Item) -> bool:
    """Whether an abbreviation has a fitting dose, or a verb that is said of drugs right before it."""
    if amount := item.dose.daily_mg or (item.dose.has_unit and item.dose.lone_mg):
        return item.name.ingredients[0].is_plausible(amount)
    return item.is_beside_verb or any(piece.kind in ("amount", "schedule") for piece in item.pieces)
