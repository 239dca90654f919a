"""Choose an export, see how it would be read, and add it."""

import re
from dataclasses import replace

from flask import Blueprint, redirect, request, url_for
from flask.typing import ResponseReturnValue

from es_psych_concepts.about import __version__
from es_psych_concepts.core.errors import UserError
from es_psych_concepts.io.readers import Source
from es_psych_concepts.io.readers.dates import ORDERS
from es_psych_concepts.io.readers.ids import PATIENT_ID_CHOICES
from es_psych_concepts.io.readers.notes import DUPLICATE_CHOICES
from es_psych_concepts.workflows.chart_review.deciding import Refused
from es_psych_concepts.workflows.chart_review.exports import SETTINGS, preview, settings_in
from es_psych_concepts.workflows.cohort import intake
from es_psych_concepts.workflows.cohort.adding import add_notes
from es_psych_concepts.workflows.cohort.file import open_cohort
from es_psych_concepts.workflows.extract.progress import Progress

from . import progress
from .pages import frame_with, is_new, page, renew_index, workspace
from .workspace import Workspace

views = Blueprint("adding", __name__)
_UPLOAD = "upload"
_OPTIONS = {
    "date_order": ORDERS,
    "duplicate_ids": DUPLICATE_CHOICES,
    "patient_ids": PATIENT_ID_CHOICES,
    "encoding": ("utf-8", "cp1252", "utf-16", "mac-roman", "cp850"),
}


@views.get("/add")
def choose() -> str:
    if is_new():
        return page("choose.html")
    with open_cohort(workspace().path) as cohort:
        frame_with(cohort)
        release = cohort.release if cohort.release != __version__ else None
        return page("choose.html", is_example=cohort.about("is_example"), release=release, is_first=cohort.is_empty)


@views.post("/add")
def upload() -> ResponseReturnValue:
    if not is_new():
        with open_cohort(workspace().path) as cohort:
            if cohort.about("is_example"):
                raise Refused("add.is_example")
    if not (files := [each for each in request.files.getlist("export") if each.filename]):
        raise Refused("add.no_file")
    workspace().preview = None
    folder = workspace().new_folder(_UPLOAD)
    paths = [folder / _safe(each.filename or "") for each in files]
    if len({path.name.lower() for path in paths}) < len(paths):
        raise Refused("add.same_names")
    # A query would be run on a database. That is for the command line, where she gives its address.
    if any(path.suffix.lower() == ".sql" for path in paths):
        raise Refused("add.no_query")
    for file, path in zip(files, paths, strict=True):
        file.save(path)
    return _look_at(Source(paths[0], more_paths=tuple(paths[1:])))


def _safe(name: str) -> str:
    """A note that is a file gets its id from the name, so this keeps the spaces and accents that werkzeug's drops."""
    name = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).strip(" .")[-100:]
    return f"_{name}" if not name or re.match(r"(?i)(con|prn|aux|nul|com\d|lpt\d) *(\.|$)", name) else name


def _look_at(source: Source) -> ResponseReturnValue:
    own, then = workspace(), url_for("adding.check")

    def work(report: Progress) -> str:
        own.preview = preview(source)
        return then

    return progress.run("check", work)


@views.get("/add/check")
def check() -> ResponseReturnValue:
    if not (seen := workspace().preview):
        return redirect(url_for("adding.choose"))
    names = ", ".join(path.name for path in seen.source.paths[:3]) + "…" * (len(seen.source.paths) > 3)
    return page("check.html", seen=seen, names=names, options=_OPTIONS)


@views.post("/add/check")
def settle() -> ResponseReturnValue:
    """Only an export that she has seen read with these very settings is added."""
    if not (seen := workspace().preview):
        return redirect(url_for("adding.choose"), 303)
    given = {name: request.form.get(name) or None for name in SETTINGS.values()}
    if any(given[name] not in (None, *allowed) for name, allowed in _OPTIONS.items()):
        raise Refused("decide.outdated")
    columns = tuple(request.form.getlist("text_columns"))
    is_as_taken = set(columns) == set(seen.taken.get("text_columns", ())) or (columns == () and not seen.columns)
    source = replace(seen.source, **given | {"text_columns": seen.source.text_columns if is_as_taken else columns})  # type: ignore[arg-type]
    if source.sheet != seen.source.sheet:  # its columns are others
        source = Source(source.path, sheet=source.sheet, more_paths=source.more_paths)
    if source != seen.source or seen.doubt:
        return _look_at(source)
    return _add(workspace(), source)


@views.post("/add/update")
def update() -> ResponseReturnValue:
    return _add(workspace(), None)


def _add(own: Workspace, source: Source | None) -> ResponseReturnValue:
    back = url_for("adding.check")

    def work(report: Progress) -> str:
        try:
            rows = add_notes(own.path, source, workers=None, progress=report).rows
        except UserError as error:
            # Some doubts show only beside the notes that the cohort has.
            if not (source and own.preview and settings_in(str(error))):
                raise
            own.preview.refuse(error)
            return back
        if source:
            own.preview = None
            own.discard(_UPLOAD)
        then = renew_index(own.path, report)
        if source:
            own.say("add.added", new=rows[intake.NEW], changed=rows[intake.CHANGED], same=rows[intake.SAME])
        for outcome in (intake.KEPT, intake.WITHDRAWN):
            if rows[outcome]:
                own.say(f"add.{outcome}", count=rows[outcome])
        return then

    return progress.run("add", work)
