"""The `psych-concepts` command. Each module here holds one command, named `command`, and is imported when used."""

import atexit
import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from es_psych_concepts.about import __version__
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.extras import is_about_to_be_installed

_OBJECTS_BETWEEN_COLLECTIONS = 20_000
# The summaries stand here so that --help imports no command, and with it no spaCy.
JOBS = {
    "Find the concepts in your notes": {
        "extract": "Turn notes into tables by mention, note and patient.",
        "cohort": "Keep notes in one file, and review them in the browser.",
        "view": "Write a page of notes with their mentions highlighted.",
        "explain": "Say why a sentence was or was not matched.",
        "vocabulary": "Edit the phrases, cues and concepts in a spreadsheet.",
    },
    "Check the results": {
        "review": "Send notes to a reviewer, and import the corrections.",
        "evaluate": "Measure a pipeline against labelled notes.",
        "compare": "Compare several pipelines on the same labelled notes.",
        "gold": "Convert and split files of labelled notes.",
        "benchmark": "Measure speed and memory on this machine.",
    },
    "Train models": {
        "synthesize": "Make training notes from labelled sentences.",
        "train": "Train a model, or join trained models to the rules.",
        "suggest": "List wordings that a model finds and the rules miss.",
        "package": "Make an installable wheel of a trained pipeline.",
        "labeler": "Fit the regex + TF-IDF labeler, and compare its methods.",
    },
    "Repeat the studies": {
        "llm": "Compare language models, tasks and prompts.",
        "classify": "Train a classifier of diagnoses on your own notes.",
        "genetics": "Take phenotypes into genetic studies.",
        "plot": "Plot a patient's scale scores over time.",
        "experiment": "Measure what weak labels and more training notes bring.",
    },
}


class _Commands(click.Group):
    def main(self, *args: Any, **options: Any) -> Any:
        # Windows writes redirected output in a code page, which lacks many of the characters that a note may hold.
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(errors="backslashreplace")
        # Loading spaCy and the rules makes many objects that last. Searching them for garbage, again and again
        # and once more at the end, took a quarter of a short command's time.
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        atexit.register(gc.freeze)
        return super().main(*args, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for commands in JOBS.values() for name in commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return import_module(f"{__name__}.{cmd_name}").command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.list_commands(ctx)))
        for job, commands in JOBS.items():
            with formatter.section(job):
                formatter.write_dl([(name.ljust(width), summary) for name, summary in commands.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (UserError, OSError) as error:
            if is_about_to_be_installed():
                raise SystemExit(1) from None
            raise click.ClickException(str(error)) from None


@click.group(
    cls=_Commands,
    context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    epilog="To see the options of a command: psych-concepts COMMAND --help",
)
@click.version_option(__version__)
def main() -> None:
    """Turn clinical notes into tables of concepts, on this machine."""
