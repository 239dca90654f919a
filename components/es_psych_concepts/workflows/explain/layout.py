"""What the layout saw in a sentence: a form's fields, and the edges that no full stop shows."""

from collections.abc import Iterator

from spacy.tokens import Span

from es_psych_concepts.core.fields import BLANK, BREAK, CLAUSE, DENIED_IN_WORDS, DESCRIBED, ITEM
from es_psych_concepts.core.keys import ANSWERS_KEY, EDGES_KEY, FIELDS_KEY

_VERDICTS = {DESCRIBED: "free text", DENIED_IN_WORDS: "free text that opens with a denial"}
_SIGNS = {ITEM: "[,]", CLAUSE: "[.]", BREAK: "[|]"}


def layout_lines(sentence: Span) -> Iterator[str]:
    doc = sentence.doc
    for field, answer in zip(doc.spans.get(FIELDS_KEY, ()), doc.spans.get(ANSWERS_KEY, ()), strict=True):
        if len(field) and sentence.start <= field.start < sentence.end:
            if field.id_ == BLANK:
                yield f'  The field "{_flat(field.text)}" is left blank, so it affirms nothing.'
            else:
                verdict = _VERDICTS.get(field.label_, field.label_)
                yield f'  The field "{_flat(field.text)}" has the answer "{_flat(answer.text)}": {verdict}'
    signs = {edge.start: _SIGNS[edge.label_] for edge in doc.spans.get(EDGES_KEY, ()) if edge.label_ in _SIGNS}
    if any(sentence.start < start < sentence.end for start in signs):
        parted = "".join(f" {signs[t.i]} {t.text_with_ws}" if t.i in signs else t.text_with_ws for t in sentence)
        yield f'  It is read in parts: "{_flat(parted)}"'


def _flat(text: str) -> str:
    return " ".join(text.split())
