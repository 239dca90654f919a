"""From a source of notes to labelled examples, with a count of every row that is left out."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from tqdm import tqdm

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.folding import fold
from es_psych_concepts.gold import GoldNote, read_gold
from es_psych_concepts.io.readers import Note, NoteReader, annotate
from es_psych_concepts.io.readers.names import key
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.pipes.diagnosis.classifier import MIN_LENGTH
from es_psych_concepts.pipes.diagnosis.classifier.masking import masked
from es_psych_concepts.pipes.diagnosis.classifier.terms import Terms
from es_psych_concepts.vocabulary import Vocabulary

from .copies import NearCopies

MAX_ROWS = 200_000
REST = "rest"
FAILED = "could not be read"
_NO_LABEL = frozenset(["", "na", "n/a", "#n/a", "#n/d", "nan", "null", "-", "."])
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0")
# A label of fewer patients may be a name, an id or a piece of a note.
_MIN_PATIENTS_TO_SHOW = 3


class Text(NamedTuple):
    """One note as an encoder reads it, and as TF-IDF does."""

    plain: str
    terms: str


@dataclass(frozen=True)
class Example:
    note_id: str
    patient_id: str
    label: str
    masked: Text
    unmasked: Text
    age: int | None
    sex: str | None

    @property
    def patient(self) -> str:
        """A note without a patient stands for one. Ids that differ in case or leading zeros may be one person's."""
        return f"patient {self.patient_id.lower().lstrip('0')}" if self.patient_id else f"note {self.note_id}"


@dataclass(frozen=True)
class Selection:
    """Where the labels come from, and which notes take part. One class alone is set against all the others."""

    label_column: str | None = None
    reviewed: Path | None = None
    classes: Sequence[str] = ()
    min_length: int = MIN_LENGTH


@dataclass
class Dataset:
    selection: Selection
    rows: int
    examples: list[Example] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    # How many notes have a reviewer's label.
    reviewed: int = 0

    @property
    def classes(self) -> list[str]:
        return sorted({example.label for example in self.examples})

    @property
    def patients_by_label(self) -> Counter[str]:
        return Counter(label for label, _ in {(example.label, example.patient) for example in self.examples})


def read_dataset(reader: NoteReader, nlp: Language, selection: Selection, warn: Callable[[str], None]) -> Dataset:
    if len(reader) > MAX_ROWS:
        raise UserError(f"A classifier is trained on {MAX_ROWS:,} rows at most. Give it a sample of patients.")
    vocabulary, dataset = vocabulary_of(nlp), Dataset(selection, len(reader))
    reviewed = {note.id: note for note in read_gold(selection.reviewed, vocabulary)} if selection.reviewed else {}
    terms = Terms(vocabulary)
    for note, doc in annotate(nlp, _long_enough(reader, dataset, warn)):
        gold = reviewed.get(note.id)
        labels = _labels(note, doc, gold, selection.label_column, vocabulary)
        dataset.reviewed += gold is not None
        if len(labels) != 1:
            dataset.left_out["several reviewed diagnoses" if labels else "no label"] += 1
            continue
        hidden = masked(doc, [(span.start, span.end) for span in gold.spans] if gold else ())
        texts = Text(hidden, terms(hidden)), Text(note.text, terms(note.text))
        dataset.examples.append(Example(note.id, note.patient_id, labels.pop(), *texts, doc._.age, doc._.sex))
    if reviewed and not dataset.reviewed:
        raise UserError(f"No note of {selection.reviewed} is among the notes to train on. Were the ids read alike?")
    _keep_classes(dataset)
    _drop_copies(dataset)
    return dataset


def _long_enough(reader: NoteReader, dataset: Dataset, warn: Callable[[str], None]) -> Iterator[Note]:
    minimum = dataset.selection.min_length
    for note in tqdm(reader, desc="Reading", unit="note", disable=None, delay=2):
        if not note.is_readable:
            dataset.left_out[FAILED if note.failure else "skipped by the reader"] += 1
            warn(f"Left out {note.place}: {note.failure or note.skipped}.")
        elif len(note.text.strip()) < minimum:
            dataset.left_out[f"under {minimum} characters"] += 1
        else:
            yield note


def _labels(note: Note, doc: Doc, gold: GoldNote | None, column: str | None, vocabulary: Vocabulary) -> set[str]:
    if column:
        label = " ".join(_cell(note, column).split())
        return set() if label.lower() in _NO_LABEL else {label}
    if gold is None:
        return {doc._.diagnosis} - {None}
    if gold.text != note.text:
        raise UserError(f"The reviewed note {note.id} has another text than the note with that id in the input.")
    concepts = gold.concepts(vocabulary, "affirmed")
    return concepts - {vocabulary.concepts[concept].parent for concept in concepts}


def _cell(note: Note, column: str) -> str:
    names = [column] if column in note.columns else [name for name in note.columns if key(name) == key(column)]
    if len(names) != 1:
        raise UserError(
            f"--label-column: the input has no one column '{column}' beside its text. "
            "If that column was taken for text, name the text with --text-column."
        )
    return note.columns[names[0]]


def _keep_classes(dataset: Dataset) -> None:
    """Each class takes the commonest spelling of its label."""
    spellings = Counter(example.label for example in dataset.examples)
    names = {_class_key(label): label for label, _ in reversed(spellings.most_common())}
    wanted = {_class_key(name): name for name in dataset.selection.classes}
    if missing := [name for folded, name in wanted.items() if folded not in names]:
        raise UserError(f"No note has the label '{missing[0]}'. {describe(dataset)}")
    if len(wanted) == 1:
        rest = f"not {REST}" if REST in wanted else REST
        names = {folded: name if folded in wanted else rest for folded, name in names.items()}
    elif wanted:
        names = {folded: names[folded] for folded in wanted}
    classes = {label: names[_class_key(label)] for label in spellings if _class_key(label) in names}
    kept = [replace(each, label=classes[each.label]) for each in dataset.examples if each.label in classes]
    _keep(dataset, kept, "another label")


def _class_key(label: str) -> str:
    """Case, accents and a closing full stop make no other class, nor does the "1.0" that a table may write for 1."""
    plain = fold(unicodedata.normalize("NFKC", label)).strip(" .")
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(plain)) else plain


def _drop_copies(dataset: Dataset) -> None:
    """A copy of a training note among the test notes would flatter the result."""
    by_text = defaultdict(list)
    for example in dataset.examples:
        by_text[" ".join(example.unmasked.plain.split())].append(example)
    agreeing = [copies for copies in by_text.values() if len({each.label for each in copies}) == 1]
    _keep(dataset, [each for copies in agreeing for each in copies], "same text under different labels")
    _keep(dataset, [copies[0] for copies in agreeing], "copy of an earlier note")
    # Within a class only: notes that are alike under different labels are hard cases, and must stay.
    seen: dict[str, NearCopies] = defaultdict(NearCopies)
    new = [each for each in dataset.examples if seen[each.label].add(each.unmasked.terms, each.patient)]
    _keep(dataset, new, "near copy of another patient's note")


def _keep(dataset: Dataset, examples: list[Example], reason: str) -> None:
    dataset.left_out += Counter({reason: len(dataset.examples) - len(examples)})
    dataset.examples = examples


def describe(dataset: Dataset) -> str:
    """The notes of each class and those left out, for a message. A long label may be free text, and is not shown."""
    counts, patients = Counter(example.label for example in dataset.examples), dataset.patients_by_label
    shown = [label for label, _ in counts.most_common() if patients[label] >= _MIN_PATIENTS_TO_SHOW][:15]
    classes = [f"{label if len(label) <= 40 else '(a long text)'} {counts[label]:,}" for label in shown]
    if rare := [count for label, count in counts.items() if label not in shown]:
        classes.append(f"rare labels {sum(rare):,}")
    left_out = [f"{reason} {count:,}" for reason, count in dataset.left_out.items()]
    return f"Notes: {', '.join(classes) or 'none'}. Left out: {', '.join(left_out) or 'none'}."
