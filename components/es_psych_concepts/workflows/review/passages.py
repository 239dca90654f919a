"""Cut a note down to the passages around its mentions, for a yes or no on each concept."""

from bisect import bisect_right
from collections.abc import Collection, Iterable
from dataclasses import replace

from spacy.tokens import Doc, Span

from es_psych_concepts.core.keys import MENTIONS_KEY
from es_psych_concepts.core.spans import evidence_of
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.vocabulary import Vocabulary

GAP = "\n[…]\n"
MAX_TOKENS_ASIDE = 60  # on each side of a mention, where its sentence runs on


def passages_of(doc: Doc, note: GoldNote, vocabulary: Vocabulary, concepts: Collection[str] = ()) -> GoldNote | None:
    """`note` holds the Doc's predictions. Asks about each of `concepts` (default: any) that it mentions, if any.

    A note that the pipeline failed on, or labelled without pointing at words, goes out whole.
    """
    spans = [span for span in note.spans if not concepts or set(vocabulary.lineage(span.label)) & set(concepts)]
    pointed_at = {concept for span in spans for concept in vocabulary.lineage(span.label)}
    if note.failed:
        asked = set(concepts or vocabulary.concepts)
    elif concepts:
        asked = note.concepts(vocabulary, "mentioned") & set(concepts)
    else:
        asked = {span.label for span in spans}.union(*note.labels.values())
    if not asked:
        return None

    wanted = {(span.start, span.end) for span in spans}
    mentions = [span for span in doc.spans.get(MENTIONS_KEY, ()) if (span.start_char, span.end_char) in wanted]
    ranges = _merged(_ranges(doc, mentions), note.text) if asked <= pointed_at else [(0, len(note.text))]
    pieces = [note.text[start:end] for start, end in ranges]
    shifts, length = [], 0
    for (start, _), piece in zip(ranges, pieces, strict=True):
        shifts.append(length - start)
        length += len(piece) + len(GAP)
    moves = [shifts[bisect_right(ranges, span.start, key=lambda each: each[0]) - 1] for span in spans]
    words = {"words_read": sum(len(piece.split()) for piece in pieces), "words_in_note": len(note.text.split())}
    return replace(
        note,
        text=GAP.join(pieces),
        spans=tuple(replace(s, start=s.start + by, end=s.end + by) for s, by in zip(spans, moves, strict=True)),
        labels={"affirmed": tuple(sorted(note.concepts(vocabulary, "affirmed") & asked))},
        judged=tuple(sorted(asked)),
        meta=note.meta | {"passages": words},
    )


def _ranges(doc: Doc, mentions: list[Span]) -> Iterable[tuple[int, int]]:
    """Each mention's sentence, and whatever set its flags from outside it, such as a section's title."""
    starts = [token.i for token in doc if token.is_sent_start] + [len(doc)]
    for mention in mentions:
        first = max(starts[bisect_right(starts, mention.start) - 1], mention.start - MAX_TOKENS_ASIDE)
        last = min(starts[bisect_right(starts, mention.end - 1)], mention.end + MAX_TOKENS_ASIDE)
        yield doc[first:last].start_char, doc[first:last].end_char
        yield from ((cue.start, cue.end) for cue in evidence_of(mention) if cue.start is not None and cue.end)


def _merged(ranges: Iterable[tuple[int, int]], text: str) -> list[tuple[int, int]]:
    """Ranges with no word between them become one."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(ranges):
        if merged and not any(map(str.isalnum, text[merged[-1][1] : start])):
            start, end = merged[-1][0], max(end, merged.pop()[1])
        merged.append((start, end))
    return merged


def reading_saved(notes: Iterable[GoldNote]) -> tuple[int, int]:
    """The words in the notes' passages, and in the whole notes."""
    counts = [words for note in notes if isinstance(words := note.meta.get("passages"), dict)]
    return sum(each["words_read"] for each in counts), sum(each["words_in_note"] for each in counts)
