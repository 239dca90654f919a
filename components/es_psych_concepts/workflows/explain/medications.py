"""What was read of each medication in a text, and from which words."""

from collections.abc import Iterator

from spacy.language import Language
from spacy.tokens import Doc

from es_psych_concepts.matching.words import words_of
from es_psych_concepts.pipes.medications.component import Medications
from es_psych_concepts.pipes.medications.items import Item


def medication_lines(nlp: Language, doc: Doc) -> list[tuple[Item, list[str]]]:
    readers = (pipe.reader for _, pipe in nlp.pipeline if isinstance(pipe, Medications))
    return [(item, list(_lines(doc, item))) for reader in readers for item in reader.read([doc])[0]]


def _lines(doc: Doc, item: Item) -> Iterator[str]:
    def quote(start: int, end: int) -> str:
        return '"' + " ".join(words_of(doc).span(doc, start, end).text.split()) + '"'

    ingredients, mg = item.name.ingredients, item.daily_mg
    facts = {
        item.action: True,
        f"{mg or 0:g} mg a day": mg,
        "which is implausible": mg and not ingredients[0].is_plausible(mg),
        "as needed": item.dose.is_as_needed,
        "depot": item.is_depot,
        f"reason {item.reason}": item.reason,
    }
    told = ", ".join(fact for fact, holds in facts.items() if holds)
    drugs = " and ".join(each.id for each in ingredients)
    yield f"  {quote(item.name_start, item.name_end)} is the medication {drugs}: {told}"
    if item.cue:
        start, end, rule, *_ = item.cue
        yield f"      its cue is {quote(start, end)} ({rule.kind}), {rule.line.place}"
    if item.action != item.said:
        yield "      its action follows from the section, the kind of note and the drug's other mentions"
    if item.pieces:
        verdict = "" if mg else ", which gives no sure daily dose"
        words = quote(item.pieces[0].start, max(each.end for each in item.pieces))
        yield f"      its dose is read from {words}{verdict}"
