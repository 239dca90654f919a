"""The findings as the table NOTE_NLP of the OMOP Common Data Model 5.4."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import count
from operator import itemgetter
from typing import Any

from es_psych_concepts.core.mention import FLAGS, Mention, is_affirmed
from es_psych_concepts.io.writers import Schema, Word

from ..results import Result
from ..tables import Tables
from .concepts import hpo_terms
from .medications import Mentioned, medications_in

NOTE_NLP: Schema = {
    **{"note_nlp_id": int, "note_id": int, "section_concept_id": int, "snippet": str, "offset": Word},
    **{"lexical_variant": str, "note_nlp_concept_id": int, "note_nlp_source_concept_id": int, "nlp_system": Word},
    **{"nlp_date": date, "nlp_datetime": Word, "term_exists": Word, "term_temporal": Word, "term_modifiers": str},
}
NOTE_NLP_KEY: Schema = {"omop_note_id": int, "note_id": str, "patient_id": str}
_NO_CONCEPT = 0
_MAX_INTEGER = 2**31 - 1
_INTEGER = re.compile(r"0|[1-9][0-9]{0,9}")
# OMOP takes 250 characters, and a CSV file may add an apostrophe.
_MAX_TEXT = 249
# Its sentence, start and words, whether it exists, when, and its modifiers.
_Term = tuple[str | None, int, str, bool, str, dict[str, object]]


def are_integers(note_ids: Iterable[str]) -> bool:
    """007 is none, since it would become the same as 7."""
    return all(_INTEGER.fullmatch(each) and int(each) <= _MAX_INTEGER for each in note_ids)


def omop_id(note: int, result: Result, keeps_ids: bool) -> int:
    return int(result.note_id) if keeps_ids else note + 1


def note_nlp_rows(
    results: Iterable[tuple[int, Result]], tables: Tables, keeps_ids: bool, system: str, day: str
) -> Iterator[list[Any]]:
    numbers = count(1)
    for note, result in results:
        terms = [*map(_term, result.mentions), *map(_drug, medications_in(result, tables))]
        for snippet, start, text, exists, temporal, modifiers in sorted(terms, key=itemgetter(1)):
            place = next(numbers), omop_id(note, result, keeps_ids), _NO_CONCEPT, snippet, str(start), text[:_MAX_TEXT]
            listed = ";".join(f"{name}={value}" for name, value in modifiers.items() if value is not None)
            yield [*place, _NO_CONCEPT, _NO_CONCEPT, system, day, None, "Y" if exists else "N", temporal, listed]


def _drug(drug: Mentioned) -> _Term:
    modifiers = {name: drug[name] for name in ("ingredient", "atc", "action", "daily_mg")}
    temporal = "past" if drug["action"] in ("past", "stopped") else "present"
    return None, drug["start"], " ".join(drug["text"].split()), drug["action"] != "other", temporal, modifiers


def _term(mention: Mention) -> _Term:
    modifiers: dict[str, object] = {"concept": mention.label}
    if term := hpo_terms().get(mention.label):
        modifiers |= {"hpo": term.id, "hpo_match": term.match}
    modifiers |= {flag: str(flag in mention.flags).lower() for flag in FLAGS}
    temporal = mention.extra.get("event_date") or ("past" if "historical" in mention.flags else "present")
    snippet = _around(mention.text, mention.sentence)
    return snippet, mention.start, " ".join(mention.text.split()), is_affirmed(mention.flags), temporal, modifiers


def _around(text: str, sentence: str) -> str:
    """As much of the sentence as fits, with the mention in it."""
    text, sentence = " ".join(text.split()), " ".join(sentence.split())
    start = max(0, min(sentence.find(text) - max(0, _MAX_TEXT - len(text)) // 2, len(sentence) - _MAX_TEXT))
    return sentence[start : start + _MAX_TEXT]
