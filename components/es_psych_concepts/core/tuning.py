"""The training loop of every model on torch."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from tqdm import tqdm

from .extras import require
from .pretrained import EXTRA


class Check(NamedTuple):
    """How an epoch did on the development notes. A higher score is better, and `words` are for the user."""

    score: float
    words: str


def tune(
    network: Any,
    rates: Sequence[tuple[Any, float]],
    epochs: Sequence[Sequence[Any]],
    loss_of: Callable[[Any], Any],
    *,
    warm_up: float = 0.06,
    check: Callable[[], Check] | None = None,
    report: Callable[[str], None] = print,
) -> None:
    """Learn from each epoch's batches. With a `check`, end with the weights of the epoch that did best in it.

    `rates` pair each module with its learning rate, which rises over the share `warm_up` of the steps and then falls
    to zero. Frozen parameters stay as they are.
    """
    torch, transformers = require("torch", EXTRA), require("transformers", EXTRA)
    groups = [{"params": [p for p in module.parameters() if p.requires_grad], "lr": rate} for module, rate in rates]
    optimizer = torch.optim.AdamW(groups, fused=True)
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    steps = sum(map(len, epochs))
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, int(warm_up * steps), steps)
    scores: list[float] = []
    best: list[Any] = []
    for number, batches in enumerate(epochs, 1):
        network.train()
        for batch in tqdm(batches, unit="step", leave=False, disable=None):
            loss_of(batch).backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        network.eval()
        if check:
            with torch.no_grad():
                score, words = check()
            if not scores or score > max(scores):
                best = [parameter.detach().clone() for parameter in parameters]
            scores.append(score)
            report(f"Epoch {number} of {len(epochs)}: {words} on the development notes")
    if scores:
        for parameter, kept in zip(parameters, best, strict=True):
            parameter.data = kept
        report(f"Kept epoch {1 + scores.index(max(scores))}")
