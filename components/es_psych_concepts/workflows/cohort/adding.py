"""Add notes to a cohort, and bring its findings up to date."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from secrets import token_hex

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers import NoteReader, Source

from ..extract.extractor import Extractor
from ..extract.identity import describe_pipeline, differences, pipeline_identity
from ..extract.patients import Criteria
from ..extract.progress import Progress, Say, silent
from ..extract.run import run_notes, survey
from ..extract.store import BY_PATIENT
from ..extract.study.details import find_kept
from ..extract.summaries import summarise
from ..extract.workers import Workers
from ..spec import PipelineSpec
from .changed_notes import follow_changes, troubled_notices
from .changes import record_changes
from .file import Cohort, open_cohort
from .intake import Intake
from .layouts import layout_to_dict
from .pipeline import AS_BEFORE, settle_pipeline, spec_to_dict
from .templates import cover_new_notes

_BY_CONCEPT = "CREATE INDEX IF NOT EXISTS patients_by_concept ON patient_concepts (concept, status)"


@dataclass
class Report:
    # The export's rows, by what became of them: see intake.py.
    rows: Counter[str] = field(default_factory=Counter)
    # The notes that went through the pipeline now.
    run_notes: int = 0
    # This run's number in the table `changes`. The first is 1.
    run: int = 0
    # Those of the whole cohort.
    notes: int = 0
    patients: int = 0
    failed: int = 0


def add_notes(
    path: Path,
    source: Source | None,
    pipeline: PipelineSpec = AS_BEFORE,
    *,
    keep_columns: tuple[str, ...] = (),
    workers: int | None = 1,
    say: Say = silent,
    progress: Progress = silent,
) -> Report:
    """Create the cohort if need be, take in the source's notes, if any, and run those that have no findings.

    With `workers` as None, a long run uses the machine's cores.
    """
    is_new, report = not path.exists(), Report()
    with open_cohort(path, create=bool(source), alone=True) as cohort:
        try:
            if not source and cohort.is_empty:
                cohort.require_findings()
            spec = settle_pipeline(pipeline, cohort.about("options"), say)
            with Workers(spec, workers) as pool:
                extractor = Extractor(spec)
                reader = survey(source, path, say) if source else None
                llm_check = extractor.check_model(say)
                with cohort.transaction():
                    _forget_outdated(cohort, extractor, say)
                    if reader:
                        report.rows = _take_in(cohort, reader, keep_columns, progress)
                    cohort.remember(unfinished=True, llm_check=llm_check)
                is_new = False
                total = cohort.one("SELECT count(*) FROM texts") - len(cohort)
                notes = cohort.without_findings()
                for done in run_notes(notes, total, extractor, pool, cohort, lambda n: progress("notes", n, total)):
                    report.run_notes = done
        except BaseException:
            if is_new and cohort.about("next_note") is None:
                cohort.close()
                path.unlink()
            raise
        _finish(cohort, report, progress)
        for notice in troubled_notices(cohort):
            say(notice)
    return report


def _forget_outdated(cohort: Cohort, extractor: Extractor, say: Say) -> None:
    identity, earlier = pipeline_identity(extractor), cohort.about("identity")
    is_alike = cohort.about("layout") == layout_to_dict(extractor.layout) and not cohort.has_older_tables
    if identity != earlier or not is_alike:
        if earlier:
            changed = differences(earlier, identity) or "the pipeline"
            say(f"Since the last run, {changed} changed. All findings are made anew from the cohort's notes.")
        cohort.start_over(extractor.layout)
    else:
        if cohort.about("unfinished"):
            say("Going on from an earlier run.")
        cohort.unsettle("SELECT patient_id FROM notes WHERE retry")
        cohort.forget("SELECT note FROM notes WHERE retry")
    cohort.remember(identity=identity, pipeline=describe_pipeline(extractor), options=spec_to_dict(extractor.spec))


def _take_in(cohort: Cohort, reader: NoteReader, keep_columns: tuple[str, ...], progress: Progress) -> Counter[str]:
    input_hash = reader.input_hash()
    rows = Intake(cohort, reader).run(progress)
    if reader.input_hash() != input_hash:
        raise UserError("The input changed while it was read, so nothing was added. Run the command again.")
    kept = find_kept([*cohort.about("keep_columns", []), *keep_columns], cohort.about("columns"))
    cohort.remember(keep_columns=kept)
    return rows


def _finish(cohort: Cohort, report: Report, progress: Progress) -> None:
    report.run, today = cohort.about("runs", 0) + 1, date.today().isoformat()
    with cohort.transaction():
        cohort.db.execute(BY_PATIENT)
        follow_changes(cohort)
        cover_new_notes(cohort)
        summarise(cohort, cohort.layout.vocabulary, Criteria(), "SELECT patient_id FROM waiting", progress)
        cohort.db.execute(_BY_CONCEPT)
        record_changes(cohort, report.run, today)
        cohort.remember(unfinished=False, runs=report.run, last_run=today, revision=token_hex(16))
    report.notes, report.patients = len(cohort), cohort.one("SELECT count(*) FROM patients")
    report.failed = cohort.one("SELECT count(*) FROM notes WHERE outcome = 'failed'")
