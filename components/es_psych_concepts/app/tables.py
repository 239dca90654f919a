"""Download the cohort's tables."""

from datetime import date

from flask import Blueprint, Response, abort, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.utils import secure_filename

from es_psych_concepts.workflows.chart_review.deciding import Refused
from es_psych_concepts.workflows.cohort.file import Cohort
from es_psych_concepts.workflows.cohort.tables import write_tables
from es_psych_concepts.workflows.extract.patients import Criteria
from es_psych_concepts.workflows.extract.progress import Progress
from es_psych_concepts.workflows.extract.settings import Settings
from es_psych_concepts.workflows.extract.study.periods import MONTHS

from . import progress
from .archive import Archive
from .pages import page, with_cohort, workspace

views = Blueprint("tables", __name__)
_TABLES, _FORMATS = "tables", ("csv", "xlsx")


@views.get("/tables")
@with_cohort
def options(cohort: Cohort) -> str:
    roles, is_ready = cohort.about("roles"), "ready" in request.args and _archive(cohort)
    return page("tables.html", roles=roles, formats=_FORMATS, periods=MONTHS, is_ready=is_ready)


def _archive(cohort: Cohort) -> Archive | None:
    """Tables from before the last decision or removal are not handed out."""
    archive = workspace().archive
    return archive if archive and archive.revision == cohort.about("revision") else None


@views.post("/tables")
@with_cohort
def write(cohort: Cohort) -> ResponseReturnValue:
    form = request.form
    if form.get("format", _FORMATS[0]) not in _FORMATS or form.get("period", "") not in ("", *MONTHS):
        abort(400)
    since, until = (form.get(name, type=date.fromisoformat) for name in ("since", "until"))
    if any(form.get(name) and not day for name, day in (("since", since), ("until", until))) or (
        since and until and since > until
    ):
        raise Refused("tables.bad_window")
    least = max(1, form.get("min_dates", 1, int))
    criteria = Criteria(least, "exclude_historical" in form, "exclude_copied" in form, since, until)
    settings = Settings(
        formats=(form.get("format", _FORMATS[0]),), criteria=criteria, period=form.get("period") or None
    )
    own, then = workspace(), url_for("tables.options", ready=1)

    def work(report: Progress) -> str:
        folder = own.new_folder(_TABLES)
        try:
            run = write_tables(own.path, folder, settings, progress=report)
            report("packing", 0, 0)
            own.archive = Archive(folder, run["input_hash"])
        finally:
            own.discard(_TABLES)
        return then

    return progress.run("tables", work)


@views.get("/tables/download")
@with_cohort
def download(cohort: Cohort) -> ResponseReturnValue:
    if not (archive := _archive(cohort)):
        raise Refused("tables.outdated")
    response = Response(archive.chunks(), mimetype="application/zip", headers={"Content-Length": str(archive.size)})
    name = secure_filename(f"{workspace().path.stem}-{date.today()}.zip")
    response.headers.set("Content-Disposition", "attachment", filename=name)
    return response
