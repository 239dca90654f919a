"""From a source of notes to a folder of tables."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.core.progress import NoteCount
from es_psych_concepts.io.readers import Note, NoteReader, Source

from ..spec import PipelineSpec
from .extractor import Extractor
from .folder import ANOTHER_WAY, ResultsFolder
from .identity import describe_pipeline, differences, identity_of
from .progress import Progress, Say, silent
from .settings import Settings
from .store import BY_PATIENT, Checkpoint, Store
from .study.details import find_kept
from .summaries import summarise
from .workers import Workers
from .writing import Writer, gets_workbook


def extract(
    source: Source,
    out: Path,
    pipeline: PipelineSpec,
    settings: Settings,
    *,
    workers: int | None = 1,
    overwrite: bool = False,
    say: Say = print,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Write the tables, going on from where an earlier run stopped. Returns the content of run.json.

    With `workers` as None, a long run uses the machine's cores.
    """
    folder = ResultsFolder(out)
    for path in source.paths:
        _check_path(path, folder)
    with Workers(pipeline, workers) as pool:
        extractor = Extractor(pipeline)
        reader = survey(source, out, say)
        has_patients = reader.columns["patient"] is not None
        settings.check(has_patients, reader.columns["date"] is not None)
        kept = find_kept(settings.keep_columns, reader.other_columns)
        for_excel = gets_workbook(settings, len(reader))
        if settings.formats == ("csv",) and not for_excel:
            say("The tables will be CSV files. To open them in Excel, stop now and add --format xlsx.")
        writer = Writer(extractor.layout, replace(settings, keep_columns=kept), has_patients, for_excel=for_excel)
        identity = identity_of(reader, extractor, kept)
        folder.refuse_others(writer.files)
        with folder.checkpoint(extractor.layout.tables) as store:
            if not overwrite:
                folder.refuse_to_replace({**identity, "settings": writer.settings.to_dict()})
                refuse_another_unfinished(folder, store, identity)
                earlier = folder.manifest
                if earlier and not earlier["failed"] and writer.files.keys() == folder.own_files().keys():
                    say("An earlier run has finished these tables.")
                    folder.keep(manifest := earlier | {"resumed_rows": earlier["rows_read"]})
                    return manifest
            llm_check = extractor.check_model(say)
            store.start(identity)
            if resumed := len(store):
                say(f"Going on from an earlier run, which did {resumed:,} rows.")
            notes = _not_done(reader, store, kept) if resumed < len(reader) else ()
            batches = run_notes(
                notes,
                len(reader) - resumed,
                extractor,
                pool,
                store,
                lambda done: progress("notes", resumed + done, len(reader)),
            )
            for batch, _ in enumerate(batches):
                if batch == 0:  # the pipeline works, and from here an earlier run's tables could pass for this one's
                    folder.clear()
            if reader.input_hash() != identity["input_hash"]:
                store.start({})
                raise UserError("The input changed while it was read. Run the command again.")
            with store.db:
                store.db.execute(BY_PATIENT)
                summarise(store, extractor.layout.vocabulary, settings.criteria, progress=progress)
            about = {
                "resumed_rows": resumed,
                "notices": reader.notices,
                "input": ", ".join(path.name for path in source.paths),
                "pipeline": describe_pipeline(extractor),
                "llm_check": llm_check,
                **identity,
                "workers": pool.count,
            }
            return writer.publish(store, folder, about, say, progress, (pool, extractor))


def survey(source: Source, ignore: Path, say: Say) -> NoteReader:
    """Check the input, and say what was made of it."""
    say(f"Checking {', '.join(map(str, source.paths))}.")
    reader = NoteReader(source, ignore=ignore)
    columns = reader.columns | {"text": ", ".join(reader.columns["text"]), "not read": ", ".join(reader.other_columns)}
    roles = "; ".join(f"{role}: {name}" for role, name in columns.items() if name)
    say(f"{len(reader):,} rows. Columns for {roles}." if reader.is_table else f"{len(reader):,} notes.")
    for notice in reader.notices:
        say(notice)
    if columns["patient"] is None:
        say("There will be no tables by patient. For those, name the patient's id with --patient-column.")
    return reader


def run_notes(
    notes: Iterable[tuple[int, Note]],
    total: int,
    extractor: Extractor,
    pool: Workers,
    store: Store,
    show: Callable[[int], None],
) -> Iterator[int]:
    """Save each batch's results, and give the number of notes that are done."""
    with NoteCount(lambda done: show(min(done, total))) as count:
        for rows in pool.process(extractor, notes, total):
            store.add(rows)
            yield count.done + len(rows["notes"])
            count.finished(len(rows["notes"]))


def _not_done(reader: NoteReader, store: Store, kept: tuple[str, ...]) -> Iterator[tuple[int, Note]]:
    is_resumed = bool(len(store))
    for number, note in enumerate(reader):
        if not (is_resumed and number in store):
            if kept:
                store.keep_cells(number, {name: note.columns.get(name, "") for name in kept})
            yield number, note


def _check_path(path: Path, folder: ResultsFolder) -> None:
    if path.resolve() == folder.path.resolve():
        raise UserError("The results need a folder of their own. Give --out another one.")
    if path.resolve().parent == folder.path.resolve() and path.name in folder.own_files():
        raise UserError(f"{path} is a table of the run in {folder.path}. Give --out another folder.")


def refuse_another_unfinished(folder: ResultsFolder, checkpoint: Checkpoint, identity: dict[str, Any]) -> None:
    if checkpoint.is_of_another_release:
        raise UserError(f"{folder.path} holds an unfinished run of another release. {ANOTHER_WAY}")
    if checkpoint.identity and (changed := differences(checkpoint.identity, identity)):
        raise UserError(f"{folder.path} holds an unfinished run, and since then {changed} changed. {ANOTHER_WAY}")
