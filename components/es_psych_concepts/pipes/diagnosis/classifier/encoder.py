"""Fine-tune a Hugging Face encoder, behind scikit-learn's interface."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from spacy.util import minibatch

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.extras import require
from es_psych_concepts.core.pretrained import EXTRA, pretrained
from es_psych_concepts.core.tuning import tune

_BATCH = 8
_LEARNING_RATE = 5e-5
_WARM_UP = 0.1


class EncoderClassifier(ClassifierMixin, BaseEstimator):
    """Reads the first `max_tokens` of each text. The texts come as a table of one column."""

    def __init__(self, name: str, epochs: int, max_tokens: int, seed: int) -> None:
        self.name = name
        self.epochs = epochs
        self.max_tokens = max_tokens
        self.seed = seed

    def check(self) -> None:
        """Raise now what a wrong setting would raise after the other models' turn."""
        if self.max_tokens > (limit := pretrained("AutoTokenizer", self.name).model_max_length):
            raise UserError(f"The encoder '{self.name}' reads {limit} tokens at most. Lower --encoder-tokens.")

    def fit(self, texts: np.ndarray, targets: np.ndarray) -> Self:
        torch, transformers = require("torch", EXTRA), require("transformers", EXTRA)
        # Every fit would report that the classifying head is new.
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        torch.manual_seed(self.seed)
        self.classes_ = np.unique(targets)
        self.tokenizer_ = pretrained("AutoTokenizer", self.name, model_max_length=self.max_tokens)
        self.network_ = network = load_network(self.name, num_labels=len(self.classes_), ignore_mismatched_sizes=True)
        # The word embeddings are most of a multilingual model, and a few notes touch few of them.
        network.get_input_embeddings().requires_grad_(False)

        def loss_of(batch: Any) -> Any:
            labels = torch.tensor(targets[batch.numpy()], dtype=torch.long, device=network.device)
            return network(**_inputs(self.tokenizer_, network, texts[batch.numpy(), 0]), labels=labels).loss

        epochs = [torch.randperm(len(texts)).split(_BATCH) for _ in range(self.epochs)]
        tune(network, [(network, _LEARNING_RATE)], epochs, loss_of, warm_up=_WARM_UP)
        return self

    def predict(self, texts: np.ndarray) -> np.ndarray:
        return encoder_scores(self.tokenizer_, self.network_, list(texts[:, 0])).argmax(axis=1)


def load_network(name: str, **options: Any) -> Any:
    network = pretrained("AutoModelForSequenceClassification", name, use_safetensors=True, dtype="float32", **options)
    return network.to("cuda" if require("torch", EXTRA).cuda.is_available() else "cpu")


def encoder_scores(tokenizer: Any, network: Any, texts: Sequence[str]) -> np.ndarray:
    with require("torch", EXTRA).inference_mode():
        logits = [network(**_inputs(tokenizer, network, batch)).logits for batch in minibatch(texts, _BATCH)]
        return np.vstack([each.softmax(dim=1).cpu().numpy() for each in logits])


def _inputs(tokenizer: Any, network: Any, texts: Any) -> Any:
    return tokenizer(list(texts), truncation=True, padding=True, return_tensors="pt").to(network.device)
