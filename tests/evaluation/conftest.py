from pathlib import Path

import pytest

from es_psych_concepts.gold import GoldNote, parse_markup
from es_psych_concepts.vocabulary import load_vocabulary


@pytest.fixture(scope="session")
def words():
    return Path(__file__).parents[1] / "gold" / "small_vocabulary"


@pytest.fixture(scope="session")
def vocabulary(words):
    return load_vocabulary(words)


@pytest.fixture
def marked():
    return lambda *texts: [GoldNote(f"nota-{n}", *parse_markup(text)) for n, text in enumerate(texts)]


@pytest.fixture
def labelled():
    """Notes from a matrix of zeros and ones, with a column for each concept."""

    def labelled(matrix, vocabulary):
        rows = [
            tuple(concept for concept, cell in zip(vocabulary.concepts, row, strict=True) if cell) for row in matrix
        ]
        return [
            GoldNote(str(n), "", labels={"affirmed": row, "mentioned": row}, has_spans=False)
            for n, row in enumerate(rows)
        ]

    return labelled
