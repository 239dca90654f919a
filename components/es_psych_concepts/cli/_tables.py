"""What `extract` and `cohort` share: the options for the tables, and how a run ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from datetime import date
from functools import partial, wraps
from pathlib import Path
from typing import Any

import click

from es_psych_concepts.core.extras import require
from es_psych_concepts.core.mention import TASKS
from es_psych_concepts.io.readers.dates import readings
from es_psych_concepts.io.writers import FORMATS
from es_psych_concepts.workflows.extract.patients import Criteria
from es_psych_concepts.workflows.extract.progress import Progress, progress_bars
from es_psych_concepts.workflows.extract.settings import Settings
from es_psych_concepts.workflows.extract.study.index_dates import read_index_dates
from es_psych_concepts.workflows.extract.study.periods import MONTHS

from ._options import SOME_FAILED, Command

INTERRUPTED = 130
MAX_WORKERS = 61  # Windows allows no more

say = partial(click.echo, err=True)
out_option = click.option(
    "--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="Where the tables go."
)
keep_option = click.option(
    "--keep-column", "keep_columns", multiple=True, metavar="C", help="Copy it into details.csv. Repeat it for several."
)
workers_option = click.option(
    "--workers",
    type=click.IntRange(1, MAX_WORKERS),
    metavar="N",
    help="Processes to use. Without it, a long run uses the machine's cores.",
)


def typed_day(ctx: click.Context, param: click.Parameter, text: str | None) -> date | None:
    days = set(readings(text).values()) if text else {None}
    if len(days) != 1:
        raise click.BadParameter("write the date as year-month-day, such as 2024-01-31.")
    return days.pop()


def table_options(command: Command) -> Command:
    """Pass the command `settings`."""

    @click.option("--task", type=click.Choice(TASKS), default=TASKS[0], help="What a 1 in notes.csv means.")
    @click.option(
        "--format",
        "formats",
        type=click.Choice(FORMATS, case_sensitive=False),
        multiple=True,
        default=FORMATS[:1],
        help="Repeat it for several.",
    )
    @keep_option
    @click.option(
        "--min-dates", type=click.IntRange(1), default=1, metavar="N", help="Dates needed to affirm a concept."
    )
    @click.option("--exclude-historical", is_flag=True, help="A patient's status ignores past history.")
    @click.option("--exclude-copied", is_flag=True, help="A patient's status ignores sentences copied forward.")
    @click.option(
        "--since", metavar="DATE", callback=typed_day, help="A patient's status ignores notes before this day."
    )
    @click.option(
        "--until", metavar="DATE", callback=typed_day, help="A patient's status ignores notes after this day."
    )
    @click.option("--period", type=click.Choice(list(MONTHS), case_sensitive=False), help="Also write periods.csv.")
    @click.option(
        "--index-dates",
        type=click.Path(exists=True, dir_okay=False, path_type=Path),
        metavar="FILE",
        help="A table of patient_id and index_date. Periods count from it, and survival.csv is written.",
    )
    @click.option("--omop", is_flag=True, help="Also write OMOP's NOTE_NLP table.")
    @wraps(command)
    def wrapper(*args: Any, formats: tuple[str, ...], index_dates: Path | None, **options: Any) -> Any:
        if "parquet" in formats:
            require("pyarrow", "parquet")  # now, and not after hours of work
        settings = Settings(
            formats=tuple(each for each in FORMATS if each in formats),
            criteria=Criteria(**{field.name: options.pop(field.name) for field in fields(Criteria)}),
            index_dates=read_index_dates(index_dates) if index_dates else None,
            **{name: options.pop(name) for name in ("task", "period", "omop", "keep_columns")},
        )
        return command(*args, settings=settings, **options)

    return wrapper


@contextmanager
def resumable() -> Iterator[Progress]:
    try:
        with progress_bars() as progress:
            yield progress
    except KeyboardInterrupt:
        say("\nStopped. The same command goes on from here.")
        raise SystemExit(INTERRUPTED) from None


def report_tables(run: dict[str, Any], out: Path, settings: Settings) -> None:
    click.echo(f"Notes processed: {run['processed']:,}; skipped: {run['skipped']:,}; failed: {run['failed']:,}.")
    click.echo(f"The tables in {out}: {', '.join(run['files'])}, run.json")
    if workbooks := [name for name in run["files"] if name.endswith(".xlsx")]:
        first = min(workbooks, key=lambda name: (not name.startswith("patients"), not name.startswith("notes"), name))
        others = "" if "xlsx" in settings.formats else " To get the other tables for Excel too, add --format xlsx."
        click.echo(f"In Excel, open {out / first}.{others}")
    if listed := run["skipped"] + run["failed"] + run["with_warnings"]:
        say(f"Rows that need a look: {listed:,}. See {out / 'problems'}.{settings.formats[0]}")
    if run["failed"]:
        raise SystemExit(SOME_FAILED)
