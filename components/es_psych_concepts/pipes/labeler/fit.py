"""What is learnt from gold notes, and its stored form, labeler.json."""

import json
from dataclasses import asdict, dataclass

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.vocabulary import Vocabulary

from .similarity import Weights, Wordings

FILE_NAME = "labeler.json"
FORMAT_VERSION = 1
FORMS = ("section", "window", "fallback")
# The threshold of labels without their own, and one that no cosine reaches.
ANY_LABEL, NEVER = "*", 1.01
_UNFITTED = {"section": 0.3, "window": 0.9, "fallback": 0.9}


@dataclass(frozen=True)
class Fit:
    weights: Weights
    # For each of FORMS, the least cosine that gives each label.
    thresholds: dict[str, dict[str, float]]

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT_VERSION, **asdict(self)}, indent=0, ensure_ascii=False) + "\n"


def fit_of(vocabulary: Vocabulary, wordings: Wordings) -> Fit:
    """The vocabulary's own fit or, if it has none, weights from its labels alone and cautious thresholds."""
    if FILE_NAME not in vocabulary.files:
        return Fit(wordings.weigh([]), {form: {ANY_LABEL: least} for form, least in _UNFITTED.items()})
    try:
        data = json.loads(vocabulary.files[FILE_NAME])
        is_newer = data["format"] > FORMAT_VERSION
        if not is_newer:
            stored = data["thresholds"]
            thresholds = {form: {key: float(stored[form][key]) for key in (ANY_LABEL, *stored[form])} for form in FORMS}
            return Fit(Weights(**data["weights"]), thresholds)
    except (ValueError, KeyError, TypeError):
        raise UserError(f"{FILE_NAME} is damaged. Write it again with 'psych-concepts labeler fit'.") from None
    raise UserError(f"{FILE_NAME} was saved by a later release. Upgrade es_psych_concepts.")
