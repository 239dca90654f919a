"""Take and undo decisions on single findings, and list them."""

from typing import Any

from flask import Blueprint, abort, g, jsonify, redirect, request, url_for
from flask.typing import ResponseReturnValue

from es_psych_concepts.io.pages import Mark
from es_psych_concepts.workflows.chart_review import deciding, history
from es_psych_concepts.workflows.chart_review.deciding import Place, Refused
from es_psych_concepts.workflows.chart_review.record import entries_by_number
from es_psych_concepts.workflows.cohort.file import Cohort

from .pages import page, reviewer, with_cohort
from .shown import Named

views = Blueprint("deciding", __name__)
DECISIONS_PER_PAGE = 50
_NO_DECISION_YET = 2**62


def _place() -> Place:
    try:
        return Place._make(kind(request.form[name]) for name, kind in Place.__annotations__.items())
    except ValueError:
        abort(400)


@views.post("/decisions")
@with_cohort
def decide(cohort: Cohort) -> ResponseReturnValue:
    """It answers only once the decision is on the disk."""
    return jsonify(decision=deciding.decide(cohort, _place(), request.form["choice"], reviewer()))


@views.post("/decisions/added")
@with_cohort
def add(cohort: Cohort) -> ResponseReturnValue:
    place = _place()
    text = cohort.texts([place.note]).get(place.note, "")
    # The browser counted the place, so see that it holds the words that she saw.
    if (
        text[place.start : place.end].replace("\0", "\N{REPLACEMENT CHARACTER}").split()
        != request.form["words"].split()
    ):
        raise Refused("decide.outdated")
    return jsonify(decision=deciding.add(cohort, place, request.form["choice"], reviewer()))


@views.post("/decisions/<int:decision>/<any(undo, keep):action>")
@with_cohort
def revise(cohort: Cohort, decision: int, action: str) -> ResponseReturnValue:
    if action == "undo":
        deciding.undo(cohort, decision, reviewer())
    else:
        deciding.keep(cohort, decision)
    if request.headers.get("X-Requested-With"):
        return jsonify(decision=decision)
    return redirect(url_for("deciding.log", **_listing()), 303)


def _listing() -> dict[str, Any]:
    return {name: request.args.get(name, type=int) for name in ("troubled", "before")}


@views.get("/decisions")
@with_cohort
def log(cohort: Cohort) -> str:
    listing = _listing()
    before = listing["before"] or _NO_DECISION_YET
    logged = history.latest(cohort, bool(listing["troubled"]), before, DECISIONS_PER_PAGE + 1)
    entries, rows = entries_by_number(cohort, {each.note for each in logged}), []
    for each in logged[:DECISIONS_PER_PAGE]:
        marks = [Mark(len(each.ahead), len(each.ahead + each.words), kind="plain")]
        rows.append((each, entries[each.note], Named(each.finding, g.subjects), marks))
    following = logged[-2].decision if len(logged) > len(rows) else None
    return page("decisions.html", rows=rows, listing=listing, following=following)
