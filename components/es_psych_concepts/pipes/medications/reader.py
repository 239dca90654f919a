"""Read the medications of a note: first the names, and then only the words around them."""

from spacy.tokens import Doc

from es_psych_concepts.core.spans import note_date_of
from es_psych_concepts.matching.automaton import Search
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.vocabulary import Vocabulary

from .course import add_up_lines, daily_mg, settle
from .cues import Cues, reason_for
from .doses import dose_of
from .items import Item, attach_pieces, items_of, stretches_of
from .names import Names
from .pieces import Pieces
from .setting import place
from .wordings import DRUG, Hit, Hits, Wordings, longest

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
            if not (names := self.names.find(words)):
                named.append([])
                continue
            in_names = [position for start, name in names for position in range(start, start + len(name.words))]
            texts, sentences = words.texts.replaced(in_names, DRUG), words.sentences(doc)
            named.append(items := items_of(names, words, sentences))
            searches.append(Search(texts, stretches_of(items, words, sentences)))
        hits = self.wordings.find(searches)
        return [items and self._judge(doc, items, next(hits)) for doc, items in zip(docs, named, strict=True)]

    def _judge(self, doc: Doc, items: list[Item], hits: Hits) -> list[Item]:
        words = words_of(doc)
        leads = sorted(
            (hit for hit in hits.scope if hit.value.kind in ("later_dose", "other_drug")), key=lambda hit: hit.end
        )
        attach_pieces(items, words, Pieces(words, hits.doses), leads)
        joints = {hit.start for hit in hits.doses if hit.value.kind in ("and", "range")}
        Cues(items, words, hits.actions, hits.scope, joints, note_date_of(doc)).read()
        for item in (item for item in items if item.pieces):
            is_changed = item.said == "changed" or (item.cue is not None and item.said == "used")
            item.dose = dose_of(item.pieces, item.name.ingredients[0], is_changed)
            item.is_depot = item.is_depot or "depot" in item.dose.marks
        sure = {item.drug for item in items if not item.name.is_unsure}
        items = [item for item in items if item.drug in sure or _is_borne_out(item, bool(sure))]
        place(doc, words, items, hits.scope, self._section_flags)
        settle(items)
        _find_reasons(items, hits.reasons)
        for item in items:
            item.daily_mg = daily_mg(item)
        add_up_lines(items)
        return items


def _find_reasons(items: list[Item], hits: list[Hit]) -> None:
    """A reason that is given beside one mention of an ending holds for the others."""
    reasons, found = longest(hits), {}
    for number, item in enumerate(items if reasons else ()):
        if item.action in ("stopped", "past"):
            item.reason = reason_for(item, items[max(0, number - _NEIGHBOURS) : number + _NEIGHBOURS], reasons)
            found.update({(item.drug, item.action): item.reason} if item.reason else {})
    for item in items if found else ():
        item.reason = item.reason or found.get((item.drug, item.action))


def _is_borne_out(item: Item, is_among_drugs: bool) -> bool:
    """Whether an abbreviation has a fitting dose, or a verb that is said of drugs right before it."""
    if amount := item.dose.daily_mg or ((item.dose.has_unit or is_among_drugs) and item.dose.lone_mg):
        return item.name.ingredients[0].is_plausible(amount)
    return item.is_beside_verb or any(piece.kind in ("amount", "schedule") for piece in item.pieces)
