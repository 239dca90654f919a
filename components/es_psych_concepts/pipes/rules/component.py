"""The rule matcher: spaCy's SpanRuler, with a vocabulary's phrases compiled for speed."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import srsly
from spacy.language import Language
from spacy.pipeline import SpanRuler
from spacy.tokens import Doc, Span

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.fields import FAINT
from es_psych_concepts.core.keys import EDGES_KEY
from es_psych_concepts.matching.automaton import Automaton, Match, Search
from es_psych_concepts.matching.notation import Notation
from es_psych_concepts.matching.rejoined import QUOTES, find_rejoined
from es_psych_concepts.matching.stock_export import export_phrases
from es_psych_concepts.matching.stock_import import NO_MENTION, added_phrase, checked, compile_entry
from es_psych_concepts.matching.tokenizer import check_tokenizer
from es_psych_concepts.matching.words import Words, words_of
from es_psych_concepts.vocabulary import Concept, Phrase

from ..base import VocabularyPipe, vocabulary_pipes
from ..batches import InBatches
from .overlaps import Verdict, judge


class ConceptRuler(InBatches, VocabularyPipe, SpanRuler):
    """`psych_ruler`: finds a vocabulary's phrases.

    Added patterns join the compiled phrases where they can. Those that need more of spaCy's Matcher run on it.

    Extensions:
        `doc.spans["rules"]` has the mentions, with the concept as `label_` and the phrase's id as `id_`.

    Parameters:
        vocabulary: The name of a built-in vocabulary, or the path of a folder.
        spans_key: The span group to write.

    Example:
        >>> import spacy
        >>> nlp = spacy.load("es_psych_concepts")
        >>> nlp.get_pipe("rules").add_patterns([{"label": "insomnia", "pattern": "ojo pelado"}])
        >>> doc = nlp("Pasa la noche a ojo pelado.")
        >>> [(span.text, span.label_) for span in doc.spans["rules"]]
        [('ojo pelado', 'insomnia')]
    """

    def __init__(self, nlp: Language, name: str, vocabulary: str, spans_key: str) -> None:
        VocabularyPipe.__init__(self, name, vocabulary)
        SpanRuler.__init__(self, nlp, name, spans_key=spans_key, validate=True, scorer=None)
        self._added: list[dict[str, Any]] = []

    @cached_property
    def _automaton(self) -> Automaton[Phrase]:
        notation = Notation(self.vocabulary)
        rules = [(notation.parse(phrase.text), phrase) for phrase in self.vocabulary.phrases]
        rules += [(pattern, added_phrase(entry)) for entry in self._added if (pattern := compile_entry(entry))]
        return Automaton(notation, rules, correct_spelling=True)

    def __len__(self) -> int:
        return len(self.vocabulary.phrases) + len(self._added)

    def __contains__(self, label: str) -> bool:
        return label in self.labels

    @property
    def labels(self) -> tuple[str, ...]:
        added = (entry["label"] for entry in self._added if entry["label"] != NO_MENTION)
        return tuple(sorted({*(phrase.concept for phrase in self.vocabulary.phrases), *added}))

    @property
    def ids(self) -> tuple[str, ...]:
        added = (entry["id"] for entry in self._added if entry.get("id"))
        return tuple(sorted({*(phrase.id for phrase in self.vocabulary.phrases), *added}))

    @property
    def patterns(self) -> list[dict[str, Any]]:
        """Every rule as entries of the stock EntityRuler's JSONL."""
        return [*export_phrases(self.vocabulary), *self._added]

    def add_patterns(self, patterns: Iterable[dict[str, Any]]) -> None:
        """Add entries in the stock EntityRuler's format. A label that is not a concept yet becomes one."""
        entries = [checked(entry) for entry in patterns]
        for_matcher = [entry for entry in entries if compile_entry(entry) is None]
        if any(entry["label"] == NO_MENTION for entry in for_matcher):
            raise UserError(f"An entry labelled {NO_MENTION} may test only the text of its tokens.")
        SpanRuler.add_patterns(self, for_matcher)
        self._added += entries
        self.forget_derived()
        new = {entry["label"] for entry in entries} - {NO_MENTION, *self.vocabulary.concepts}
        for pipe in vocabulary_pipes(self.nlp) if new else ():
            concepts = pipe.vocabulary.concepts | {label: Concept(label, name=label) for label in sorted(new)}
            pipe.vocabulary = replace(pipe.vocabulary, concepts=concepts)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Any]],
        *,
        nlp: Language | None = None,
        patterns: Sequence[dict[str, Any]] | None = None,
    ) -> None:
        self.add_patterns(patterns or ())

    def clear(self) -> None:
        """Remove every rule, the vocabulary's too."""
        SpanRuler.clear(self)
        if hasattr(self, "_added"):  # SpanRuler's constructor clears too
            self._keep(lambda label, rule_id: False)

    def remove(self, label: str) -> None:
        if label not in self:
            raise ValueError(f"No rule has the label '{label}'.")
        self._keep(lambda other, _: other != label)

    def remove_by_id(self, pattern_id: str) -> None:
        if pattern_id not in self.ids:
            raise ValueError(f"No rule has the id '{pattern_id}'.")
        self._keep(lambda _, other: other != pattern_id)

    def _keep(self, wanted: Callable[[str, str], bool]) -> None:
        phrases = tuple(phrase for phrase in self.vocabulary.phrases if wanted(phrase.concept, phrase.id))
        self.vocabulary = replace(self.vocabulary, phrases=phrases)
        self._replace_added([entry for entry in self._added if wanted(entry["label"], entry.get("id", ""))])

    def _replace_added(self, entries: list[dict[str, Any]]) -> None:
        SpanRuler.clear(self)
        self._added = []
        self.add_patterns(entries)

    def state(self) -> dict[str, Any]:
        return super().state() | {"patterns": self._added}

    def restore(self, state: dict[str, Any]) -> None:
        super().restore(state)
        self._replace_added(state["patterns"])

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """As in the stock EntityRuler, a path that ends in .jsonl gets the patterns alone."""
        if Path(path).suffix == ".jsonl":
            srsly.write_jsonl(path, self.patterns)
        else:
            super().to_disk(path)

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        if Path(path).suffix != ".jsonl":
            return super().from_disk(path)
        entries = [checked(entry) for entry in srsly.read_jsonl(path)]
        self.clear()
        self.add_patterns(entries)
        return self

    def annotate(self, docs: list[Doc]) -> None:
        for doc, verdicts in zip(docs, self._verdicts(docs), strict=True):
            self.set_annotations(doc, _spans(doc, verdicts))

    def match(self, doc: Doc) -> list[Span]:
        return _spans(doc, self.verdicts(doc))

    def verdicts(self, doc: Doc) -> list[Verdict]:
        """Every match of a phrase, in the order of the text, each with the match that overruled it, if any did."""
        return next(self._verdicts([doc]))

    def _verdicts(self, docs: list[Doc]) -> Iterator[list[Verdict]]:
        check_tokenizer(self.nlp)
        notes = list(map(words_of, docs))
        searches = [
            Search(words.texts, words.sentences(doc), _likely_edges(doc, words))
            for doc, words in zip(docs, notes, strict=True)
        ]
        found = find_rejoined(self._automaton, notes, searches, QUOTES)
        for doc, words, search, matches in zip(docs, notes, searches, found, strict=True):
            if self._patterns:
                matches += self._stock_matches(doc, words, [end for _, end in search.sentences])
            yield judge(matches, self.vocabulary)

    def _stock_matches(self, doc: Doc, words: Words, sentence_ends: list[int]) -> Iterable[Match[Phrase]]:
        for span in SpanRuler.match(self, doc):
            start, end = words.position(span.start), words.position(span.end)
            if start < end <= sentence_ends[bisect_left(sentence_ends, start + 1)]:
                yield Match(start, end, added_phrase({"label": span.label_, "id": span.id_}), start, end)

    def set_annotations(self, doc: Doc, matches: Iterable[Span]) -> None:
        doc.spans[str(self.key)] = list(matches)


def _likely_edges(doc: Doc, words: Words) -> list[int]:
    return [start for start, _, kind, _ in words.read_group(doc, EDGES_KEY) if kind != FAINT]


def _spans(doc: Doc, verdicts: list[Verdict]) -> list[Span]:
    tokens = words_of(doc).tokens
    return [
        Span(doc, tokens[start], tokens[end - 1] + 1, phrase.concept, span_id=phrase.id)
        for (start, end, phrase, _, _), overruled_by in verdicts
        if overruled_by is None
    ]
