"""The training loop of every model on torch."""

import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

from .checkpoint import Progress, load_checkpoint, save_checkpoint
from .extras import require
from .pretrained import EXTRA

SECONDS_BETWEEN_CHECKPOINTS = 120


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
    cool_down: float = 1.0,
    check: Callable[[], Check] | None = None,
    checkpoint: Path | None = None,
    report: Callable[[str], None] = print,
) -> None:
    """Learn from each epoch's batches. With a `check`, end with the weights of the epoch that did best in it.

    `rates` pair each module with its learning rate, which rises over the share `warm_up` of the steps and falls to
    zero over the last share `cool_down` of the rest. Frozen parameters stay as they are. With a `checkpoint`, a
    training that was stopped goes on from that file.
    """
    torch = require("torch", EXTRA)
    groups = [{"params": [p for p in module.parameters() if p.requires_grad], "lr": rate} for module, rate in rates]
    optimizer = torch.optim.AdamW(groups, fused=True)
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    steps, progress, saved_at = sum(map(len, epochs)), Progress(), time.monotonic()
    if checkpoint and checkpoint.is_file():
        progress = load_checkpoint(checkpoint, parameters, optimizer)
        report(f"Going on from step {progress.steps:,} of {steps:,}")
    rising, end = int(warm_up * steps), 0
    for number, batches in enumerate(epochs, 1):
        start, end = end, end + len(batches)
        network.train()
        for batch in tqdm(batches[progress.steps - start :], unit="step", leave=False, disable=None):
            step = progress.steps
            share = step / rising if step < rising else min(1, (steps - step) / (cool_down * (steps - rising)))
            for group, (_, rate) in zip(optimizer.param_groups, rates, strict=True):
                group["lr"] = rate * share
            loss_of(batch).backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimizer.step()
            optimizer.zero_grad()
            progress.steps += 1
            if checkpoint and time.monotonic() - saved_at >= SECONDS_BETWEEN_CHECKPOINTS:
                save_checkpoint(checkpoint, progress, parameters, optimizer)
                saved_at = time.monotonic()
        network.eval()
        if check and number > len(progress.scores):
            with torch.no_grad():
                score, words = check()
            if not progress.scores or score > max(progress.scores):
                progress.best = [parameter.detach().clone() for parameter in parameters]
            progress.scores.append(score)
            report(f"Epoch {number} of {len(epochs)}: {words} on the development notes")
    if progress.scores:
        for parameter, kept in zip(parameters, progress.best, strict=True):
            parameter.data = kept
        report(f"Kept epoch {1 + progress.scores.index(max(progress.scores))}")
