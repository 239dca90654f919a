import pytest

from es_psych_concepts import build

CONCEPTS = """id\tdomain\tparent\tname
pain\tsymptoms\t\tpain
chest_pain\tsymptoms\tpain\tchest pain
night_sweats\tsymptoms\t\tnight sweats
fever\tsigns\t\tfever; raised temperature
"""


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "words"
    folder.mkdir()
    (folder / "vocabulary.json").write_text('{"language": "en"}', encoding="utf-8")
    (folder / "concepts.tsv").write_text(CONCEPTS, encoding="utf-8")
    return folder


@pytest.fixture
def pipeline(folder):
    """Builds the pipeline of a small vocabulary, with these lines as its regex.txt."""

    def make(*lines, **settings):
        (folder / "regex.txt").write_text("\n".join(lines), encoding="utf-8")
        config = {f"components.labeler.{name}": value for name, value in settings.items()}
        return build("als", config={"vars.vocabulary": str(folder), **config})

    return make
