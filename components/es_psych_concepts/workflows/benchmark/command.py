"""A whole command, as a user runs it: its time from start to end, and its peak memory."""

import json
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from es_psych_concepts.core.errors import UserError

_POLL_SECONDS = 0.1


class Run(NamedTuple):
    seconds: float
    # Of all its processes.
    cpu_seconds: float
    # Of the process that needed most.
    peak_bytes: int


def run_command(log: Path, *arguments: object) -> Run:
    command = [sys.executable, "-m", "es_psych_concepts", *map(str, arguments)]
    peak, cpu, start = 0, dict[int, float](), time.perf_counter()
    with log.open("wb") as output, psutil.Popen(command, stdout=output, stderr=subprocess.STDOUT) as process:
        while process.poll() is None:
            with suppress(psutil.Error):  # a process may end between two calls
                for each in (process, *process.children(recursive=True)):
                    peak, cpu[each.pid] = max(peak, each.memory_info().rss), sum(each.cpu_times()[:2])
            time.sleep(_POLL_SECONDS)
    seconds = time.perf_counter() - start
    if process.returncode:
        raise UserError(f"{arguments[0]} failed: {log.read_text(encoding='utf-8', errors='replace')[-500:]}")
    return Run(seconds, sum(cpu.values()), peak)


def run_extract(notes: Path, workers: int) -> tuple[Run, dict[str, str]]:
    """With the hashes of its tables."""
    out = notes.with_name(f"{notes.stem}-{workers}")
    run = run_command(out.with_suffix(".log"), "extract", notes, "--out", out, "--workers", workers)
    return run, json.loads((out / "run.json").read_bytes())["files"]
