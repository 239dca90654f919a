"""What another vocabulary changes in the results."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

from es_psych_concepts.core.mention import Mention
from es_psych_concepts.io.writers import Schema

from .extract.layout import NOTE, Layout
from .extract.results import Result, describe_cues

Cells = tuple[Any, ...]
CHANGE: Schema = {
    **NOTE,
    **{"concept": str, "change": str, "before": str, "after": str, "start": int, "end": int},
    **{"text": str, "sentence": str, "rule": str, "cues": str},
}


class Changes:
    def __init__(self, before: Layout, after: Layout) -> None:
        self._layouts = before, after
        # For each concept: mentions added, removed and with another status, and notes that gain or lose it.
        self.counts: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def rows(self, before: Result, after: Result) -> Iterator[list[Any]]:
        """A row for each mention of the note that differs."""
        was, now = (
            layout.vocabulary.concepts_in(result.mentions, result.labels)
            for layout, result in zip(self._layouts, (before, after), strict=True)
        )
        for concept in was ^ now:
            self.counts[concept]["notes gained" if concept in now else "notes lost"] += 1
        old, new = (
            {(each.start, each.end, each.label): each for each in result.mentions} for result in (before, after)
        )
        for place in sorted(old.keys() | new.keys()):
            statuses = [_status(mentions.get(place)) for mentions in (old, new)]
            if statuses[0] != statuses[1]:
                change = "added" if place not in old else "removed" if place not in new else "status"
                mention = new.get(place) or old[place]
                self.counts[mention.label][change] += 1
                cues = describe_cues(mention) or describe_cues(old.get(place, mention))
                evidence = [mention.start, mention.end, mention.text, mention.sentence, mention.rule, cues]
                yield [after.note_id, after.patient_id, after.date, mention.label, change, *statuses, *evidence]
        for table in after.spans | before.spans:
            yield from self._span_rows(before.spans.get(table, []), after.spans.get(table, []), after)

    def _span_rows(self, before: list[Cells], after: list[Cells], note: Result) -> Iterator[list[Any]]:
        """The same for a table such as the medications, whose first column stands for the concept."""
        old, new = ({(*cells[-2:], cells[0]): cells[1:-2] for cells in spans} for spans in (before, after))
        for place in sorted(old.keys() | new.keys()):
            if old.get(place) != new.get(place):
                change = "added" if place not in old else "removed" if place not in new else "status"
                start, end, label = place
                self.counts[label][change] += 1
                described = [_described(spans.get(place, ())) for spans in (old, new)]
                yield [note.note_id, note.patient_id, note.date, label, change, *described, start, end, *[None] * 4]


def _described(cells: Cells) -> str | None:
    return " ".join(str(cell) for cell in cells if cell) or None


def _status(mention: Mention | None) -> str | None:
    return (" ".join(mention.flags) or "affirmed") if mention else None
