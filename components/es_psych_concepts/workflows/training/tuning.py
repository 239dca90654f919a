"""What the trainings on torch share: the updates, and keeping the epoch that does best on development notes."""

from collections.abc import Callable, Iterable
from typing import Any

from tqdm import tqdm

from es_psych_concepts.core.extras import require
from es_psych_concepts.core.pretrained import EXTRA

_WARM_UP = 0.06


class Tuner:
    """`groups` are the optimizer's: parameters with their learning rate, which falls to zero over `steps`."""

    def __init__(self, groups: list[dict[str, Any]], steps: int) -> None:
        self._torch = torch = require("torch", EXTRA)
        self._parameters = [parameter for group in groups for parameter in group["params"]]
        self._optimizer = torch.optim.AdamW(groups, fused=True)
        schedule = require("transformers", EXTRA).get_linear_schedule_with_warmup
        self._schedule = schedule(self._optimizer, int(_WARM_UP * steps), steps)
        self._scores: list[float] = []
        self._best: list[Any] = []

    def learn(self, batches: Iterable[Any], loss_of: Callable[[Any], Any]) -> None:
        for batch in tqdm(batches, unit="step", leave=False, disable=None):
            loss_of(batch).backward()
            self._torch.nn.utils.clip_grad_norm_(self._parameters, 1.0)
            self._optimizer.step()
            self._schedule.step()
            self._optimizer.zero_grad()

    def end_epoch(self, score: float) -> None:
        """Higher is better."""
        if not self._scores or score > max(self._scores):
            self._best = [parameter.detach().clone() for parameter in self._parameters]
        self._scores.append(score)

    def restore_best(self) -> int:
        """Go back to the best epoch, and return its number."""
        for parameter, best in zip(self._parameters, self._best, strict=True):
            parameter.data = best
        return 1 + self._scores.index(max(self._scores))
