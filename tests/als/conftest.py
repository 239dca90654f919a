import pytest

from es_psych_concepts import build


@pytest.fixture(scope="session")
def als():
    return build("als")
