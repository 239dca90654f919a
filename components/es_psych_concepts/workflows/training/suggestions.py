"""Rows for a user's vocabulary: the wordings in her notes that a trained model finds and the rules miss."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.folding import fold
from es_psych_concepts.pipes.trained.gate import RULES, TRAINED, Gate

from ..review.suggestions import in_notation

MAX_WORDS = 10


class Suggestion(NamedTuple):
    """The first columns of the spreadsheet's Phrases sheet, then the evidence for the row."""

    concept: str
    phrase: str
    kind: str
    notes: int
    score: float
    example_note_id: str


@dataclass
class _Tally:
    phrase: str = ""
    note_id: str = ""
    notes: int = 0
    total_score: float = 0.0


def gate_of(nlp: Language) -> Gate:
    if not {RULES, TRAINED} <= set(nlp.pipe_names):
        raise UserError("This needs a hybrid pipeline, with rules and a trained model. `train all` makes one.")
    return nlp.get_pipe(TRAINED)  # type: ignore[return-value]


def suggest(gate: Gate, docs: Iterable[tuple[str, Doc]], min_score: float) -> list[Suggestion]:
    """Ranked by the notes that a row is expected to mend: the sum of its scores, one for each note."""
    tallies: dict[tuple[str, str], _Tally] = defaultdict(_Tally)
    for note_id, doc in docs:
        ruled = {i for span in doc.spans[RULES] for i in range(span.start, span.end)}
        seen = set()
        for span, score, *_ in gate.candidates(doc, gate.models):
            # The notation cannot quote a quotation mark.
            is_writable = len(span) <= MAX_WORDS and '"' not in span.text
            if score >= min_score and is_writable and ruled.isdisjoint(range(span.start, span.end)):
                key = span.label_, fold(phrase := in_notation(span))
                if key not in seen:
                    seen.add(key)
                    tally = tallies[key]
                    tally.phrase, tally.note_id = tally.phrase or phrase, tally.note_id or note_id
                    tally.notes += 1
                    tally.total_score += score
    return [
        Suggestion(concept, each.phrase, "mention", each.notes, round(each.total_score / each.notes, 2), each.note_id)
        for (concept, _), each in sorted(tallies.items(), key=lambda item: (-item[1].total_score, item[0]))
    ]
