from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

import click

from es_psych_concepts.core.extras import require
from es_psych_concepts.core.mention import TASKS
from es_psych_concepts.io.readers import Source
from es_psych_concepts.io.readers.dates import readings
from es_psych_concepts.io.writers import FORMATS
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subcommand
from ._options import SOME_FAILED, input_options, overwrite_option, pipeline_options

INTERRUPTED = 130
MAX_WORKERS = 61  # Windows allows no more

say = partial(click.echo, err=True)


def _day(ctx: click.Context, param: click.Parameter, text: str | None) -> date | None:
    days = set(readings(text).values()) if text else {None}
    if len(days) != 1:
        raise click.BadParameter("write the date as year-month-day, such as 2024-01-31.")
    return days.pop()


@click.command(cls=Subcommand)
@input_options
@click.option("--out", required=True, type=click.Path(path_type=Path), metavar="DIR", help="Where the tables go.")
@pipeline_options
@click.option("--task", type=click.Choice(TASKS), default=TASKS[0], help="What a 1 in notes.csv means.")
@click.option(
    "--format",
    "formats",
    type=click.Choice(FORMATS, case_sensitive=False),
    multiple=True,
    default=FORMATS[:1],
    help="Repeat it for several.",
)
@click.option(
    "--workers",
    type=click.IntRange(1, MAX_WORKERS),
    metavar="N",
    help="Processes to use. Without it, a long run uses the machine's cores.",
)
@click.option("--min-dates", type=click.IntRange(1), default=1, metavar="N", help="Dates needed to affirm a concept.")
@click.option("--exclude-historical", is_flag=True, help="A patient's status ignores past history.")
@click.option("--exclude-copied", is_flag=True, help="A patient's status ignores sentences copied forward.")
@click.option("--since", metavar="DATE", callback=_day, help="A patient's status ignores notes before this day.")
@click.option("--until", metavar="DATE", callback=_day, help="A patient's status ignores notes after this day.")
@overwrite_option
def command(
    source: Source,
    out: Path,
    pipeline: PipelineSpec,
    task: str,
    formats: tuple[str, ...],
    workers: int | None,
    overwrite: bool,
    **criteria: Any,
) -> None:
    """Turn notes into tables by mention, note and patient.

    INPUT is a table (CSV, Excel, ODS, JSONL or Parquet), a folder of tables or of documents (text, Word or PDF), a .zip
    or .gz of those, or a .sql file with a query. Several are read as one. If a run is stopped, the same command goes on
    from where it was. The exit status is 3 if the tables were written but some notes failed.
    """
    from es_psych_concepts.workflows.extract.patients import Criteria
    from es_psych_concepts.workflows.extract.run import extract
    from es_psych_concepts.workflows.extract.writing import Settings

    if "parquet" in formats:
        require("pyarrow", "parquet")  # now, and not after hours of work
    settings = Settings(task, tuple(each for each in FORMATS if each in formats), Criteria(**criteria))
    try:
        run = extract(source, out, pipeline, settings, workers=workers, overwrite=overwrite, say=say)
    except KeyboardInterrupt:
        say("\nStopped. The same command goes on from here.")
        raise SystemExit(INTERRUPTED) from None
    click.echo(f"Notes processed: {run['processed']:,}; skipped: {run['skipped']:,}; failed: {run['failed']:,}.")
    click.echo(f"The tables in {out}: {', '.join(run['files'])}, run.json")
    if listed := run["skipped"] + run["failed"] + run["with_warnings"]:
        say(f"Rows that need a look: {listed:,}. See {out / 'problems'}.{settings.formats[0]}")
    if run["failed"]:
        raise SystemExit(SOME_FAILED)
