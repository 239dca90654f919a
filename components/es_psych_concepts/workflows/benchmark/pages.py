"""How long the app's pages take on a cohort ten times as large, from a request to its last byte."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import httpx
from lxml import html

from es_psych_concepts.io.readers import Source

from ..chart_review import exploring, groups, index, samples
from ..cohort.adding import add_notes
from ..cohort.file import Cohort, open_cohort
from ..cohort.findings import MENTIONS
from ..extract.patients import AFFIRMED
from ..extract.store import quoted
from .notes import Dealer

_DEALT, _CHARACTERS, _COPIES = 2_000, 200, (10, 100)
_LEAST_DEALT, _ROUNDS = 50, 15

Request = Callable[[], httpx.Response]


def measure(texts: list[str], scale: float, scratch: Path) -> dict[str, Any]:
    dealt = max(_LEAST_DEALT, int(_DEALT * scale))
    export = Dealer(texts).write_export(scratch / "pages.csv", dealt, _CHARACTERS)
    paths, indexing = [scratch / f"pages-{copies}" for copies in _COPIES], []
    for path, copies in zip(paths, _COPIES, strict=True):
        add_notes(path, Source(export))
        with open_cohort(path) as cohort:
            _repeat(cohort, dealt, copies)
            start = time.process_time()
            index.update_index(cohort)
            indexing.append(time.process_time() - start)
    with _requests(paths[0]) as small, _requests(paths[1]) as large:
        # In turns, so that a busy moment of the machine slows both. The first round warms them up.
        rounds = [{name: [_timed(small[name]), _timed(large[name])] for name in small} for _ in range(_ROUNDS + 1)]
    seconds = {name: [statistics.median(each[name][size] for each in rounds[1:]) for size in (0, 1)] for name in small}
    return {"notes": [dealt * copies for copies in _COPIES], "seconds": seconds, "index_cpu_seconds": indexing}


def _repeat(cohort: Cohort, notes: int, copies: int) -> None:
    """Store the notes and findings again under other ids, which takes far less time than running the pipeline."""
    changed = {"note": f"note + copy * {notes}"} | {
        each: f"{each} || '-' || copy" for each in ("note_id", "patient_id")
    }
    numbers = f"WITH RECURSIVE each (copy) AS (SELECT 1 UNION SELECT copy + 1 FROM each WHERE copy < {copies - 1})"
    with cohort.transaction():
        for table in ("texts", *cohort.about("findings")):
            names = [name for (name,) in cohort.db.execute("SELECT name FROM pragma_table_info(?)", (table,))]
            cells = ", ".join(changed.get(name, quoted(name)) for name in names)
            cohort.db.execute(f"{numbers} INSERT INTO {table} SELECT {cells} FROM each CROSS JOIN {table}")
        cohort.remember(next_note=notes * copies)


@contextmanager
def _requests(path: Path) -> Iterator[dict[str, Request]]:
    """For the commonest concept and the first template, whose lists are the longest."""
    with open_cohort(path) as cohort:
        totals = exploring.totals(cohort)
        concept = max((counts[AFFIRMED], label) for (kind, label), counts in totals.items() if kind == MENTIONS)[1]
        template = groups.ranked(cohort, AFFIRMED, (), 0, 1)[0].key
        sample = samples.draw(cohort, (MENTIONS, concept), (50, 100), "benchmark", seed=0)
    addresses = {
        "overview": "/",
        "patients": f"/patients?kind={MENTIONS}&label={concept}",
        "record": "/record/0",
        "templates": "/templates",
        "a concept's templates": f"/templates?concept={concept}",
        "template": f"/templates/{template}",
        "decisions": "/decisions",
        "unread notes": "/problems",
        "samples": "/validation",
        "judging": f"/validation/{sample}/1",
    }
    command = [sys.executable, "-m", "es_psych_concepts", "cohort", "open", str(path), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            assert server.stdout
            address = server.stdout.readline().strip()
            with httpx.Client(base_url=address.partition("/?")[0], trust_env=False, timeout=60) as client:
                client.get(address)
                place = html.fromstring(client.get(addresses["record"]).text).xpath("//@data-place")[0]
                fields = json.loads(place) | {"choice": "confirmed"}
                yield {
                    **{name: partial(client.get, each) for name, each in addresses.items()},
                    "saving a decision": partial(client.post, "/decisions", data=fields),
                }
        finally:
            server.kill()


def _timed(request: Request) -> float:
    start = time.perf_counter()
    request().raise_for_status()
    return time.perf_counter() - start


def rows(figures: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    (few, many), seconds = figures["notes"], figures["seconds"]
    name, (small, large) = max(seconds.items(), key=lambda each: each[1][1] / each[1][0])
    longest = max(each for _, each in seconds.values())
    basis = f"{name}: {large * 1000:.0f} ms and {small * 1000:.0f} ms; the slowest page takes {longest * 1000:.0f} ms"
    yield f"Time of a page of `cohort open` on {many:,} notes, over {few:,}, at worst", f"{large / small:.2f}", basis
    small, large = figures["index_cpu_seconds"]
    yield "The same for its index, which is made once", f"{large / small:.1f}", f"{large:.0f} s and {small:.0f} s"
