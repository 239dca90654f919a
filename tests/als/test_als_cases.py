"""Each line of cases/*.txt is a marked-up note, to be labelled just so, with its values. `\\n` breaks a line."""

from collections import Counter
from pathlib import Path

import pytest

from es_psych_concepts.core.paths import CORPUS
from es_psych_concepts.core.spans import flags_of
from es_psych_concepts.gold import read_gold, read_markup
from es_psych_concepts.vocabulary import load_vocabulary


@pytest.mark.parametrize("case", read_markup(Path(__file__).parent / "cases"), ids=lambda case: case.id)
def test_case(als, case):
    doc = als(case.text.replace("\\n", "\r\n"))
    found = [
        (span.label_, tuple(flags_of(span)), span._.value_date if span._.unit == "date" else span._.value)
        for span in doc.spans["sc"]
    ]
    assert Counter(found) == Counter((span.label, span.flags, span.value) for span in case.spans)


def test_the_vocabulary_and_its_corpus_have_the_studys_shape():
    vocabulary = load_vocabulary("als")
    assert len(vocabulary.concepts) == 85 and len({concept.domain for concept in vocabulary.concepts.values()}) == 17
    sections = read_gold(CORPUS / "als", vocabulary)
    assert len(sections) >= 200 and 0.4 <= sum(not note.spans for note in sections) / len(sections) <= 0.5
