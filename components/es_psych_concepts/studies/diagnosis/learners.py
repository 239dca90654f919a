"""The models to compare, each as a pipeline that vectorises and oversamples only the notes it is fitted on."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from es_psych_concepts.core.extras import require
from es_psych_concepts.pipes.diagnosis.classifier import ENCODER, EXTRA
from es_psych_concepts.pipes.diagnosis.classifier.encoder import EncoderClassifier
from es_psych_concepts.pipes.diagnosis.classifier.stored import make_vectorizer

from .dataset import Text
from .splits import Split

_MAX_TERMS = 5000
_SMOTE_NEIGHBOURS = 5
_GRIDS: dict[str, dict[str, list[Any]]] = {
    "svc": {"C": [0.1, 1, 10]},
    "decision-tree": {"max_depth": [3, 10, None], "min_samples_leaf": [1, 3]},
    "random-forest": {"max_depth": [10, None], "min_samples_leaf": [1, 3]},
    "xgboost": {"max_depth": [3, 6], "learning_rate": [0.1, 0.3]},
    ENCODER: {},
}


@dataclass(frozen=True)
class Learner:
    model: str
    oversampling: str
    pipeline: Any

    @property
    def grid(self) -> dict[str, list[Any]]:
        return {f"model__{name}": values for name, values in _GRIDS[self.model].items()}

    def features(self, texts: Sequence[Text]) -> Any:
        if self.model == ENCODER:  # a column, since the oversampler takes only tables
            return np.array([[text.plain] for text in texts], dtype=object)
        return [text.terms for text in texts]


def learners(models: Sequence[str], encoder: EncoderClassifier | None, split: Split, seed: int) -> Iterator[Learner]:
    pipeline, sampling = (require(f"imblearn.{name}", EXTRA) for name in ("pipeline", "over_sampling"))
    targets = split.targets(split.train)
    fewest = min(int(np.bincount(targets[fitted]).min()) for fitted, _ in split.folds)
    samplers = {
        "none": "passthrough",
        "random": sampling.RandomOverSampler(random_state=seed),
        "smote": sampling.SMOTE(k_neighbors=min(_SMOTE_NEIGHBOURS, fewest - 1), random_state=seed),
    }
    for model in models:
        for name, sampler in samplers.items():
            vectorizer = make_vectorizer(min_df=2, max_features=_MAX_TERMS)
            steps = [("tfidf", vectorizer), ("sampler", sampler), ("model", _estimator(model, seed))]
            yield Learner(model, name, pipeline.Pipeline(steps))
    # SMOTE blends vectors, and an encoder reads words.
    for name in ("none", "random") if encoder else ():
        yield Learner(ENCODER, name, pipeline.Pipeline([("sampler", samplers[name]), ("model", encoder)]))


def _estimator(model: str, seed: int) -> Any:
    if model == "svc":
        return LinearSVC(max_iter=10_000, random_state=seed)
    if model == "decision-tree":
        return DecisionTreeClassifier(random_state=seed)
    if model == "random-forest":
        return RandomForestClassifier(random_state=seed)
    return require("xgboost", EXTRA).XGBClassifier(max_bin=32, colsample_bytree=0.5, random_state=seed)
