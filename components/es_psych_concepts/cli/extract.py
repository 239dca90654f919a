from pathlib import Path

import click

from es_psych_concepts.io.readers import Source
from es_psych_concepts.workflows.extract.settings import Settings
from es_psych_concepts.workflows.spec import PipelineSpec

from ._command import Subcommand
from ._options import input_options, overwrite_option, pipeline_options
from ._tables import out_option, report_tables, resumable, say, table_options, workers_option


@click.command(cls=Subcommand)
@input_options
@out_option
@pipeline_options
@workers_option
@table_options
@overwrite_option
def command(
    source: Source, out: Path, pipeline: PipelineSpec, workers: int | None, settings: Settings, overwrite: bool
) -> None:
    """Turn notes into tables by mention, note and patient.

    INPUT is a table (CSV, Excel, ODS, JSONL or Parquet), a folder of tables or of documents (text, Word or PDF), a .zip
    or .gz of those, or a .sql file with a query. Several are read as one. If a run is stopped, the same command goes on
    from where it was. The exit status is 3 if the tables were written but some notes failed.
    """
    from es_psych_concepts.workflows.extract.run import extract

    with resumable() as progress:
        run = extract(source, out, pipeline, settings, workers=workers, overwrite=overwrite, say=say, progress=progress)
    report_tables(run, out, settings)
