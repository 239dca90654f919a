"""Write a cohort's tables from its stored findings, with no pipeline."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from joblib import cpu_count

from es_psych_concepts.about import __version__

from ..extract.aside import Write
from ..extract.folder import ResultsFolder
from ..extract.outputs import Output, outputs
from ..extract.patients import Criteria
from ..extract.progress import Progress, Say, silent
from ..extract.run import refuse_another_unfinished
from ..extract.settings import Settings
from ..extract.study.details import find_kept
from ..extract.summaries import summarise_aside
from ..extract.writing import Writer, gets_workbook
from .changed_notes import troubled_notices
from .changes import CHANGES, change_rows
from .file import Cohort, open_cohort
from .marks import Marks, has_decisions

# With fewer, the tables are written before another process has started.
_ROWS_TO_SHARE = 200_000


def write_tables(
    path: Path,
    out: Path,
    settings: Settings,
    *,
    changes: bool = False,
    overwrite: bool = False,
    share: bool = False,
    say: Say = silent,
    progress: Progress = silent,
) -> dict[str, Any]:
    """Returns the content of run.json. The cohort is only read, and nothing can change it meanwhile.

    With `share`, further processes write a large cohort's longest tables.
    """
    with open_cohort(path) as cohort:
        cohort.db.execute("BEGIN")
        cohort.require_findings()
        writer, folder = _writer(cohort, settings, changes), ResultsFolder(out)
        identity = {"input_hash": cohort.about("revision"), **cohort.about("identity")}
        notices = list(troubled_notices(cohort))
        if cohort.release != __version__:
            notices.append(f"These are the findings of release {cohort.release}. 'cohort update' makes them anew.")
        for notice in notices:
            say(notice)
        folder.refuse_others(writer.files)
        with folder.checkpoint(cohort.tables) as lock:
            if not overwrite:
                folder.refuse_to_replace({**identity, "settings": writer.settings.to_dict()})
                refuse_another_unfinished(folder, lock, identity)
            if settings.criteria != Criteria():
                summarise_aside(cohort, cohort.layout.vocabulary, settings.criteria)
            about = {"notices": notices, "input": path.name, "pipeline": cohort.about("pipeline"), **identity}
            about["llm_check"] = cohort.about("llm_check")
            return writer.publish(cohort, folder, about, say, progress, aside=_aside(cohort, writer) if share else None)


def _aside(cohort: Cohort, writer: Writer) -> dict[str, Write]:
    """Those by note, which need none of this connection's temporary tables."""
    longest = [name for name in writer.files if Path(name).stem in ("mentions", "notes")]
    is_worth_it = cohort.one("SELECT count(*) FROM mentions") + len(cohort) >= _ROWS_TO_SHARE and cpu_count() > 1
    return dict.fromkeys(longest if is_worth_it else (), partial(_write_one, cohort.path, writer.settings))


def _write_one(path: Path, settings: Settings, table: Path) -> None:
    with open_cohort(path) as cohort:
        cohort.db.execute("BEGIN")
        _writer(cohort, settings, False).write(cohort, table)


def _writer(cohort: Cohort, settings: Settings, changes: bool) -> Writer:
    roles = cohort.about("roles")
    settings.check("patient" in roles, "date" in roles)
    kept = find_kept(settings.keep_columns or cohort.about("keep_columns"), cohort.about("columns"))
    further = {"changes": Output(CHANGES, lambda _: change_rows(cohort))} if changes else {}
    settings = replace(settings, keep_columns=kept)
    if has_decisions(cohort):
        further |= Marks(cohort).outputs(outputs(cohort.layout, settings, "patient" in roles, {}))
    return Writer(cohort.layout, settings, "patient" in roles, further, gets_workbook(settings, len(cohort)))
