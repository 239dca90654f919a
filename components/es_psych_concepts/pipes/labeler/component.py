"""The pipeline component that writes the labeler's mentions."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from spacy.tokens import Doc, Span

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.keys import SECTIONS_KEY
from es_psych_concepts.core.readings import point_at_value
from es_psych_concepts.matching.plain import PlainText
from es_psych_concepts.matching.words import words_of

from ..base import VocabularyPipe
from .expressions import Expressions, Extent
from .fit import ANY_LABEL, FILE_NAME, FORMS, Fit, fit_of
from .pattern_files import read_patterns
from .similarity import Similarity, Window, Wordings

# The positions that are spoken for, each with its label.
Taken = set[tuple[int, str]]


class _Found(NamedTuple):
    start: int
    end: int
    label: str
    rule: str
    value: Extent | None = None


class Labeler(VocabularyPipe):
    """`psych_labeler`: regular expressions first; then TF-IDF in one of its forms, on the words that they left.

    Extensions:
        doc.spans["labeler"]: The mentions. `span.id_` is the expression's id, or "tfidf".
        doc.spans["labeler_sections"], doc._.note_labels: With `tfidf="section"`, the sections found and their labels.

    Parameters:
        vocabulary: A vocabulary's name or folder, which holds the expressions and the thresholds.
        spans_key: The span group to write.
        regex: Whether the regular expressions run.
        tfidf: "section", "window", "fallback" (windows, with thresholds chosen to add to the expressions) or "off".

    Example:
        >>> import es_psych_concepts
        >>> doc = es_psych_concepts.build("als")("She uses a power chair.")
        >>> [(span.text, span.label_) for span in doc.spans["labeler"]]
        [('power chair', 'wheelchair')]
    """

    def __init__(self, name: str, vocabulary: str, spans_key: str, regex: bool, tfidf: str) -> None:
        if tfidf not in (*FORMS, "off"):
            raise UserError(f"The labeler's tfidf setting '{tfidf}' is none of {', '.join(FORMS)}, off.")
        super().__init__(name, vocabulary)
        self.key = spans_key
        self.regex = regex
        self.tfidf = tfidf

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(self.vocabulary.concepts)

    @cached_property
    def wordings(self) -> Wordings:
        return Wordings(self.vocabulary)

    @cached_property
    def fit(self) -> Fit:
        return fit_of(self.vocabulary, self.wordings)

    def use_fit(self, fit: Fit) -> None:
        self.vocabulary = replace(self.vocabulary, files=self.vocabulary.files | {FILE_NAME: fit.to_json()})

    @cached_property
    def _expressions(self) -> Expressions:
        return Expressions(read_patterns(self.vocabulary))

    @cached_property
    def _similarity(self) -> Similarity:
        return Similarity(self.wordings, self.fit.weights)

    def __call__(self, doc: Doc) -> Doc:
        mentions, taken = self.match(doc) if self.regex else ([], set())
        if self.tfidf == "section":
            self._label_sections(doc)
        elif self.tfidf != "off":
            mentions += self._best_windows(doc, taken)
        doc.spans[self.key] = [_span(doc, mention) for mention in sorted(mentions, key=lambda mention: mention[:3])]
        return doc

    def match(self, doc: Doc) -> tuple[list[_Found], Taken]:
        """The mentions of the regular expressions, and the words that they matched or excluded."""
        plain, lineage = PlainText(doc), self.vocabulary.lineage
        hits = [(*plain.positions(hit.start, hit.end), hit) for hit in self._expressions.find(plain.text)]
        excluded = {
            (i, hit.pattern.concept) for start, end, hit in hits if hit.pattern.excludes for i in range(start, end)
        }
        mentions: list[_Found] = []
        taken: Taken = set()
        for start, end, hit in sorted(hits, key=lambda h: (-len(lineage(h[2].pattern.concept)), h[0] - h[1])):
            label = hit.pattern.concept
            places = {(i, label) for i in range(start, end)}
            if places <= excluded or places & taken:
                continue
            taken.update((i, ancestor) for i, _ in places for ancestor in lineage(label))
            values = [plain.positions(*value) for value in hit.values]
            mentions.append(_Found(start, end, label, hit.pattern.id, values[0] if values else None))
            # Each further value of one name is a mention of its own, from the name up to that value.
            mentions += [
                _Found(start, value[1], label, hit.pattern.id, value) for value in values[1:] if value[1] > end
            ]
        return mentions, taken | excluded

    def windows(self, doc: Doc, similarity: Similarity, floor: float) -> Iterator[Window]:
        words = words_of(doc)
        for start, end in words.sentences(doc):
            for window in similarity.windows(self.wordings.words(words.folded[start:end]), floor):
                yield window._replace(start=start + window.start, end=start + window.end)

    def sections(self, doc: Doc, similarity: Similarity) -> Iterator[Window]:
        """Each section's cosine with each label. Text between sections counts as one too."""
        words = words_of(doc)
        edges = {words.position(edge) for span in doc.spans.get(SECTIONS_KEY, ()) for edge in (span.start, span.end)}
        for start, end in pairwise(sorted({0, len(words), *edges})):
            for label, score in similarity.of_section(self.wordings.words(words.folded[start:end])).items():
                yield Window(start, end, label, score)

    def _passes(self, window: Window) -> bool:
        thresholds = self.fit.thresholds[self.tfidf]
        return window.score >= thresholds.get(window.label, thresholds[ANY_LABEL])

    def _best_windows(self, doc: Doc, taken: Taken) -> Iterator[_Found]:
        windows = self.windows(doc, self._similarity, min(self.fit.thresholds[self.tfidf].values()))
        for window in sorted(filter(self._passes, windows), key=lambda window: -window.score):
            if taken.isdisjoint(window.places):
                taken |= window.places
                yield _Found(window.start, window.end, window.label, "tfidf")

    def _label_sections(self, doc: Doc) -> None:
        """A whole section can have no status, so these spans stay out of the merge, and count as labels of the note."""
        found = list(filter(self._passes, self.sections(doc, self._similarity)))
        doc.spans[f"{self.key}_sections"] = [_span(doc, _Found(*each[:3], "tfidf")) for each in found]
        doc._.note_labels = tuple(sorted({*doc._.note_labels, *(each.label for each in found)}))


def _span(doc: Doc, mention: _Found) -> Span:
    words = words_of(doc)
    span = words.span(doc, mention.start, mention.end, mention.label, mention.rule)
    if mention.value and mention.value[0] < mention.value[1]:
        point_at_value(span, words.span(doc, *mention.value))
    return span
