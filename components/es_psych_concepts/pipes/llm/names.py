"""From the name that a model gives a concept to the concept's id."""

from collections import Counter
from functools import cached_property

from es_psych_concepts.matching.automaton import Automaton
from es_psych_concepts.matching.notation import Notation
from es_psych_concepts.matching.tokenizer import TOKEN
from es_psych_concepts.vocabulary import Phrase, Vocabulary

from .reading import key_of
from .requests import Failure

NO_CONCEPT = "the answer named no concept of the vocabulary"
_MAX_NAME_LENGTH = 200


class Names:
    """A name is a concept's id, its name, or the whole of one of its phrases."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        concepts = vocabulary.concepts.values()
        self._ids = {_squeezed(c.name): c.id for c in concepts if c.name} | {_squeezed(c.id): c.id for c in concepts}

    @cached_property
    def _phrases(self) -> Automaton[Phrase]:
        notation = Notation(self._vocabulary)
        return Automaton(notation, [(notation.parse(phrase.text), phrase) for phrase in self._vocabulary.phrases])

    def concepts_of_each(self, names: list[object], counts: Counter[str]) -> list[list[str]]:
        """An answer of which no name is known may be a refusal, or about something else, so it fails."""
        found = [self.concepts(name) for name in names]
        if found and not any(found):
            raise Failure(NO_CONCEPT, unknown_names=len(found))
        counts["unknown_names"] += found.count([])
        return found

    def concepts(self, name: object) -> list[str]:
        if not isinstance(name, str) or not 0 < len(name) <= _MAX_NAME_LENGTH:
            return []
        if concept := self._ids.get(_squeezed(name)):
            return [concept]
        words = [word for word in TOKEN.findall(name) if word.isalnum()]
        matches = self._phrases.find(words, 0, len(words))
        whole = [match.value for match in matches if match.outer_end - match.outer_start == len(words)]
        return sorted({phrase.concept for phrase in whole} - {phrase.concept for phrase in whole if phrase.excludes})


def _squeezed(name: str) -> str:
    return key_of(name).replace(" ", "")
