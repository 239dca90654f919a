"""The whole `extract` command, as a user runs it: wall time from start to end, and peak memory."""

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
    # Of the process that needed most.
    peak_bytes: int
    table_hashes: dict[str, str]


def run_extract(notes: Path, workers: int) -> Run:
    out = notes.with_name(f"{notes.stem}-{workers}")
    log = out.with_suffix(".log")
    arguments = [sys.executable, "-m", "es_psych_concepts", "extract", notes, "--out", out, "--workers", str(workers)]
    peak, start = 0, time.perf_counter()
    with log.open("wb") as output, psutil.Popen(arguments, stdout=output, stderr=subprocess.STDOUT) as process:
        while process.poll() is None:
            with suppress(psutil.Error):  # a process may end between the two calls
                peak = max(peak, *(each.memory_info().rss for each in (process, *process.children(recursive=True))))
            time.sleep(_POLL_SECONDS)
    seconds = time.perf_counter() - start
    if process.returncode:
        raise UserError(f"extract failed: {log.read_text(encoding='utf-8', errors='replace')[-500:]}")
    return Run(seconds, peak, json.loads((out / "run.json").read_bytes())["files"])
