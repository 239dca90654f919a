"""Free text, for a fine-tuned model: its own prompt goes in, and the names in its answer are mapped to concepts."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from spacy.tokens import Doc

from es_psych_concepts.core.mention import FLAGS, is_affirmed

from ..names import NO_CONCEPT
from ..questions import Question
from ..reading import check_says_empty, key_of, meaning_of, read_json, says_none
from ..requests import Failure
from .base import LabellingTask

_BULLET = re.compile(r"^\s*(\d+[.)]|[-*•#]+)\s+")
_ITEM = re.compile(r"(?:\([^()]*\)|[^,;])+")
_FIELD_EDGE = re.compile(r"[():=,;|]|\s[-–—]\s")
_MAX_STATUS_WORDS = 3
_MAX_DEPTH = 10


class FreeTextTask(LabellingTask):
    """Reads lists, lines and JSON. A name must fill its field: one inside a sentence may be part of a refusal."""

    kind = "free-text"
    default_max_tokens = 512

    def questions(self, doc: Doc) -> list[Question]:
        variables = {"concepts": list(self.vocabulary.concepts.values())}
        read_as = f"{self.kind} {self.asks} {self.vocabulary.hash}"
        return [self.question(doc.text, variables, read=self._read, read_as=read_as)]

    def _read(self, answer: str, text: str, counts: Counter[str]) -> list[str]:
        is_json = answer.startswith(("{", "[", "```json"))
        items = list(self._json_items(read_json(answer, counts), ()) if is_json else _text_items(answer))
        if not items:
            check_says_empty(answer)
        labels, known, unknown = set(), 0, 0
        for fields in items:
            read = [self._field(field) for field in fields]
            # Fields after the name may quote the note, and so name other concepts.
            concepts = next((concepts for concepts, _ in read if concepts), [])
            meanings = {meaning for _, meaning in read if meaning}
            known += bool(concepts)
            unknown += not (concepts or says_none(fields[-1]))
            if meanings.isdisjoint(("no", "none")) and (self.asks == "mentioned" or is_affirmed(meanings)):
                labels.update(concepts)
        if unknown and not known:
            raise Failure(NO_CONCEPT, unknown_names=unknown)
        counts["unknown_names"] += unknown
        return sorted(labels)

    def _field(self, field: str) -> tuple[list[str], str | None]:
        """The concepts that a field names, and the status that it gives, as in "niega insomnio"."""
        if meaning := meaning_of(field):
            return [], meaning
        if concepts := self._names.concepts(field):
            return concepts, None
        words = key_of(field).split()
        for size in range(1, min(len(words), _MAX_STATUS_WORDS + 1)):
            for status, name in ((words[:size], words[size:]), (words[-size:], words[:-size])):
                meaning = meaning_of(" ".join(status))
                if meaning and (concepts := self._names.concepts(" ".join(name))):
                    return concepts, meaning
        return [], None

    def _json_items(self, value: Any, headings: tuple[str, ...]) -> Iterator[list[str]]:
        """The fields of each record, such as {"concept": ..., "negated": true}, or of each value and its keys."""
        if len(headings) > _MAX_DEPTH:
            raise Failure("the answer was nested too deeply")
        if isinstance(value, list):
            for each in value:
                yield from self._json_items(each, (*headings, ""))
        elif not isinstance(value, dict):
            yield [*headings, str(value)]
        elif self._is_record(value):
            yield [*headings, *_record_fields(value)]
        else:
            for key, each in value.items():
                yield from self._json_items(each, (*headings, key))

    def _is_record(self, value: dict[str, Any]) -> bool:
        is_flat = not any(isinstance(each, dict) for each in value.values())
        has_name = any(map(self._names.concepts, value.values())) and not any(map(self._names.concepts, value))
        return is_flat and has_name


def _record_fields(record: dict[str, Any]) -> Iterator[str]:
    for key, value in record.items():
        if meaning_of(key) in FLAGS:
            if value and not says_none(str(value)):
                yield key
        elif meaning_of(key) == "affirmed":
            yield str(value)
        else:
            values = value if isinstance(value, list) else [value]
            yield from (each for each in values if isinstance(each, str) and meaning_of(each) != "none")


def _text_items(answer: str) -> Iterator[list[str]]:
    """The fields of each item in lines and lists. A status that heads a line or a list holds for all of it."""
    heading = ""
    for line in answer.splitlines():
        line = _BULLET.sub("", line).strip("* \t")
        title, colon, rest = line.partition(":")
        if colon and not key_of(rest):
            heading = title
            continue
        items: list[list[str]] = []
        for item in filter(key_of, _ITEM.findall(line)):
            fields = list(filter(key_of, _FIELD_EDGE.split(item)))
            if items and all(map(meaning_of, fields)):  # "insomnio: presente, familiar"
                items[-1] += fields
            else:
                items.append([heading, title if colon and meaning_of(title) else "", *fields])
        yield from items
