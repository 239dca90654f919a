"""Tasks and a labelling config for Label Studio, and its JSON export."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

from jinja2 import Template

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.mention import FLAGS
from es_psych_concepts.gold import GoldNote
from es_psych_concepts.gold.labels import display_name
from es_psych_concepts.io.writers import whole_file
from es_psych_concepts.vocabulary import Vocabulary

from .model import Review, concepts_asked, envelope, is_passages, mention, unlabelled, with_decisions, with_mentions

COMPANION = ".config.xml"
_COLOURS = ("#4c78a8", "#f58518", "#54a24b", "#e45756", "#72b7b2", "#b279a2", "#c9a400", "#9d755d")


def write(tasks: list[GoldNote], vocabulary: Vocabulary, path: Path) -> list[Path]:
    content = json.dumps([_task(task, vocabulary) for task in tasks], ensure_ascii=False, indent=1)
    with whole_file(path) as partial:
        partial.write_text(content, encoding="utf-8")
    config = path.with_suffix(COMPANION)
    config.write_text(_config(tasks, vocabulary), encoding="utf-8")
    return [path, config]


def _config(tasks: list[GoldNote], vocabulary: Vocabulary) -> str:
    concepts = concepts_asked(tasks, vocabulary)
    colours = dict(zip(dict.fromkeys(concept.domain for concept in concepts), cycle(_COLOURS)))
    labels = [
        # The filter searches the value, and results hold the alias. A plain dollar sign would name a variable.
        {"value": display_name(c).replace("$", "＄"), "alias": c.id, "hint": c.definition, "colour": colours[c.domain]}
        for c in concepts
    ]
    template = Template(Path(__file__).with_name("labelling.xml").read_text(encoding="utf-8"), autoescape=True)
    return template.render(labels=labels, flags=FLAGS, passages=is_passages(tasks[0]))


def _task(task: GoldNote, vocabulary: Vocabulary) -> dict[str, Any]:
    data, results = {"text": task.text, **envelope(task)}, []
    for number, span in enumerate(task.spans):
        region = {"id": f"m{number}", "to_name": "text"}
        place = {"start": span.start, "end": span.end, "text": task.text[span.start : span.end]}
        results.append(region | {"from_name": "concept", "type": "labels", "value": place | {"labels": [span.label]}})
        if span.flags and not is_passages(task):
            results.append(region | {"from_name": "flags", "type": "choices", "value": place | {"choices": span.flags}})
    if is_passages(task):
        data["options"] = [{"value": display_name(vocabulary.concepts[c]), "alias": c} for c in task.judged or ()]
        if affirmed := task.labels["affirmed"]:
            answer = {"id": "decisions", "from_name": "decisions", "to_name": "text", "type": "choices"}
            results.append(answer | {"value": {"choices": affirmed}})
    else:
        data["proposed"] = _flags_in_words(task)
    return {"data": data, "predictions": [{"model_version": "es_psych_concepts", "result": results}]}


def _flags_in_words(task: GoldNote) -> str:
    """Label Studio shows a region's choices only while it is selected, so a wrong flag would go unseen."""
    flagged = {flag: [task.text[s.start : s.end] for s in task.spans if flag in s.flags] for flag in FLAGS}
    lines = [f"Proposed as {flag}: {' '.join('; '.join(words).split())}" for flag, words in flagged.items() if words]
    return "\n".join([*lines, "Mentions not listed here are affirmed. Click a mention to change its status."])


def read(task: dict[str, Any]) -> Iterator[Review]:
    """Predictions and drafts are nobody's decision, so only submitted annotations count."""
    fields = dict(task["data"])
    note = unlabelled(fields.pop("text"), fields, task.get("id"))
    yield Review(note, "unfinished" if task.get("drafts") else "unreviewed")
    for annotation in sorted(task.get("annotations") or (), key=lambda each: each.get("updated_at") or ""):
        who = annotation.get("completed_by") or ""
        reviewer = str(who.get("email") or who.get("id") if isinstance(who, dict) else who)
        if annotation.get("was_cancelled"):
            yield Review(note, "skipped", reviewer)
        else:
            is_final = bool(annotation.get("ground_truth"))
            yield Review(_labelled(note, annotation["result"]), "reviewed", reviewer, is_final)


def _labelled(note: GoldNote, results: list[dict[str, Any]]) -> GoldNote:
    choices = [result for result in results if result["type"] == "choices"]
    if is_passages(note):
        ticked = (choice for each in choices if each["from_name"] == "decisions" for choice in each["value"]["choices"])
        return with_decisions(note, ticked, note.judged)
    flags: dict[str | None, list[str]] = defaultdict(list)
    for result in choices:
        flags[result.get("id")] += result["value"]["choices"]
    regions = [(result["value"], flags[result.get("id", "")]) for result in results if result["type"] == "labels"]
    if not all(value["labels"] for value, _ in regions):
        raise UserError(f"in note {note.id}, a selection has no concept.")
    spans = (
        mention(note, int(value["start"]), int(value["end"]), label, region_flags, value.get("text"))
        for value, region_flags in regions
        for label in value["labels"]
    )
    return with_mentions(note, spans)
