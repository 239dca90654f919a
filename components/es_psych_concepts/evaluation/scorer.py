"""The scorer behind `spacy benchmark accuracy` and `nlp.evaluate`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from spacy.training import Example

from es_psych_concepts.vocabulary import Vocabulary

if TYPE_CHECKING:
    from .estimates import Scores


def score_examples(examples: Iterable[Example], *, vocabulary: Vocabulary, **options: Any) -> dict[str, Any]:
    """The figures of `evaluate`, and the same under the keys that spaCy prints: exact spans, and affirmed concepts."""
    from es_psych_concepts.gold import gold_of, prediction_of

    from .scoring import score

    examples = list(examples)
    gold = [gold_of(example.reference) for example in examples]
    result = score(gold, [prediction_of(example.predicted) for example in examples], vocabulary, resamples=0)
    affirmed = result.tasks["affirmed"]
    return {
        **_prf(result.exact_spans.overall, "spans_sc_"),
        "spans_sc_per_type": _per_type(result.exact_spans.concepts),
        **_prf(result.spans.overall, "spans_overlap_"),
        **_prf(affirmed.overall, "cats_micro_", f1="micro_f1"),
        "cats_macro_f": affirmed.overall["macro_f1"].value,
        "cats_score": affirmed.overall["micro_f1"].value,
        "cats_score_desc": "micro F",
        "cats_f_per_type": _per_type(affirmed.concepts),
        **{f"{task}_{name}": e.value for task, s in result.tasks.items() for name, e in s.overall.figures.items()},
        **{f"{flag}_f1": scores["f1"].value for flag, scores in result.flags.items()},
        "failed_notes": len(result.failed_ids),
    }


def _prf(scores: "Scores", prefix: str = "", f1: str = "f1") -> dict[str, float | None]:
    return {prefix + key: scores[name].value for key, name in zip("prf", ("precision", "recall", f1), strict=True)}


def _per_type(concepts: "dict[str, Scores]") -> dict[str, dict[str, float | None]]:
    return {name: _prf(scores) for name, scores in concepts.items() if scores["f1"].value is not None}
