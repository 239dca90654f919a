from dataclasses import dataclass, field

from es_psych_concepts.core.mention import Mention
from es_psych_concepts.vocabulary import Vocabulary


@dataclass(frozen=True)
class GoldNote:
    """A note and its labels. A pipeline's predictions take the same form."""

    id: str
    text: str
    spans: tuple[Mention, ...] = ()
    patient_id: str | None = None
    # Whatever else the note's header or row holds, such as a date or a section.
    meta: dict[str, object] = field(default_factory=dict)
    # Concepts given to the note as a whole, by task.
    labels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # False where nobody looked for spans, so that only the tasks in `labels` were judged.
    has_spans: bool = True
    # The concepts that were judged, where not all were. The others are unknown, not absent.
    judged: tuple[str, ...] | None = None
    # How many notes of the source this one stands for in a sample.
    weight: float = 1.0
    # For a prediction: the pipeline could not judge the note.
    failed: bool = False

    def judges(self, task: str) -> bool:
        return self.has_spans or task in self.labels

    def cuts_a_word(self, span: Mention) -> bool:
        return any(0 < i < len(self.text) and self.text[i - 1 : i + 1].isalpha() for i in (span.start, span.end))

    def concepts(self, vocabulary: Vocabulary, task: str) -> set[str]:
        return vocabulary.concepts_in(self.spans, [*self.labels.get("affirmed", ()), *self.labels.get(task, ())], task)
