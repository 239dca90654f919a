"""From a source of notes to the tasks that a reviewer gets."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace

from spacy.language import Language
from tqdm import tqdm

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.gold import GoldNote, prediction_of
from es_psych_concepts.io.readers import Note, NoteReader, annotate
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.vocabulary import Vocabulary

from .passages import passages_of
from .sampling import Drawn, draw_random, draw_stratified

MAX_TASKS = 100_000


@dataclass(frozen=True)
class Selection:
    """Which notes go out, and which concepts the reviewer is asked about (by default, all)."""

    size: int | None = None
    stratified: bool = False
    seed: int = 0
    concepts: tuple[str, ...] = ()
    passages: bool = False


class Exporter:
    """Goes through the source twice if it samples, so that it holds no notes but the chosen ones."""

    def __init__(self, reader: NoteReader, nlp: Language, selection: Selection, warn: Callable[[str], None]) -> None:
        self.reader, self.nlp, self.selection, self.warn = reader, nlp, selection, warn
        self.vocabulary = vocabulary_of(nlp)
        self.judged = _with_descendants(selection.concepts, self.vocabulary)
        # Rows that could not be read, and notes that went out without the pipeline's labels or did not go out at all.
        self.counts = Counter[str]()

    def tasks(self) -> list[GoldNote]:
        if self.selection.size is None:
            tasks = self._tasks(self._notes(report=True))
        else:
            sample = {drawn.position: drawn for drawn in self._draw(self.selection.size)}
            chosen = {position: note for position, note in enumerate(self._notes()) if position in sample}
            by_id = {chosen[position].id: drawn for position, drawn in sample.items()}
            tasks = (_weighted(task, by_id[task.id]) for task in self._tasks(chosen[position] for position in sample))
        kept = [task for task, _ in zip(tasks, range(MAX_TASKS + 1), strict=False)]
        if len(kept) > MAX_TASKS:
            raise UserError(f"A review can have {MAX_TASKS:,} notes. Take a --sample.")
        if not kept:
            raise UserError("No note has a mention to review." if self.counts["no mention"] else "There are no notes.")
        return kept

    def _notes(self, report: bool = False) -> Iterator[Note]:
        for note in tqdm(self.reader, unit="note", disable=None, delay=2):
            if note.is_readable:
                yield note
            elif report:
                self.counts["failed" if note.failure else "skipped"] += 1
                self.warn(f"Left out {note.place}: {note.failure or note.skipped}.")

    def _draw(self, size: int) -> list[Drawn]:
        notes, seed = self._notes(report=True), self.selection.seed
        if not self.selection.stratified:
            return draw_random(sum(1 for _ in notes), size, seed)
        names: dict[str, str] = {}  # so that a million notes share one copy of each string
        hits = [
            tuple(names.setdefault(hit, hit) for hit in self._hits(prediction_of(doc)))
            for _, doc in annotate(self.nlp, notes)
        ]
        return draw_stratified(hits, size, seed) if hits else []

    def _hits(self, found: GoldNote) -> Iterator[str]:
        """Denials are strata of their own, or they would crowd the affirmed mentions out."""
        affirmed = found.concepts(self.vocabulary, "affirmed")
        for concept in found.concepts(self.vocabulary, "mentioned"):
            if not self.selection.concepts or concept in self.selection.concepts:
                yield concept if concept in affirmed else f"{concept}, not affirmed"

    def _tasks(self, notes: Iterable[Note]) -> Iterator[GoldNote]:
        for note, doc in annotate(self.nlp, notes):
            found = prediction_of(doc, note.id)
            if found.failed:
                self.counts["failed"] += 1
                self.warn(f"Note {note.id} goes out without labels: {'; '.join(doc._.failures)}")
            spans = tuple(span for span in found.spans if span.label in (self.judged or self.vocabulary.concepts))
            meta: dict[str, object] = {"date": note.date.isoformat()} if note.date else {}
            task = replace(found, spans=spans, patient_id=note.patient_id or None, judged=self.judged, meta=meta)
            if not self.selection.passages:
                yield replace(task, meta=meta | ({"parts": note.parts} if note.parts else {}))
            elif passages := passages_of(doc, task, self.vocabulary, self.selection.concepts):
                yield passages
            else:
                self.counts["no mention"] += 1


def _with_descendants(concepts: Collection[str], vocabulary: Vocabulary) -> tuple[str, ...] | None:
    return tuple(concept for concept, line in vocabulary.lineages.items() if set(line) & set(concepts)) or None


def _weighted(task: GoldNote, drawn: Drawn) -> GoldNote:
    return replace(task, weight=drawn.weight, meta=task.meta | ({"stratum": drawn.stratum} if drawn.stratum else {}))
