import pytest
import spacy


@pytest.fixture(scope="session")
def nlp():
    """The installed pipeline, shared by all tests: load another before changing it."""
    return spacy.load("es_psych_concepts")
