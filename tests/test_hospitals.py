"""The notes of corpus/hospitals guard against regressions. The rules were mended on them, so they prove no accuracy."""

import pytest

from es_psych_concepts.core.paths import CORPUS
from es_psych_concepts.evaluation.predictions import predict
from es_psych_concepts.evaluation.scoring import score
from es_psych_concepts.gold import read_markup
from es_psych_concepts.pipelines import vocabulary_of


@pytest.mark.parametrize("path", sorted((CORPUS / "hospitals").glob("*.txt")), ids=lambda path: path.stem)
def test_a_hospitals_notes_are_still_read_right(nlp, path):
    gold = read_markup(path)
    result = score(gold, predict(nlp, gold), vocabulary_of(nlp), resamples=0)
    assert result.tasks["affirmed"].overall["micro_f1"].value > 0.88
