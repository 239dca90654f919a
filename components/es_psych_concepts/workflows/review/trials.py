"""Try suggested rows on notes that nobody labelled, where a row that suits a small gold file shows its faults."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from spacy.language import Language
from spacy.tokens import Doc, Span

from es_psych_concepts.core.keys import MENTIONS_KEY
from es_psych_concepts.io.readers import Note, annotate
from es_psych_concepts.matching.words import words_of
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.pipes.rules.component import ConceptRuler
from es_psych_concepts.vocabulary import Phrase, Vocabulary

from .suggestions import Suggestion

MAX_NOTES = 5000
_EXAMPLES, _WORDS_AROUND = 5, 7
# One word that is new in this share of the notes, and in so many, is a word of everyday prose.
_COMMON_SHARE, _COMMON_NOTES = 0.1, 10


def tried(nlp: Language, rows: list[Suggestion], notes: Iterable[Note]) -> tuple[list[Suggestion], int]:
    """The rows with their hits, less those that prove to be a common word; and how many notes were read."""
    vocabulary = vocabulary_of(nlp)
    # An exclusion is looked for as a phrase too, to see which mentions it would cover.
    by_phrase = {Phrase(row.concept, row.phrase): row for row in rows if not row.rule}
    by_rule = {row.rule: row for row in rows if row.rule}
    finder = ConceptRuler(nlp, "trial", "", "trial")
    finder.vocabulary = replace(vocabulary, phrases=tuple(by_phrase))
    hits, in_notes, count = Counter[Suggestion](), Counter[Suggestion](), 0
    examples: dict[Suggestion, list[str]] = defaultdict(list)
    for _, doc in annotate(nlp, notes):
        count += 1
        changed = [(by_rule[span.id_], span) for span in doc.spans[MENTIONS_KEY] if span.id_ in by_rule]
        changed += _changed_by_phrases(doc, finder, by_phrase, vocabulary) if by_phrase else []
        hits.update(row for row, _ in changed)
        for row, span in dict(changed).items():
            in_notes[row] += 1
            examples[row] += [_in_context(span)] if in_notes[row] <= _EXAMPLES else []

    def is_common(row: Suggestion) -> bool:
        adds_one_word = row.kind == "mention" and not row.rule and row.phrase.isalpha()
        return adds_one_word and in_notes[row] >= max(_COMMON_NOTES, _COMMON_SHARE * count)

    kept = (row for row in rows if not is_common(row))
    return [row._replace(new_hits=hits[row], examples=" | ".join(examples[row])) for row in kept], count


def _changed_by_phrases(
    doc: Doc, finder: ConceptRuler, rows: dict[Phrase, Suggestion], vocabulary: Vocabulary
) -> Iterator[tuple[Suggestion, Span]]:
    mentions = list(doc.spans[MENTIONS_KEY])
    for match, _ in finder.verdicts(doc):
        row, span = rows[match.value], words_of(doc).span(doc, match.start, match.end)
        here = [each for each in mentions if each.start < span.end and span.start < each.end]
        if row.kind == "exclusion":
            inside = (each for each in here if span.start <= each.start and each.end <= span.end)
            yield from ((row, each) for each in inside if each.label_ == row.concept)
        elif not any(row.concept in vocabulary.lineage(each.label_) for each in here):
            yield row, span


def _in_context(span: Span) -> str:
    before, after = span.doc[max(0, span.start - _WORDS_AROUND) : span.start], span.doc[span.end :][:_WORDS_AROUND]
    return " ".join(f"{before.text} [{span.text}] {after.text}".split())
