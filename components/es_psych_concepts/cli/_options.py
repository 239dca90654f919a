"""The options that commands share."""

import codecs
from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.texts import LANGUAGES
from es_psych_concepts.io.readers import Source
from es_psych_concepts.io.readers.dates import ORDERS
from es_psych_concepts.io.readers.ids import PATIENT_ID_CHOICES
from es_psych_concepts.io.readers.notes import DUPLICATE_CHOICES
from es_psych_concepts.io.spreadsheets.sheets import choose, concept_ids
from es_psych_concepts.pipelines import DEFAULT_PIPELINE
from es_psych_concepts.vocabulary import Vocabulary
from es_psych_concepts.workflows.spec import PipelineSpec

from ._llm import llm_options

Command = Callable[..., Any]
# The exit status of a command that wrote its output although some notes failed.
SOME_FAILED = 3

overwrite_option = click.option("--overwrite", is_flag=True, help="Replace what an earlier run wrote to --out.")
language_option = click.option(
    "--language",
    type=click.Choice(LANGUAGES, case_sensitive=False),
    help="The language in which you read the result. By default, that of the notes.",
)


def _known_encoding(ctx: click.Context, param: click.Parameter, name: str | None) -> str | None:
    try:
        "".encode(name or "utf-8")
        return name and codecs.lookup(name).name
    except LookupError:
        raise click.BadParameter(f"'{name}' is unknown. Usual ones are utf-8, cp1252, utf-16 and cp850.") from None


def input_options(command: Command, required: bool = True) -> Command:
    """Pass the command `source`: INPUT with the options on how to read it, or None if there is none."""
    name, existing = "INPUT..." if required else "[INPUT]...", click.Path(exists=True, path_type=Path)

    @click.argument("paths", metavar=name, nargs=-1, required=required, type=existing)
    @click.option("--text-column", "text_columns", multiple=True, metavar="C", help="Repeat it for several columns.")
    @click.option("--id-column", metavar="C", help="The note's id, or 'none' to number the rows.")
    @click.option("--patient-column", metavar="C", help="The patient's id, or 'none'.")
    @click.option("--date-column", metavar="C", help="The note's date, or 'none'. Obvious columns need no option.")
    @click.option("--date-order", type=click.Choice(ORDERS, case_sensitive=False), help="How to read 01/02/2024.")
    @click.option(
        "--duplicate-ids",
        type=click.Choice(DUPLICATE_CHOICES, case_sensitive=False),
        help="Where rows share a note id: number the repeats (7, 7#2), or keep the first.",
    )
    @click.option("--piece-column", metavar="C", help="What numbers the pieces of a note that takes several rows.")
    @click.option(
        "--patient-ids",
        type=click.Choice(PATIENT_ID_CHOICES, case_sensitive=False),
        help="Whether ids such as 123, 0123 and 123.0 are one patient.",
    )
    @click.option("--sheet", metavar="NAME", help="The sheet of a workbook to read.")
    @click.option("--encoding", metavar="NAME", callback=_known_encoding, help="If not UTF-8, UTF-16 or Windows-1252.")
    @click.option("--tables/--no-tables", default=True, help="Read the tables inside XHTML and Oracle Health notes.")
    @wraps(command)
    def wrapper(*args: Any, paths: tuple[Path, ...], **options: Any) -> Any:
        options |= {"path": next(iter(paths), None), "more_paths": paths[1:]}
        source = Source(**{field.name: options.pop(field.name) for field in fields(Source)})
        return command(*args, source=source if paths else None, **options)

    return wrapper


def pipeline_option(
    help: str = "A pipeline's name, config or folder.", *names: str, **settings: Any
) -> Callable[[Command], Command]:
    settings = {"default": DEFAULT_PIPELINE, "metavar": "NAME_OR_PATH"} | settings
    return click.option("--pipeline", *names, help=help, **settings)


def vocabulary_option(
    help: str = "Your own words: a spreadsheet or a vocabulary's folder.", **settings: Any
) -> Callable[[Command], Command]:
    return click.option("--vocabulary", metavar="PATH", help=help, **settings)


def pipeline_options(command: Command) -> Command:
    """Pass the command `pipeline`: a PipelineSpec, whose `open()` gives the Language."""

    @pipeline_option()
    @vocabulary_option()
    @llm_options
    @wraps(command)
    def wrapper(*args: Any, pipeline: str, vocabulary: str | None, llm_config: dict[str, Any], **options: Any) -> Any:
        return command(*args, pipeline=PipelineSpec(pipeline, vocabulary, llm_config), **options)

    return wrapper


def find_concept(typed: str, vocabulary: Vocabulary) -> str:
    """The id of the concept that the user typed by its id or its name."""
    return choose(typed, concept_ids(vocabulary.concepts), "concept")


def claim_file(out: Path, overwrite: bool, *inputs: Path | str | None) -> None:
    """Make sure that writing `out` loses nothing."""
    if out.exists() and any(path and Path(path).exists() and out.samefile(path) for path in inputs):
        raise UserError(f"{out} is an input of this command. Give --out another name.")
    if out.exists() and not overwrite:
        raise UserError(f"{out} exists already. Give --out another name, or add --overwrite.")
    out.parent.mkdir(parents=True, exist_ok=True)
