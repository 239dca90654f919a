"""From a source of notes to a folder of tables."""

import re
import sys
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from tqdm import tqdm

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers import NoteReader, Source

from ..spec import PipelineSpec
from .extractor import Extractor
from .folder import ResultsFolder
from .identity import differences, identity_of
from .layout import problem_rows
from .store import Store
from .workers import Workers
from .writing import Settings, write_tables

_MAX_PROBLEMS_SHOWN = 8
_ANOTHER_WAY = "Give --out another folder, or add --overwrite to replace it."


def extract(
    source: Source,
    out: Path,
    pipeline: PipelineSpec,
    settings: Settings,
    *,
    workers: int | None = 1,
    overwrite: bool = False,
    say: Callable[[str], None] = print,
) -> dict[str, Any]:
    """Write the tables, going on from where an earlier run stopped. Returns the content of run.json.

    With `workers` as None, a long run uses the machine's cores.
    """
    folder = ResultsFolder(out)
    for path in source.paths:
        _check_path(path, folder)
    with Workers(pipeline, workers) as pool:
        extractor = Extractor(pipeline)
        say(f"Checking {', '.join(map(str, source.paths))}.")
        reader = NoteReader(source, ignore=out)
        _describe(reader, say)
        has_patients = reader.columns["patient"] is not None
        settings.criteria.check(has_patients, reader.columns["date"] is not None)
        names = settings.file_names(has_patients)
        identity = identity_of(reader, extractor)
        description = {**identity, "settings": settings.to_dict()}
        folder.refuse_others(names)
        with folder.checkpoint(extractor.layout.tables) as checkpoint:
            if not overwrite:
                _refuse_to_replace(folder, checkpoint, identity, description)
                if (earlier := folder.manifest) and not earlier["failed"] and set(names) == folder.own_files().keys():
                    say("An earlier run has finished these tables.")
                    folder.keep(manifest := earlier | {"resumed_rows": earlier["rows_read"]})
                    return manifest
            checkpoint.start(identity)
            resumed = len(checkpoint)
            _process(reader, extractor, pool, checkpoint, folder, say)
            if reader.input_hash() != identity["input_hash"]:
                checkpoint.start({})
                raise UserError("The input changed while it was read. Run the command again.")
            say("Writing the tables.")
            folder.clear()
            write_tables([folder.staging / name for name in names], checkpoint, settings, extractor, pool)
            _show_problems(checkpoint, say)
            manifest = {
                "rows_read": len(reader),
                **checkpoint.totals(),
                "resumed_rows": resumed,
                "notices": reader.notices,
                "input": ", ".join(path.name for path in source.paths),
                "pipeline": _describe_pipeline(extractor),
                **description,
                "workers": pool.count,
                "finished": datetime.now(UTC).isoformat(timespec="seconds"),
            }
            return folder.publish(manifest, names)


def _check_path(path: Path, folder: ResultsFolder) -> None:
    if path.resolve() == folder.path.resolve():
        raise UserError("The results need a folder of their own. Give --out another one.")
    if path.resolve().parent == folder.path.resolve() and path.name in folder.own_files():
        raise UserError(f"{path} is a table of the run in {folder.path}. Give --out another folder.")


def _describe(reader: NoteReader, say: Callable[[str], None]) -> None:
    columns = reader.columns | {"text": ", ".join(reader.columns["text"]), "not read": ", ".join(reader.other_columns)}
    roles = "; ".join(f"{role}: {name}" for role, name in columns.items() if name)
    say(f"{len(reader):,} rows. Columns for {roles}." if reader.is_table else f"{len(reader):,} notes.")
    for notice in reader.notices:
        say(notice)
    if columns["patient"] is None:
        say("There will be no tables by patient. For those, name the patient's id with --patient-column.")


def _describe_pipeline(extractor: Extractor) -> dict[str, Any]:
    """Without a server's address or the user's folders, since run.json is meant for sharing."""
    spec = extractor.spec
    return {
        "name": Path(spec.name).name,
        "components": extractor.nlp.pipe_names,
        "vocabulary": Path(spec.vocabulary).name if spec.vocabulary else extractor.layout.vocabulary.name,
        "llm_model": spec.llm.get("model"),
        "llm_task": spec.llm.get("task"),
    }


def _refuse_to_replace(
    folder: ResultsFolder, checkpoint: Store, identity: dict[str, Any], description: dict[str, Any]
) -> None:
    if folder.manifest and (changed := differences(folder.manifest, description)):
        raise UserError(f"{folder.path} holds a finished run, and since then {changed} changed. {_ANOTHER_WAY}")
    if checkpoint.is_of_another_release:
        raise UserError(f"{folder.path} holds an unfinished run of another release. {_ANOTHER_WAY}")
    if checkpoint.identity and (changed := differences(checkpoint.identity, identity)):
        raise UserError(f"{folder.path} holds an unfinished run, and since then {changed} changed. {_ANOTHER_WAY}")
    if edited := folder.edited_files():
        raise UserError(f"{folder.path / edited[0]} was edited after its run. {_ANOTHER_WAY}")


def _process(
    reader: NoteReader,
    extractor: Extractor,
    pool: Workers,
    checkpoint: Store,
    folder: ResultsFolder,
    say: Callable[[str], None],
) -> None:
    done = len(checkpoint)
    if done:
        say(f"Going on from an earlier run, which did {done:,} rows.")
    if done == len(reader):
        return
    notes = ((number, note) for number, note in enumerate(reader) if not (done and number in checkpoint))
    interval = 0.2 if sys.stderr.isatty() else 30
    with tqdm(total=len(reader), initial=done, unit=" notes", mininterval=interval, smoothing=0.05) as progress:
        for batch, rows in enumerate(pool.process(extractor, notes, len(reader) - done)):
            checkpoint.add(rows)
            progress.update(len(rows["notes"]))
            if batch == 0:  # the pipeline works, and from here an earlier run's tables could be taken for this one's
                folder.clear()


def _show_problems(checkpoint: Store, say: Callable[[str], None]) -> None:
    """The first row with each kind of problem."""
    kinds: dict[str, str] = {}
    for result in checkpoint.with_problems():
        for place, note_id, _, outcome, reason in problem_rows(result):
            kinds.setdefault(re.sub(r"\d", "", reason), f"{outcome}: {place} (note {note_id}): {reason}")
    for line in sorted(kinds.values())[:_MAX_PROBLEMS_SHOWN]:
        say(line)
