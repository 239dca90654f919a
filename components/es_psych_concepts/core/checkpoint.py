"""The state of an unfinished training, in one safetensors file that is replaced whole."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from .extras import require
from .pretrained import EXTRA


@dataclass
class Progress:
    steps: int = 0
    # Of each finished epoch, and the parameters after the best of them.
    scores: list[float] = field(default_factory=list)
    best: list[Any] = field(default_factory=list)


def save_checkpoint(path: Path, progress: Progress, parameters: list[Any], optimizer: Any) -> None:
    tensors = {f"best.{number}": kept for number, kept in enumerate(progress.best)}
    for number, parameter in enumerate(parameters):
        tensors[f"now.{number}"] = parameter.detach()
        tensors |= {f"optimizer.{number}.{name}": value for name, value in optimizer.state[parameter].items()}
    path.parent.mkdir(mode=0o700, exist_ok=True)
    record = {"progress": json.dumps([progress.steps, progress.scores])}
    require("safetensors.torch", EXTRA).save_file(tensors, partial := path.with_suffix(".partial"), record)
    partial.replace(path)


def load_checkpoint(path: Path, parameters: list[Any], optimizer: Any) -> Progress:
    """Put the parameters and the optimizer back as they were."""
    state: dict[int, dict[str, Any]] = {}
    with require("safetensors", EXTRA).safe_open(path, "pt") as file:
        progress = Progress(*json.loads(file.metadata()["progress"]))
        for number, parameter in enumerate(parameters):
            parameter.data.copy_(file.get_tensor(f"now.{number}"))
            if progress.scores:
                progress.best.append(file.get_tensor(f"best.{number}").to(parameter.device, copy=True))
        for key in file.keys():  # noqa: SIM118  (it is no dict)
            if key.startswith("optimizer."):
                _, index, name = key.split(".")
                state.setdefault(int(index), {})[name] = file.get_tensor(key).clone()
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})
    return progress
