"""What every page has: a language, a reviewer, the frame, and the cohort opened for the length of its request."""

import getpass
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import cache, partial, wraps
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from flask import Blueprint, Response, abort, current_app, g, jsonify, request, url_for
from flask.typing import ResponseReturnValue
from jinja2 import Environment

from es_psych_concepts.core.texts import LANGUAGES, Texts
from es_psych_concepts.io.pages import environment
from es_psych_concepts.workflows.chart_review import index
from es_psych_concepts.workflows.chart_review.deciding import CHOICES
from es_psych_concepts.workflows.chart_review.exploring import Subject
from es_psych_concepts.workflows.chart_review.methods import percent
from es_psych_concepts.workflows.cohort.changed_notes import count_troubled
from es_psych_concepts.workflows.cohort.file import Cohort, open_cohort
from es_psych_concepts.workflows.extract.progress import Progress

from . import words
from .workspace import Workspace

# How long a request waits for a job before it answers with the job's progress.
PATIENCE_SECONDS = 1.5
_MAX_NAME = 60
_REMEMBERED_FOR = timedelta(days=365)

views = Blueprint("pages", __name__)
View = Callable[..., ResponseReturnValue]


def workspace() -> Workspace:
    return current_app.extensions["workspace"]


def texts() -> Texts:
    """In the language of the switch, or else of the browser."""
    chosen = request.args.get("language") or request.cookies.get("language")
    wanted = (each.partition("-")[0].lower() for each in request.accept_languages.values())
    return Texts(next(filter(LANGUAGES.__contains__, [chosen, *wanted]), None) or LANGUAGES[0])


def reviewer() -> str:
    """The name that she gave, or else that of her account."""
    if name := unquote(request.cookies.get("reviewer", "")).strip()[:_MAX_NAME]:
        return name
    with suppress(OSError, KeyError, ImportError):
        return getpass.getuser()
    return "?"


@views.after_app_request
def _remember_language(response: Response) -> Response:
    if request.args.get("language") in LANGUAGES and response.status_code != 403:
        response.set_cookie("language", request.args["language"], _REMEMBERED_FOR, httponly=True, samesite="Strict")
    return response


@views.post("/reviewer")
def name_reviewer() -> Response:
    response, name = jsonify(), quote(" ".join(request.form["name"].split())[:_MAX_NAME])
    response.set_cookie("reviewer", name, _REMEMBERED_FOR, httponly=True, samesite="Strict")
    return response


@cache
def _environment(language: str) -> Environment:
    made, t = environment(Path(__file__).parent / "templates", language), Texts(language)
    made.globals.update(url_for=url_for, here=_here, static_url="/static", choices=CHOICES)
    worded = words.day, words.moment, words.place, words.problem, words.doubt, percent
    made.filters.update({each.__name__: partial(each, t=t) for each in worded}, number=t.number)
    return made


def _here(**changes: object) -> str:
    """This page's address, with other arguments."""
    if request.method != "GET" or not request.endpoint:
        return url_for("exploring.home", **changes)  # type: ignore[arg-type]
    kept = {name: value for name, value in request.args.items() if name not in ("key", "language") and name[:1] != "_"}
    kept.pop("endpoint", None)
    return url_for(request.endpoint, **{**kept, **(request.view_args or {}), **changes})


def piece(template: str, /, **values: Any) -> str:
    """A part of a page, which a script puts in place of the old one."""
    made = _environment(texts().language).get_template(template).render(values)
    # A browser would read a carriage return as a line feed or as nothing, and selected words would lose their place.
    return made.replace("\r", "&#13;").replace("\0", "\N{REPLACEMENT CHARACTER}")


def page(template: str, /, **values: Any) -> str:
    messages, workspace().messages = workspace().messages, []
    frame = {"cohort_name": workspace().path.name, "reviewer": reviewer(), "section": request.blueprint}
    state = {"totals": g.get("totals"), "troubled": g.get("troubled"), "subjects": g.get("subjects")}
    return piece(template, messages=messages, **frame, **state, **values)


def problem(message: str, status: int, detail: str = "") -> ResponseReturnValue:
    if request.headers.get("X-Requested-With"):
        return jsonify(problem=f"{message} {detail}".strip()), status
    return page("problem.html", message=message, detail=detail), status


def is_new() -> bool:
    path = workspace().path
    return not path.exists() or not path.stat().st_size


def with_cohort(view: View) -> View:
    """Pass the view a cohort whose findings and index are whole, or show what has to happen first."""

    @wraps(view)
    def wrapper(**arguments: Any) -> ResponseReturnValue:
        if is_new():
            return _instead("choose.html")
        with open_cohort(workspace().path) as cohort:
            if request.method == "GET":
                cohort.db.execute("BEGIN")  # the whole page shows one moment
            if cohort.is_empty:
                return _instead("choose.html")
            if cohort.about("unfinished") or cohort.has_older_tables:
                return _instead("unfinished.html", was_stopped=cohort.about("unfinished"))
            g.subjects = workspace().subjects(cohort, texts().language)
            if frame_with(cohort):
                return view(cohort, **arguments)
        job = workspace().start("index", partial(renew_index, workspace().path))
        if not job.ends_within(PATIENCE_SECONDS):
            return _instead("progress.html", job=job)
        if job.error:
            raise job.error
        return wrapper(**arguments)

    return wrapper


def frame_with(cohort: Cohort) -> bool:
    """Give the page's frame the cohort's totals, if its index is there to have them."""
    if is_current := index.is_current(cohort):
        g.totals = cohort.about("index")["totals"] | {"by_note": "patient" not in cohort.about("roles")}
        g.troubled = count_troubled(cohort)
    return is_current


def _instead(template: str, /, **values: Any) -> ResponseReturnValue:
    if request.method == "GET" and not request.headers.get("X-Requested-With"):
        return page(template, **values)
    return problem(texts()("app.busy"), 503)


def renew_index(path: Path, progress: Progress) -> str:
    with open_cohort(path) as cohort:
        index.update_index(cohort, progress)
    return "/"


def asked_subject(cohort: Cohort) -> Subject:
    kind, label = request.args.get("kind", ""), request.args.get("label", "")
    is_found = kind in cohort.tables.span_tables and cohort.one(
        "SELECT count(*) FROM standing_totals WHERE kind = ? AND label = ?", kind, label
    )
    if not is_found and label not in g.subjects.labels(kind):
        abort(404)
    return kind, label
