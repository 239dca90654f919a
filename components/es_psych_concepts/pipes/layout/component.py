"""The pipeline component that reads a note's layout."""

from functools import cached_property

from spacy.tokens import Doc

from es_psych_concepts.core.fields import BLANK, FAINT, FREE_TEXT
from es_psych_concepts.core.keys import ANSWERS_KEY, EDGES_KEY, FIELDS_KEY, SECTIONS_KEY
from es_psych_concepts.matching.automaton import Automaton, Match
from es_psych_concepts.matching.notation import Notation
from es_psych_concepts.matching.words import words_of

from ..base import VocabularyPipe
from ..batches import InBatches
from .answers import Answer, scores_in, slots_in
from .edges import edges_between, marked_edges, missing_edges
from .fields import Form
from .labels import Labels, LabelWords
from .lines import Lines
from .punctuation import punctuator_for
from .tables import table_fields


class Layout(InBatches, VocabularyPipe):
    """`psych_layout`: finds a form's fields with their answers, and the edges between clauses that no mark shows.

    Extensions:
        `doc.spans["fields"]` has each field's label, with what its answer says as `label_` and the rule as `id_`.
        `doc.spans["answers"]` has their answers, in the same order.
        `doc.spans["edges"]` has the first word of each item or clause that begins inside a sentence.

    Parameters:
        vocabulary: The vocabulary whose cues list the answers.

    Example:
        >>> import spacy
        >>> doc = spacy.load("es_psych_concepts")("Fuma: no. Insomnio: a veces. Ideación suicida:")
        >>> [(field.text, field.label_) for field in doc.spans["fields"]]
        [('Fuma', 'negated'), ('Insomnio', 'affirmed'), ('Ideación suicida', 'hypothetical')]
    """

    @cached_property
    def _answers(self) -> Automaton[Answer]:
        notation, cues = Notation(self.vocabulary), self.vocabulary.cues
        return Automaton(notation, [(notation.parse(cue.literal), Answer(cue)) for cue in cues if cue.is_answer])

    @cached_property
    def label_words(self) -> LabelWords:
        return LabelWords(self.vocabulary.grammar)

    def annotate(self, docs: list[Doc]) -> None:
        notes = [_Note(doc, self) for doc in docs]
        found = self._answers.find_each([note.form.search() for note in notes], anchored=True)
        for doc, note, answers in zip(docs, notes, found, strict=True):
            note.write(doc, answers)


class _Note:
    def __init__(self, doc: Doc, layout: Layout) -> None:
        self.words = words = words_of(doc)
        self.lines = lines = Lines(words, layout.label_words.joiners)
        sentences, vocabulary = words.sentences(doc), layout.vocabulary
        model = punctuator_for(vocabulary.language)
        self.edges = dict(missing_edges(words, sentences, model, layout.label_words.joiners))
        self.edges.update(marked_edges(words, lines, sentences))
        scores, self.from_one = scores_in(
            words, lines, layout.label_words.particles, layout.label_words.scales_from_one
        )
        likely = {position for position, kind in self.edges.items() if kind != FAINT}
        labels = Labels(words, lines, [start for start, _ in sentences], likely, layout.label_words)
        headings = {words.position(section.start) for section in doc.spans.get(SECTIONS_KEY, ())}
        self.form = Form(words, lines, slots_in(words, lines, scores), labels, headings)

    def write(self, doc: Doc, answers: list[Match[Answer]]) -> None:
        words = self.words
        in_tables = list(table_fields(words, self.lines, answers))
        taken = {position for field in in_tables for position in (field.end, field.answer_start)}
        others = (field for field in self.form.fields(answers, self.from_one) if taken.isdisjoint(field[1:3]))
        fields = sorted([*in_tables, *others])
        self.edges.update(edges_between(fields, words))
        fields = [each for each in fields if each.start < each.end or each.rule not in (BLANK, FREE_TEXT)]
        words.write_group(doc, FIELDS_KEY, [(each.start, each.end, each.verdict, each.rule) for each in fields])
        words.write_group(doc, ANSWERS_KEY, [(each.answer_start, each.answer_end, "", "") for each in fields])
        words.write_group(doc, EDGES_KEY, [(at, at + 1, kind, "") for at, kind in sorted(self.edges.items())])
