"""What a model and a task get right on gold notes, and what they take for it."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from spacy.language import Language
from tqdm import tqdm

from es_psych_concepts.core.extras import require
from es_psych_concepts.evaluation.scoring import score
from es_psych_concepts.gold import GoldNote, prediction_of
from es_psych_concepts.pipelines import vocabulary_of
from es_psych_concepts.pipes.llm.requests import Request
from es_psych_concepts.workflows.llm.settings import model_of

_PER_100_NOTES = ("requests", "prompt_tokens", "completion_tokens", "seconds", "watt_hours")
_TOTALS = ("retries", "repaired_answers", "dropped_quotes", "unknown_names")


def measure(
    nlp: Language, gold: list[GoldNote], *, price_per_hour: float | None, energy: bool, failed_as_negative: bool
) -> dict[str, Any]:
    """The pipeline's cache must be off. Loading the model and the rules is not counted."""
    model_of(nlp).ask([Request("Hello", max_tokens=1)])
    nlp(" ")
    spent: dict[str, float] = {}
    counts, predicted, reasons = Counter[str](), [], Counter[str]()
    with _metered(spent, energy):
        docs = nlp.pipe(note.text for note in gold)
        for note, doc in zip(tqdm(gold, unit="note", disable=None, delay=2), docs, strict=True):
            counts.update(doc._.counts)
            reasons.update(doc._.failures)
            predicted.append(prediction_of(doc, note.id))

    result = score(gold, predicted, vocabulary_of(nlp), failed_as_negative=failed_as_negative)
    row: dict[str, Any] = {"notes": len(gold), "failed_notes": len(result.failed_ids)}
    for task, scores in result.tasks.items():
        row |= {f"{task}_{name}": scores.overall[name].value for name in ("precision", "recall", "macro_f1")}
        names = (f"{task}_f1", f"{task}_f1_low", f"{task}_f1_high")
        row |= dict(zip(names, scores.overall["micro_f1"], strict=True))
    # A server that reports no usage has no tokens to show, which is not zero.
    per_note = {name: amount / len(gold) for name, amount in ({"requests": 0} | +counts | spent).items()}
    if price_per_hour is not None:
        per_note["cost"] = per_note["seconds"] / 3600 * price_per_hour
    row |= {f"{name}_per_100": _times(per_note.get(name), 100) for name in (*_PER_100_NOTES, "cost")}
    row["hours_per_million"] = per_note["seconds"] * 1e6 / 3600
    row["kwh_per_million"] = _times(per_note.get("watt_hours"), 1e6 / 1000)
    row["cost_per_million"] = _times(per_note.get("cost"), 1e6)
    row |= {name: counts[name] for name in _TOTALS}
    row["commonest_failure"] = reasons.most_common(1)[0][0] if reasons else None
    return row


def _times(amount: float | None, factor: float) -> float | None:
    return None if amount is None else amount * factor


@contextmanager
def _metered(spent: dict[str, float], energy: bool) -> Iterator[None]:
    """Energy is the whole machine's, since a server is another process."""
    tracker = None
    if energy:
        # The country sets only the emissions, which are not reported. Offline, CodeCarbon needs one.
        tracker = require("codecarbon", "energy").OfflineEmissionsTracker(
            country_iso_code="COL", tracking_mode="machine", output_methods=[], log_level="error"
        )
        tracker.start()
    started = time.perf_counter()
    try:
        yield
    finally:
        spent["seconds"] = time.perf_counter() - started
        if tracker:
            tracker.stop()
            spent["watt_hours"] = tracker.final_emissions_data.energy_consumed * 1000
