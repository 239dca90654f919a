"""Free text: a short prompt, or a fine-tuned model's own, goes in, and the names in the answer become concepts."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from spacy.tokens import Doc

from es_psych_concepts.core.mention import FLAGS, is_affirmed

from ..names import NO_CONCEPT
from ..outline import Item, items_of
from ..questions import Question
from ..reading import check_says_empty, key_of, meaning_of, read_json, says_none, statuses_in
from ..requests import Failure
from .base import LabellingTask

_MAX_STATUS_WORDS = 3
_MAX_DEPTH = 10
# Goes up when an answer is read differently, so that the cache gives no earlier reading.
_READER_VERSION = 2
_UNCLEAR = "the answer had a heading or a list that may be a denial"


class FreeTextTask(LabellingTask):
    """Reads lists, lines and JSON. A name must fill its field: one inside a sentence may be part of a refusal."""

    kind = "free-text"
    default_max_tokens = 512
    tokens_per_word = 40

    def questions(self, doc: Doc) -> list[Question]:
        variables = {"concepts": list(self.vocabulary.concepts.values()), "asks": self.asks}
        read_as = f"{self.kind} {_READER_VERSION} {self.asks} {self.vocabulary.hash}"
        return [self.question(doc.text, variables, read=self._read, read_as=read_as)]

    def _read(self, answer: str, text: str, counts: Counter[str]) -> list[str]:
        is_json = answer.startswith(("{", "[", "```json"))
        items = list(self._json_items(read_json(answer, counts), ()) if is_json else items_of(answer, self._is_name))
        if not items:
            check_says_empty(answer)
        labels, known, unknown = set(), 0, 0
        for item in items:
            read = [self._field(field) for field in (*item.headings, *item.fields)]
            # Fields after the name may quote the note, and so name other concepts.
            concepts = next((concepts for concepts, _ in read if concepts), [])
            meanings = {meaning for _, own in read for meaning in own}
            known += bool(concepts)
            unknown += not (concepts or says_none(item.fields[-1]))
            if concepts and self.asks == "affirmed":
                self._check_is_clear(item, meanings)
            if meanings.isdisjoint(("no", "none")) and (self.asks == "mentioned" or is_affirmed(meanings)):
                labels.update(concepts)
        if unknown and not known:
            raise Failure(NO_CONCEPT, unknown_names=unknown)
        counts["unknown_names"] += unknown
        return sorted(labels)

    def _check_is_clear(self, item: Item, meanings: set[str]) -> None:
        """Words that we do not know may be a denial. So may "niega" be for the second name in "niega A, B"."""
        has_unknown = any(statuses_in(heading) is None and not self._is_name(heading) for heading in item.headings)
        may_inherit = not meanings and not is_affirmed(self._field(item.follows)[1])
        if ((has_unknown or may_inherit) and is_affirmed(meanings)) or {"affirmed", "negated"} <= meanings:
            raise Failure(_UNCLEAR)

    def _is_name(self, field: str) -> bool:
        return bool(self._field(field)[0])

    def _field(self, field: str) -> tuple[list[str], set[str]]:
        """The concepts that a field names, and the statuses that it gives, as in "niega insomnio"."""
        if meaning := meaning_of(field):
            return [], {meaning}
        if concepts := self._names.concepts(field):
            return concepts, set()
        words = key_of(field).split()
        for size in range(1, min(len(words), _MAX_STATUS_WORDS + 1)):
            for status, name in ((words[:size], words[size:]), (words[-size:], words[:-size])):
                meaning = meaning_of(" ".join(status))
                if meaning and (concepts := self._names.concepts(" ".join(name))):
                    return concepts, {meaning}
        return [], statuses_in(field) or set()

    def _json_items(self, value: Any, headings: tuple[str, ...]) -> Iterator[Item]:
        """The fields of each record, such as {"concept": ..., "negated": true}, or of each value and its keys."""
        if len(headings) > _MAX_DEPTH:
            raise Failure("the answer was nested too deeply")
        if isinstance(value, list):
            for each in value:
                yield from self._json_items(each, (*headings, ""))
        elif not isinstance(value, dict):
            yield Item(headings, [str(value)])
        elif self._is_record(value):
            yield Item(headings, list(_record_fields(value)))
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
