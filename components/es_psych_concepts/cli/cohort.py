import webbrowser
from dataclasses import replace
from pathlib import Path
from threading import Thread

import click
from click.core import ParameterSource

from es_psych_concepts.io.readers import Source
from es_psych_concepts.workflows.chart_review.example import add_example
from es_psych_concepts.workflows.cohort import intake
from es_psych_concepts.workflows.cohort.adding import add_notes
from es_psych_concepts.workflows.cohort.changes import describe_changes
from es_psych_concepts.workflows.cohort.file import open_cohort
from es_psych_concepts.workflows.cohort.removing import remove as remove_from
from es_psych_concepts.workflows.cohort.tables import write_tables
from es_psych_concepts.workflows.extract.settings import Settings
from es_psych_concepts.workflows.extract.writing import first_problems
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subgroup
from ._options import SOME_FAILED, input_options, overwrite_option, pipeline_options
from ._tables import keep_option, out_option, report_tables, resumable, say, table_options, workers_option

cohort_argument = click.argument("file", metavar="COHORT", type=click.Path(path_type=Path))
_RARE_ROWS = {
    intake.KEPT: "Rows that are empty, cut or unreadable, whose note the cohort keeps as it had it",
    intake.WITHDRAWN: "Rows of removed patients, which were left out",
}


@click.group(cls=Subgroup)
def command() -> None:
    """Keep notes in one file, and review them in the browser."""


@command.command()
@cohort_argument
@input_options
@pipeline_options
@workers_option
@keep_option
def add(file: Path, source: Source, pipeline: PipelineSpec, workers: int | None, keep_columns: tuple[str, ...]) -> None:
    """Add an export's new and changed notes to COHORT.

    COHORT is a SQLite file, which is created if it is not there. It holds the notes' text. INPUT is read as by
    `extract`. Without --pipeline, the pipeline and vocabulary are those of the last run. If a run is stopped, the same
    command goes on. The exit status is 3 if some of the cohort's notes failed.
    """
    _run(file, source, pipeline, workers, keep_columns)


@command.command()
@cohort_argument
@pipeline_options
@workers_option
def update(file: Path, pipeline: PipelineSpec, workers: int | None) -> None:
    """Bring the findings up to date, with no export.

    After a change of vocabulary, pipeline or release, they are made anew from the notes in COHORT.
    """
    _run(file, None, pipeline, workers, ())


def _run(file: Path, source: Source | None, pipeline: PipelineSpec, workers: int | None, kept: tuple[str, ...]) -> None:
    if click.get_current_context().get_parameter_source("pipeline") == ParameterSource.DEFAULT:
        pipeline = replace(pipeline, name="")
    with resumable() as progress:
        report = add_notes(file, source, pipeline, keep_columns=kept, workers=workers, say=say, progress=progress)
    if rows := report.rows:
        click.echo(
            f"New notes: {rows[intake.NEW]:,}; changed: {rows[intake.CHANGED]:,}; unchanged: {rows[intake.SAME]:,}."
        )
    for outcome in _RARE_ROWS.keys() & rows.keys():
        click.echo(f"{_RARE_ROWS[outcome]}: {rows[outcome]:,}.")
    click.echo(f"Notes run now: {report.run_notes:,}.")
    click.echo(f"Notes in {file}: {report.notes:,}; failed: {report.failed:,}; patients: {report.patients:,}.")
    with open_cohort(file) as cohort:
        for line in describe_changes(cohort, report.run):
            click.echo(line)
        for line in first_problems(cohort):
            say(line)
    if report.failed:
        raise SystemExit(SOME_FAILED)


@command.command()
@cohort_argument
@out_option
@table_options
@click.option("--changes", is_flag=True, help="Also write which patients gained or lost a concept in each run.")
@overwrite_option
def tables(file: Path, out: Path, settings: Settings, changes: bool, overwrite: bool) -> None:
    """Write the tables of COHORT, without reading its notes again.

    They are those of `extract`. The exit status is 3 if some of the cohort's notes failed.
    """
    with resumable() as progress:
        run = write_tables(
            file, out, settings, changes=changes, overwrite=overwrite, share=True, say=say, progress=progress
        )
    report_tables(run, out, settings)


@command.command("open")
@cohort_argument
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help="Without it, a free port is chosen.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@click.option("--example", is_flag=True, help="Fill a new COHORT with invented notes, to try the app on.")
def open_app(file: Path, port: int | None, no_browser: bool, example: bool) -> None:
    """Explore, correct and validate COHORT in the browser.

    If COHORT is not there yet, the app asks for an export. Only this machine can reach it, and only with the key in the
    printed address. Ctrl-C ends it.
    """
    from es_psych_concepts.app.server import serving

    if example:
        with resumable() as progress:
            add_example(file, progress)
    if file.exists() and (file.is_dir() or file.stat().st_size):
        with open_cohort(file):  # a file that is no cohort is refused here, and not on every page
            pass
    with serving(file, port or 0) as server:
        click.echo(server.address)
        say("Abra esa dirección en el navegador, y deje abierta esta ventana. Ctrl-C termina.")
        say("Open that address in the browser, and leave this window open. Ctrl-C ends it.")
        if not no_browser:
            # A browser in the terminal would not return until it is closed.
            Thread(target=webbrowser.open, args=(server.address_for_one_visit(),), daemon=True).start()
        server.run()


@command.command()
@cohort_argument
@click.argument("patients", metavar="[PATIENT]...", nargs=-1)
@click.option("--note", "note_ids", multiple=True, metavar="ID", help="Remove this note alone. Repeat it for several.")
@click.option("--allow-again", is_flag=True, help="Let a later export bring these patients back.")
def remove(file: Path, patients: tuple[str, ...], note_ids: tuple[str, ...], allow_again: bool) -> None:
    """Remove patients from COHORT, with all of their text.

    Their rows in later exports are left out.
    """
    if not (patients or note_ids):
        raise click.UsageError("Name a PATIENT, or a note with --note.")
    removed = remove_from(file, patients, note_ids, for_good=not allow_again)
    click.echo(f"Notes removed: {removed:,}. Exports, backups and tables that you wrote before still have them.")
