"""A page of notes with their mentions highlighted."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from spacy.language import Language
from spacy.tokens import Doc

from es_psych_concepts.core.keys import MENTIONS_KEY
from es_psych_concepts.core.spans import evidence_of, flags_of
from es_psych_concepts.io.pages.environment import render
from es_psych_concepts.io.pages.highlight import Mark
from es_psych_concepts.io.readers import Note, annotate
from es_psych_concepts.pipelines import vocabulary_of

from .extract.layout import Layout
from .extract.patients import AFFIRMED, DENIED, status_of
from .extract.results import describe_cue, quoted_cue

# Browsers grow slow past this much text. The note that passes it is still shown whole.
MAX_PAGE_CHARACTERS = 5_000_000
_KINDS = {AFFIRMED: "affirmed", DENIED: "negated"}


@dataclass
class Shown:
    note: Note
    problem: str = ""
    marks: list[Mark] = field(default_factory=list)
    # What the page's filters go by: "concept:status" for each mention and its ancestors.
    findings: set[str] = field(default_factory=set)
    # What the pipeline says of the note as a whole.
    facts: list[str] = field(default_factory=list)

    @property
    def concepts(self) -> set[str]:
        return {finding.rpartition(":")[0] for finding in self.findings}

    @property
    def has_failed(self) -> bool:
        return bool(self.problem) and not self.note.skipped

    def parts(self) -> Iterator[tuple[str, str, list[Mark]]]:
        """The title, text and marks of each part."""
        for title, start, end in self.note.parts or [("", 0, len(self.note.text))]:
            inside = (mark for mark in self.marks if start <= mark.start < end)
            marks = [mark._replace(start=mark.start - start, end=min(mark.end, end) - start) for mark in inside]
            yield title, self.note.text[start:end], marks


def view_page(nlp: Language, notes: Iterable[Note], concepts: set[str], limit: int) -> tuple[str, list[Shown], bool]:
    """The page, the notes on it, and whether more were left out. With `concepts`, only notes that mention one."""
    vocabulary = vocabulary_of(nlp)
    shown: list[Shown] = []
    characters, is_cut = 0, False
    for each in _judged(nlp, notes):
        # A note that failed may hold the concept too, so it is shown.
        if concepts and concepts.isdisjoint(each.concepts) and not each.has_failed:
            continue
        if is_cut := len(shown) == limit or characters > MAX_PAGE_CHARACTERS:
            break
        shown.append(each)
        characters += len(each.note.text)
    counts = Counter(concept for each in shown for concept in each.concepts)
    names = {name: concept.name for name, concept in vocabulary.concepts.items()}
    template = Path(__file__).parent / "templates" / "view.html"
    values = {"notes": shown, "counts": sorted(counts.items()), "names": names, "is_cut": is_cut}
    return render(template, **values, language=vocabulary.language), shown, is_cut


def _judged(nlp: Language, notes: Iterable[Note]) -> Iterator[Shown]:
    layout = Layout.of(nlp)
    for note, doc in annotate(nlp, (note if note.is_readable else replace(note, text="", parts=()) for note in notes)):
        if problem := note.failure or note.skipped or "; ".join(doc._.failures):
            yield Shown(note, problem)
        else:
            yield _marked(note, doc, layout)


def _marked(note: Note, doc: Doc, layout: Layout) -> Shown:
    shown, vocabulary = Shown(note), layout.vocabulary
    cues = set()
    for span in doc.spans.get(MENTIONS_KEY, ()):
        flags, evidence = flags_of(span), evidence_of(span)
        status = status_of(tuple(flags))
        values = [
            f"{name}: {value}" for name in layout.mention_columns if (value := span._.get(name)) not in (None, "")
        ]
        reasons = [describe_cue(quoted_cue(cue, note.text)) for cue in evidence]
        tooltip = "\n".join([f"rule: {span.id_}", *reasons, *values])
        label = " · ".join([span.label_, *flags])
        shown.marks.append(Mark(span.start_char, span.end_char, label, _KINDS.get(status, "other"), tooltip))
        shown.findings |= {f"{concept}:{status}" for concept in vocabulary.lineage(span.label_)}
        cues |= {(cue.start, cue.end) for cue in evidence if cue.start is not None and cue.end is not None}
    shown.marks += [Mark(start, end, kind="cue") for start, end in sorted(cues)]
    shown.findings |= {f"{concept}:{AFFIRMED}" for label in doc._.note_labels for concept in vocabulary.lineage(label)}
    facts = (*layout.note_columns, *layout.detail_columns)
    shown.facts = [f"{name}: {value}" for name in facts if (value := doc._.get(name)) is not None]
    shown.facts += [f"{label} (no words given)" for label in doc._.note_labels]
    return shown
