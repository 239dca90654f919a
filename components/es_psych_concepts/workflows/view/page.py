"""The selected notes as a page."""

import re
from collections import Counter, defaultdict
from pathlib import Path

from es_psych_concepts.core.folding import fold
from es_psych_concepts.io.pages import render
from es_psych_concepts.vocabulary import Wording

from .selection import Selection
from .shown import RANKED, Shown, reasons, strongest


def view_page(selection: Selection, language: str) -> str:
    wording = Wording(selection.layout.vocabulary, language)
    counts = Counter(concept for each in selection.shown for concept in each.findings)
    return render(
        Path(__file__).parent / "templates" / "view.html",
        language,
        selection=selection,
        charts=_charts(selection),
        counts=sorted(counts.items(), key=lambda each: fold(wording.name(each[0]))),
        wording=wording,
        reasons=reasons,
    )


def _charts(selection: Selection) -> list[tuple[str, list[Shown]]]:
    """Each patient's notes by date, the undated last. The patients with the strongest status come first."""
    charts = defaultdict(list)
    for each in sorted(selection.shown, key=lambda each: (not each.result.date, each.result.date)):
        charts[each.note.patient_id].append(each)

    def order(patient: str) -> tuple[bool, int, str]:
        status = strongest(selection.patients[patient].statuses.values())
        # P2 comes before P10.
        return not patient, RANKED.index(status), re.sub(r"\d+", lambda digits: digits[0].zfill(20), patient)

    return [(patient, charts[patient]) for patient in sorted(charts, key=order)]
