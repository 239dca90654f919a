"""The patient's age and sex."""

import json
from bisect import bisect_right
from functools import cached_property

from spacy.tokens import Doc

from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.keys import SECTIONS_KEY
from es_psych_concepts.matching.words import words_of

from ..base import VocabularyPipe
from .clues import Clue, Clues, data_file

SEXES = ("female", "male")
MAX_AGE = 120
_PER_YEAR = {"years": 1, "months": 12, "weeks": 52, "days": 365}
# Notes introduce their patient first.
_OPENING_WORDS = 40
_OPENING_BONUS = 2

Doc.set_extension("age", default=None, force=True)
Doc.set_extension("sex", default=None, force=True)


class Demographics(VocabularyPipe):
    """`psych_demographics`: reads the patient's age and sex, and passes over those of other people.

    Extensions:
        doc._.age: In whole years, or None if the note does not show it.
        doc._.sex: "female", "male" or None.

    Parameters:
        vocabulary: A vocabulary's name or folder, which holds the clues to age, sex and who is meant.

    Example:
        >>> import es_psych_concepts
        >>> nlp = es_psych_concepts.build("diagnosis")
        >>> doc = nlp("Mujer de 34 años. Acude con su padre de 70 años.")
        >>> doc._.age, doc._.sex
        (34, 'female')
    """

    note_columns = {"age": int, "sex": str}

    @cached_property
    def _ages(self) -> Clues:
        return Clues(self.vocabulary, "age", _PER_YEAR)

    @cached_property
    def _sexes(self) -> Clues:
        return Clues(self.vocabulary, "sex", SEXES)

    @cached_property
    def _subjects(self) -> Clues:
        return Clues(self.vocabulary, "subject", ("patient", "someone_else"))

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {fold(word): value for word, value in json.loads(data_file(self.vocabulary, "numbers.json")).items()}

    def __call__(self, doc: Doc) -> Doc:
        others = self._about_others(doc)
        ages, sexes = ([c for c in clues.find(doc) if c.start not in others] for clues in (self._ages, self._sexes))
        doc._.age = self._age(words_of(doc).folded, ages)
        doc._.sex = _vote(sexes)
        return doc

    def _about_others(self, doc: Doc) -> set[int]:
        """The positions in a family history, and from a relative to the sentence's end or the patient's return."""
        words = words_of(doc)
        family = {section.id for section in self.vocabulary.sections if section.flag == "family"}
        positions: set[int] = set()
        for section in doc.spans.get(SECTIONS_KEY, ()):
            if section.label_ in family:
                positions.update(range(words.position(section.start), words.position(section.end)))
        subjects = self._subjects.find(doc)
        starts = [clue.start for clue in subjects] + [len(words)]
        for clue in subjects:
            if clue.kind == "someone_else":
                following = starts[bisect_right(starts, clue.start)]
                positions.update(range(clue.end, min(clue.sentence[1], following)))
        return positions

    def _age(self, folded: list[str], clues: list[Clue]) -> int | None:
        def weight(clue: Clue) -> int:
            return clue.weight + _OPENING_BONUS * (clue.start < _OPENING_WORDS)

        counted = (clue for clue in clues if clue.weight != 0 or clue.start < _OPENING_WORDS)
        # "Edad: 18 meses" is also "Edad: 18", so the smaller unit goes first.
        for clue in sorted(counted, key=lambda clue: (-weight(clue), clue.start, -_PER_YEAR[clue.kind])):
            number = self._number(folded[clue.start : clue.end])
            if number is not None and number // _PER_YEAR[clue.kind] <= MAX_AGE:
                return number // _PER_YEAR[clue.kind]
        return None

    def _number(self, words: list[str]) -> int | None:
        whole = words[0].replace(",", ".").partition(".")[0]
        if whole.isdecimal():
            return int(whole) if len(whole) <= 3 else None
        return sum(self._numbers[word] for word in words) if set(words) <= set(self._numbers) else None


def _vote(clues: list[Clue]) -> str | None:
    for weight in sorted({clue.weight for clue in clues}, reverse=True):
        female, male = (sum(clue.kind == sex and clue.weight == weight for clue in clues) for sex in SEXES)
        if female != male:
            return "female" if female > male else "male"
    return None
