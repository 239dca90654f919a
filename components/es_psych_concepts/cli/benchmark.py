import json
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers import Source, read_notes

from ._command import Subcommand

_PARTS = ("speed", "length", "workers", "memory", "cohort", "pages")
_MIN_NOTES, _MAX_NOTES = 3, 3000


@click.command(cls=Subcommand)
@click.option("--out", required=True, type=click.Path(file_okay=False, path_type=Path), metavar="DIR")
@click.option("--notes", type=click.Path(exists=True, path_type=Path), help="Use your own notes, not the corpus's.")
@click.option("--only", type=click.Choice(_PARTS), multiple=True, help="Run this part alone. Repeatable.")
@click.option("--scale", type=click.FloatRange(0.001, 1), default=1.0, help="The share of the full size to run.")
def command(out: Path, notes: Path | None, only: tuple[str, ...], scale: float) -> None:
    """Measure speed and memory. It takes about ten minutes, and needs an idle machine."""
    from es_psych_concepts.workflows.benchmark.notes import corpus_texts
    from es_psych_concepts.workflows.benchmark.report import PARTS, machine, table

    texts = [note.text for note in islice(read_notes(Source(notes)), _MAX_NOTES)] if notes else corpus_texts()
    if len(texts) < _MIN_NOTES:
        raise UserError(f"The benchmark needs {_MIN_NOTES} notes or more.")
    out.mkdir(parents=True, exist_ok=True)
    figures = {"machine": machine()}
    with TemporaryDirectory(prefix="scratch-", dir=out) as scratch:
        for part in only or _PARTS:
            click.echo(f"Measuring {part}.", err=True)
            figures[part] = PARTS[part](texts, scale, Path(scratch))
    (out / "benchmark.json").write_text(json.dumps(figures, indent=2) + "\n", encoding="utf-8")
    click.echo(table(figures))
