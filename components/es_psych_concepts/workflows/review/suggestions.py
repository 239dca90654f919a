"""From a reviewer's corrections to rows for the user's vocabulary spreadsheet."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span

from es_psych_concepts.core.folding import fold
from es_psych_concepts.core.keys import MENTIONS_KEY
from es_psych_concepts.core.mention import Mention
from es_psych_concepts.evaluation.predictions import docs_of
from es_psych_concepts.evaluation.spans import pair_spans
from es_psych_concepts.gold import GoldNote, prediction_of
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.vocabulary import Phrase, Vocabulary

MAX_WORDS = 10
MIN_REPEATS = 2  # before a whole rule or wording is ruled out
_NEIGHBOURS = 3
_ABBREVIATION = 4
_NEGATIVES = ("no", "sin", "not", "without")


class Suggestion(NamedTuple):
    """The columns of the spreadsheet's Phrases sheet, then the labelled mentions that the row would mend and spoil."""

    concept: str
    phrase: str
    kind: str
    enabled: str
    rule: str
    mends: int
    spoils: int
    # What it changes in notes that nobody labelled.
    new_hits: int | None = None
    examples: str = ""


class _Wording(NamedTuple):
    concept: str
    words: tuple[str, ...]
    kind: str


def suggest(nlp: Language, gold: Sequence[GoldNote]) -> list[Suggestion]:
    """Add the words of missed mentions, switch off rules that are never right, and exclude other false mentions."""
    vocabulary = vocabulary_of(nlp)
    notes = [note for note in gold if note.has_spans]
    reviewed = [(note, doc) for note, doc in zip(notes, docs_of(nlp, notes), strict=True) if not doc._.failures]
    missed, false, right = _outcomes(reviewed, vocabulary)
    rows, to_exclude = [], []
    for phrase in (phrase for phrase in vocabulary.phrases if phrase.id in false):
        if not right[phrase.id] and _is_wrong_throughout(phrase, false[phrase.id]):
            rows.append(Suggestion(phrase.concept, phrase.text, "mention", "no", phrase.id, len(false[phrase.id]), 0))
        else:
            to_exclude.extend(false[phrase.id])
    repeated = {key: spans for key, spans in _wordings(to_exclude, "exclusion").items() if len(spans) >= MIN_REPEATS}
    mostly_false = dict(_worthwhile(repeated, reviewed, vocabulary))
    others = [span for span in to_exclude if _wording(span, "exclusion") not in mostly_false]
    common = _common_words(nlp, vocabulary)
    telling = {key: spans for key, spans in _wordings(missed, "mention").items() if not _is_common(key, spans, *common)}
    wordings = telling | _wordings(map(_with_neighbours, others), "exclusion")
    rows += [*mostly_false.values(), *(row for _, row in _worthwhile(wordings, reviewed, vocabulary))]
    return sorted(rows, key=lambda row: (row.spoils - row.mends, row.concept, row.phrase))


def _common_words(nlp: Language, vocabulary: Vocabulary) -> tuple[set[str], set[str]]:
    """The words that say nothing, and those that the vocabulary's writers knew but took only beside others."""
    written = [*(phrase.text for phrase in vocabulary.phrases), *vocabulary.lists.values()]
    known = {_stem(word) for word in re.findall(r"(?<![@\w])[^\W\d_]+", fold(" ".join(written)))}
    return set(map(fold, nlp.Defaults.stop_words)), known


def _stem(word: str) -> str:
    return re.sub(r"(?<=...)[aoe]?s?$", "", word)


def _is_common(wording: _Wording, spans: list[Span], fillers: set[str], known: set[str]) -> bool:
    """A few notes cannot show how often a bare "intento" is no attempt at suicide."""
    if spans[0].text.isupper() and len(spans[0].text) <= _ABBREVIATION or not all(map(str.isalpha, wording.words)):
        return False
    # In "no come", the negative is what makes the symptom.
    telling = [word for word in wording.words if word not in fillers or word in _NEGATIVES]
    return not telling or (len(telling) == 1 and _stem(telling[0]) in known)


def _outcomes(
    reviewed: list[tuple[GoldNote, Doc]], vocabulary: Vocabulary
) -> tuple[list[Span | None], dict[str, list[Span]], Counter[str]]:
    """The missed mentions; then, by the id of each rule, its false mentions and how often it was right."""
    missed, false, right = [], defaultdict(list), Counter[str]()
    for note, doc in reviewed:
        found = prediction_of(doc)
        mentions = {(span.start_char, span.end_char, span.label_): span for span in doc.spans[MENTIONS_KEY]}
        for wanted, given in pair_spans(note, found, vocabulary):
            if given:
                span = mentions[given.start, given.end, given.label]
                if wanted:
                    right[span.id_] += 1
                else:
                    false[span.id_].append(span)
            elif wanted and not _covers(found, wanted, vocabulary):
                missed.append(doc.char_span(wanted.start, wanted.end, wanted.label, alignment_mode="expand"))
    return list(missed), false, right


def _is_wrong_throughout(phrase: Phrase, false: list[Span]) -> bool:
    """One bad wording says nothing against the other options of its rule."""
    has_options = "|" in phrase.text or "@" in phrase.text
    return len(_wordings(false, "mention") if has_options else false) >= MIN_REPEATS


def _wording(span: Span, kind: str) -> _Wording:
    return _Wording(span.label_, tuple(fold(token.text) for token in span if not token.is_space), kind)


def _wordings(spans: Iterable[Span | None], kind: str) -> dict[_Wording, list[Span]]:
    wordings = defaultdict(list)
    for span in filter(None, spans):
        wording = _wording(span, kind)
        # The notation cannot quote a quotation mark.
        if 0 < len(wording.words) <= MAX_WORDS and '"' not in wording.words:
            wordings[wording].append(span)
    return wordings


def _worthwhile(
    wordings: dict[_Wording, list[Span]], reviewed: list[tuple[GoldNote, Doc]], vocabulary: Vocabulary
) -> Iterator[tuple[_Wording, Suggestion]]:
    spoiled = Counter(wording for note, doc in reviewed for wording in _spoiled(note, doc, wordings, vocabulary))
    for wording, spans in wordings.items():
        if len(spans) > spoiled[wording]:
            phrase = in_notation(spans[0])
            yield wording, Suggestion(wording.concept, phrase, wording.kind, "yes", "", len(spans), spoiled[wording])


def _covers(note: GoldNote, place: Mention, vocabulary: Vocabulary) -> bool:
    return any(span.overlaps(place) and place.label in vocabulary.lineage(span.label) for span in note.spans)


def _with_neighbours(span: Span) -> Span | None:
    """The mention up to the next long word, or else from the one before: its own words are right elsewhere."""
    doc = span.doc
    for steps in (range(span.end, len(doc)), range(span.start - 1, -1, -1)):
        for i in steps[:_NEIGHBOURS]:
            if not doc[i].is_alpha:
                break
            if len(doc[i]) > 3:
                return Span(doc, min(i, span.start), max(i + 1, span.end), span.label_)
    return None


def _spoiled(
    note: GoldNote, doc: Doc, wordings: dict[_Wording, list[Span]], vocabulary: Vocabulary
) -> Iterator[_Wording]:
    """A wording for each place where, as a phrase, it would be false or, as an exclusion, cancel a true mention."""
    by_first_word = defaultdict(list)
    for wording in wordings:
        if note.judged is None or wording.concept in note.judged:
            by_first_word[wording.words[0]].append(wording)
    tokens = [token for token in doc if not token.is_space]
    folded = tuple(fold(token.text) for token in tokens)
    for i, word in enumerate(folded):
        for wording in by_first_word.get(word, ()):
            if folded[i : i + len(wording.words)] == wording.words:
                last = tokens[i + len(wording.words) - 1]
                place = Mention(tokens[i].idx, last.idx + len(last), wording.concept)
                if _covers(note, place, vocabulary) == (wording.kind == "exclusion"):
                    yield wording


def in_notation(span: Span) -> str:
    """Marks are quoted, and so is an abbreviation, which then matches only in capitals."""
    words = [token.text for token in span if not token.is_space]
    is_abbreviation = len(words) == 1 and words[0].isupper() and len(words[0]) <= _ABBREVIATION
    return " ".join(word.lower() if word[0].isalnum() and not is_abbreviation else f'"{word}"' for word in words)
