"""A fitted model as files of plain data, and its scores from those files. Nothing here is pickled.

scikit-learn has no format of its own but pickle, so its weights and trees are kept as arrays.
"""

import io
import json
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.feature_extraction.text import TfidfVectorizer

from es_psych_concepts.core.extras import require
from es_psych_concepts.core.pretrained import pretrained

from . import ENCODER, EXTRA
from .encoder import encoder_scores, load_network

Files = dict[str, bytes]
# From texts to a row of scores for each, which add up to 1.
Scorer = Callable[[Sequence[str]], np.ndarray]
_LEAF = -1


def make_vectorizer(**settings: Any) -> TfidfVectorizer:
    return TfidfVectorizer(analyzer=str.split, sublinear_tf=True, **settings)


def store(model: str, pipeline: Any) -> Files:
    fitted = pipeline["model"]
    if model == ENCODER:
        with TemporaryDirectory() as folder:
            fitted.network_.save_pretrained(folder)
            fitted.tokenizer_.save_pretrained(folder)
            return {path.name: path.read_bytes() for path in Path(folder).iterdir() if path.is_file()}
    idf = dict(zip(pipeline["tfidf"].get_feature_names_out(), pipeline["tfidf"].idf_.tolist(), strict=True))
    files = {"terms.json": json.dumps(idf, ensure_ascii=False).encode()}
    if model == "xgboost":
        return files | {"booster.json": bytes(fitted.get_booster().save_raw("json"))}
    arrays = {"weights": fitted.coef_, "bias": fitted.intercept_} if model == "svc" else _tree_arrays(fitted)
    np.savez_compressed(buffer := io.BytesIO(), **arrays)
    return files | {"arrays.npz": buffer.getvalue()}


def open_scorer(model: str, files: Files) -> Scorer:
    if model == ENCODER:
        # Windows cannot delete weights that are still mapped into memory.
        with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            for name, content in files.items():
                (Path(folder) / Path(name).name).write_bytes(content)
            return partial(encoder_scores, pretrained("AutoTokenizer", folder), load_network(folder))
    idf = json.loads(files["terms.json"])
    vectorizer = make_vectorizer(vocabulary=list(idf))
    vectorizer.idf_ = np.array(list(idf.values()))
    if model == "xgboost":
        booster = require("xgboost", EXTRA).Booster(model_file=bytearray(files["booster.json"]))
        score = partial(_boosted_scores, booster)
    else:
        arrays = dict(np.load(io.BytesIO(files["arrays.npz"]), allow_pickle=False))
        score = partial(_linear_scores if model == "svc" else _tree_scores, arrays)
    return lambda texts: score(vectorizer.transform(texts))


def _boosted_scores(booster: Any, vectors: Any) -> np.ndarray:
    scores = booster.inplace_predict(vectors)
    return scores if scores.ndim == 2 else np.column_stack([1 - scores, scores])


def _linear_scores(arrays: Mapping[str, np.ndarray], vectors: Any) -> np.ndarray:
    margins = vectors @ arrays["weights"].T + arrays["bias"]
    return softmax(margins if margins.shape[1] > 1 else np.hstack([-margins, margins]), axis=1)


def _tree_arrays(fitted: Any) -> dict[str, Any]:
    """The nodes of all trees, one tree after another. A child's number counts from its tree's root."""
    trees = [each.tree_ for each in getattr(fitted, "estimators_", [fitted])]
    names = ("children_left", "children_right", "feature", "threshold")
    arrays = {name: np.concatenate([getattr(tree, name) for tree in trees]) for name in names}
    shares = np.concatenate([tree.value[:, 0] for tree in trees])
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    return arrays | {"shares": shares / shares.sum(axis=1, keepdims=True), "roots": roots}


def _tree_scores(arrays: Mapping[str, np.ndarray], vectors: Any) -> np.ndarray:
    """Every note walks down every tree, a level at a time."""
    values, roots = vectors.astype("float32").toarray(), arrays["roots"]  # scikit-learn compares in float32 too
    nodes = np.tile(roots, (len(values), 1))
    while (inner := arrays["children_left"][nodes] != _LEAF).any():
        notes, trees = np.nonzero(inner)
        at = nodes[inner]
        goes_left = values[notes, arrays["feature"][at]] <= arrays["threshold"][at]
        nodes[inner] = roots[trees] + np.where(goes_left, arrays["children_left"][at], arrays["children_right"][at])
    return arrays["shares"][nodes].mean(axis=1)
