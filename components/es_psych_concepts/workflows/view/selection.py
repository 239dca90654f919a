"""Which notes go on the page, and a count of every one that does not."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field

from spacy.language import Language

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers import Note, annotate
from es_psych_concepts.io.readers.ids import plain_id

from ..extract.layout import Layout
from ..extract.patients import NOT_MENTIONED
from ..extract.results import FAILED, PROCESSED, Result
from .shown import RANKED, Shown, strongest

# Browsers grow slow past this much text. The note that passes it is still shown whole.
MAX_PAGE_CHARACTERS = 5_000_000


def chosen_notes(notes: Iterable[Note], patients: Collection[str], note_ids: Collection[str]) -> Iterator[Note]:
    """Stops, at the end, for an id that no note has. An unread row with no patient may be anyone's, so it stays."""
    asked = {"patient": patients, "note": note_ids}
    alike: dict[tuple[str, str], set[str]] = {(kind, plain_id(each)): set() for kind in asked for each in asked[kind]}
    for note in notes:
        for kind, own in (("patient", note.patient_id), ("note", note.id)):
            if asked[kind] and (key := (kind, plain_id(own))) in alike:
                alike[key].add(own)
        is_hers = not patients or note.patient_id in patients or (note.failure and not note.patient_id)
        if is_hers and (not note_ids or note.id in note_ids):
            yield note
    for kind, ids in asked.items():
        for each in ids:
            if each not in (near := alike[kind, plain_id(each)]):
                hint = f" Did you mean --{kind} {min(near)}?" if near else ""
                raise UserError(f"The input has no {kind} with the id '{each}'.{hint}")


@dataclass
class Patient:
    """What all of a patient's notes say, whether they are on the page or not."""

    statuses: dict[str, str] = field(default_factory=dict)
    matching_notes: int = 0
    unread_notes: int = 0


class Selection:
    """With `concepts`, every note is judged, and those that affirm one have first claim on the page."""

    def __init__(self, nlp: Language, notes: Iterable[Note], concepts: Collection[str], limit: int) -> None:
        self.concepts, self.limit, self.layout = concepts, limit, Layout.of(nlp)
        self.patients: dict[str, Patient] = defaultdict(Patient)
        # The notes that were read, by their strongest status. Without concepts, the status is "".
        self.statuses = Counter[str]()
        # The first `limit` of the notes that could not be judged, and how many they are.
        self.unread: list[Shown] = []
        self.unread_count = self.failed_count = self.skipped_count = 0
        best = heapq.nsmallest(limit, self._matching(nlp, notes), key=lambda each: RANKED.index(each.status))
        self.shown = list(_fitting(best))

    @property
    def left_out(self) -> Counter[str]:
        """The notes that were asked for and did not fit, by status."""
        asked = Counter({status: count for status, count in self.statuses.items() if status != NOT_MENTIONED})
        return asked - Counter(each.status for each in self.shown)

    def _matching(self, nlp: Language, notes: Iterable[Note]) -> Iterator[Shown]:
        for note, doc in annotate(nlp, self._to_judge(notes)):
            result = self.layout.result(note, doc)
            if result.outcome != PROCESSED:
                self._set_aside(note, result)
                continue
            shown = Shown(note, result, self.layout.vocabulary, self.concepts)
            self.statuses[shown.status] += 1
            if shown.status != NOT_MENTIONED:
                patient = self.patients[note.patient_id]
                patient.matching_notes += 1
                for concept, status in shown.findings.items() if self.concepts else ():
                    patient.statuses[concept] = strongest([status, patient.statuses.get(concept, status)])
                yield shown

    def _to_judge(self, notes: Iterable[Note]) -> Iterator[Note]:
        judged = 0
        for note in notes:
            if not note.is_readable:
                self._set_aside(note, Result.of(note))
            elif self.concepts or judged < self.limit:
                judged += 1
                yield note
            else:
                self.statuses[""] += 1
                self.patients[note.patient_id].matching_notes += 1

    def _set_aside(self, note: Note, result: Result) -> None:
        self.failed_count += result.outcome == FAILED
        if result.outcome != FAILED and not result.incomplete:
            self.skipped_count += 1
            return
        self.unread_count += 1
        self.patients[note.patient_id].unread_notes += 1
        if len(self.unread) < self.limit:
            self.unread.append(Shown(note, result, self.layout.vocabulary, self.concepts))


def _fitting(notes: Iterable[Shown]) -> Iterator[Shown]:
    characters = 0
    for each in notes:
        if characters > MAX_PAGE_CHARACTERS:
            return
        characters += len(each.note.text)
        yield each
