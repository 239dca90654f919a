from spacy.language import Language

from .component import Labeler


@Language.factory(
    "psych_labeler",
    default_config={"vocabulary": "psychiatry", "spans_key": "labeler", "regex": True, "tfidf": "fallback"},
    assigns=["doc.spans"],
)
def make_labeler(nlp: Language, name: str, vocabulary: str, spans_key: str, regex: bool, tfidf: str) -> Labeler:
    return Labeler(name, vocabulary, spans_key, regex, tfidf)
