"""While a job has the cohort, every page shows how far it is."""

from flask import Blueprint, jsonify, redirect, request, url_for
from flask.typing import ResponseReturnValue

from .jobs import Work
from .pages import PATIENCE_SECONDS, page, problem, texts, workspace

views = Blueprint("progress", __name__)
_ALWAYS_ANSWERED = ("static", "progress.state", "progress.stop", "pages.name_reviewer")


def run(name: str, work: Work) -> ResponseReturnValue:
    workspace().start(name, work)
    return redirect(url_for("progress.outcome"), 303)


@views.before_app_request
def _wait_for_job() -> ResponseReturnValue | None:
    job = workspace().job
    if not job or request.endpoint in _ALWAYS_ANSWERED or job.ends_within(PATIENCE_SECONDS):
        return None
    if request.method == "GET" and not request.headers.get("X-Requested-With"):
        return page("progress.html", job=job)
    return problem(texts()("app.busy"), 503)


@views.get("/progress")
def outcome() -> ResponseReturnValue:
    job = workspace().job
    if job and job.error:
        raise job.error
    return redirect(job.then if job else "/")


@views.get("/progress/state")
def state() -> ResponseReturnValue:
    job, t = workspace().job, texts()
    if not job or job.ends_within(0.5):
        return jsonify(ended=True, failed=bool(job and job.error))
    said = t.name("stage", job.stage) + (": " + t("app.done_of", done=job.done, total=job.total)) * bool(job.total)
    if (seconds := job.seconds_left) is not None:
        said += ". " + (t("app.minutes_left", count=round(seconds / 60)) if seconds > 60 else t("app.soon"))
    return jsonify(said=said, done=job.done, total=job.total)


@views.post("/progress/stop")
def stop() -> ResponseReturnValue:
    if job := workspace().job:
        job.stop()
    return redirect(url_for("progress.outcome"), 303)
