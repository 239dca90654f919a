from spacy.language import Language

from .component import Values


@Language.factory(
    "psych_values", default_config={"vocabulary": "als", "day_first": None}, assigns=["span._.value", "span._.unit"]
)
def make_values(nlp: Language, name: str, vocabulary: str, day_first: bool | None) -> Values:
    return Values(name, vocabulary, day_first)
