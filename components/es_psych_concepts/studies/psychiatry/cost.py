"""What a model and a task take to read gold notes: requests, tokens, time, energy and money."""

import time
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from spacy.language import Language

from es_psych_concepts.core.extras import require
from es_psych_concepts.evaluation.comparison_report import TABLE, StudyTable
from es_psych_concepts.evaluation.predictions import docs_of
from es_psych_concepts.evaluation.scoring import Evaluation
from es_psych_concepts.gold import GoldNote, prediction_of
from es_psych_concepts.pipes.llm.server import ServerModel
from es_psych_concepts.workflows.llm.settings import COMPONENT, model_of
from es_psych_concepts.workflows.llm.trial import Trial

_PER_100_NOTES = ("requests", "prompt_tokens", "completion_tokens", "seconds", "cpu_seconds", "watt_hours")
_TOTALS = ("retries", "repaired_answers", "dropped_quotes", "unknown_names")
_SHOWN = (
    *("model", "task", "check", "failed_notes", "affirmed_f1", "mentioned_f1"),
    *("requests_per_100", "seconds_per_100", "watt_hours_per_100", "hours_per_million", "cost_per_million"),
)


class Measured(NamedTuple):
    model: str
    task: str
    trial: Trial | None
    predicted: list[GoldNote]
    costs: dict[str, Any]


def measure(
    nlp: Language, gold: list[GoldNote], price_per_hour: float | None, energy: bool
) -> tuple[list[GoldNote], dict[str, Any]]:
    """The predictions and their costs. The cache must be off, and the model loaded, as it is by its trial."""
    nlp(" ")
    spent: dict[str, float] = {}
    counts, predicted, reasons = Counter[str](), [], Counter[str]()
    with _metered(spent, energy):
        for note, doc in zip(gold, docs_of(nlp, gold), strict=True):
            counts.update(doc._.counts)
            reasons.update(doc._.failures)
            predicted.append(prediction_of(doc, note.id))
    if COMPONENT in nlp.pipe_names and isinstance(model_of(nlp), ServerModel):
        del spent["cpu_seconds"]  # the work is another process's

    # A server that reports no usage has no tokens to show, which is not zero.
    per_note = {name: amount / len(gold) for name, amount in ({"requests": 0} | +counts | spent).items()}
    if price_per_hour is not None:
        per_note["cost"] = per_note["seconds"] / 3600 * price_per_hour
    row: dict[str, Any] = {f"{name}_per_100": _times(per_note.get(name), 100) for name in (*_PER_100_NOTES, "cost")}
    row["hours_per_million"] = per_note["seconds"] * 1e6 / 3600
    row["kwh_per_million"] = _times(per_note.get("watt_hours"), 1e6 / 1000)
    row["cost_per_million"] = _times(per_note.get("cost"), 1e6)
    row |= {name: counts[name] for name in _TOTALS}
    row["commonest_failure"] = reasons.most_common(1)[0][0] if reasons else None
    return predicted, row


def cost_table(measured: Mapping[str, Measured], scored: Mapping[str, Evaluation]) -> StudyTable:
    rows = []
    for name, (model, task, trial, predicted, costs) in measured.items():
        run = scored[name]
        row: dict[str, Any] = {
            "model": model,
            "task": task,
            "notes": len(predicted),
            "failed_notes": len(run.failed_ids),
        }
        for asked, scores in run.tasks.items():
            row |= {f"{asked}_{name}": scores.overall[name].value for name in ("precision", "recall", "macro_f1")}
            row |= scores.overall["micro_f1"].cells(f"{asked}_f1")
        rows.append(row | costs | {"scored_notes": len(run.gold), "check": trial.score if trial else None})
    return StudyTable(TABLE, "What each method takes", rows, _SHOWN)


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
    started, worked = time.perf_counter(), time.process_time()
    try:
        yield
    finally:
        spent["seconds"] = time.perf_counter() - started
        spent["cpu_seconds"] = time.process_time() - worked
        if tracker:
            tracker.stop()
            spent["watt_hours"] = tracker.final_emissions_data.energy_consumed * 1000
