"""The patient's age and sex."""

import json
from bisect import bisect_right
from functools import cached_property

from spacy.tokens import Doc

from es_psych_concepts.core.extensions import on_doc
from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.keys import SECTIONS_KEY
from es_psych_concepts.matching.automaton import Search
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.vocabulary import Vocabulary

from ..base import VocabularyPipe
from ..batches import InBatches
from ..clues import Clue, Clues, data_file, whole_note

SEXES = ("female", "male")
MAX_AGE = 120
_PER_YEAR = {"years": 1, "months": 12, "weeks": 52, "days": 365}
# Notes introduce their patient first.
_OPENING_WORDS = 40
_OPENING_BONUS = 2
# Clues of these weights in the opening settle the matter, and the rest of the note is not read.
_SURE_AGE, _SURE_SEX = 2, 2


class Demographics(InBatches, VocabularyPipe):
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

    extensions = (on_doc("age"), on_doc("sex"))
    note_columns = {"age": int, "sex": str}

    @cached_property
    def _reader(self) -> "AgeAndSex":
        return AgeAndSex(self.vocabulary)

    def annotate(self, docs: list[Doc]) -> None:
        self._reader.annotate(docs, list(map(whole_note, docs)))


class AgeAndSex:
    def __init__(self, vocabulary: Vocabulary) -> None:
        files = {"clues/age.txt": _PER_YEAR, "clues/sex.txt": SEXES, "clues/subject.txt": ("patient", "someone_else")}
        self._clues = Clues(vocabulary, files, correct_spelling=True)
        self._numbers = {fold(word): value for word, value in json.loads(data_file(vocabulary, "numbers.json")).items()}
        self._family = {section.id for section in vocabulary.sections if section.flag == "family"}

    def annotate(self, docs: list[Doc], whole: list[Search]) -> None:
        openings = [
            Search(texts, [each for each in sentences if each[0] < _OPENING_WORDS]) for texts, sentences, _ in whole
        ]
        found = self._clues.find_each(openings)
        unsure = [number for number, doc in enumerate(docs) if not self._read(doc, *found[number])]
        rests = [Search(whole[n].texts, whole[n].sentences[len(openings[n].sentences) :]) for n in unsure]
        for number, later in zip(unsure, self._clues.find_each(rests), strict=True):
            self._read(docs[number], *(first + rest for first, rest in zip(found[number], later, strict=True)))

    def _read(self, doc: Doc, ages: list[Clue], sexes: list[Clue], subjects: list[Clue]) -> bool:
        """Whether both are sure."""
        others = self._about_others(doc, subjects)
        ages, sexes = ([clue for clue in clues if clue.start not in others] for clues in (ages, sexes))
        age, sex = self._age(words_of(doc).folded, ages), _vote(sexes)
        doc._.age, doc._.sex = age, sex
        has_age = age is not None and any(clue.weight >= _SURE_AGE and clue.start < _OPENING_WORDS for clue in ages)
        return has_age and {clue.kind for clue in sexes if clue.weight >= _SURE_SEX} == {sex}

    def _about_others(self, doc: Doc, subjects: list[Clue]) -> set[int]:
        """The positions in a family history, and from a relative to the sentence's end or the patient's return."""
        words = words_of(doc)
        positions: set[int] = set()
        for section in doc.spans.get(SECTIONS_KEY, ()):
            if section.label_ in self._family:
                positions.update(range(words.position(section.start), words.position(section.end)))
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
