from spacy.language import Language

from .component import Values


@Language.factory("psych_values", default_config={"vocabulary": "als"}, assigns=["span._.value", "span._.unit"])
def make_values(nlp: Language, name: str, vocabulary: str) -> Values:
    return Values(name, vocabulary)
