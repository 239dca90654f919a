"""The pages of templates: their ranking, and the one decision on each."""

from typing import Any

from flask import Blueprint, abort, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from es_psych_concepts.core.mention import STATUSES, main_status
from es_psych_concepts.workflows.chart_review import groups
from es_psych_concepts.workflows.chart_review.deciding import Refused
from es_psych_concepts.workflows.chart_review.groups import SHELVES, Group
from es_psych_concepts.workflows.chart_review.record import entries_by_number
from es_psych_concepts.workflows.cohort.file import Cohort, open_cohort
from es_psych_concepts.workflows.cohort.findings import CONFIRMED, MENTIONS, REJECTED
from es_psych_concepts.workflows.extract.progress import Progress

from . import progress
from .pages import page, reviewer, with_cohort, workspace
from .shown import Shown, passage_of, show

views = Blueprint("groups", __name__)
GROUPS_PER_PAGE, EXAMPLES = 20, 5
_WIDE_GLIMPSE = 160


def _listing() -> dict[str, Any]:
    """Which ranking she is going through, and where in it."""
    shelf, concept, at = (
        request.args.get("shelf", SHELVES[0]),
        request.args.get("concept"),
        request.args.get("at", type=int),
    )
    if shelf not in SHELVES or (concept and concept not in g.subjects.labels(MENTIONS)) or (at or 0) < 0:
        abort(404)
    return {"shelf": shelf, "concept": concept or None, "at": at}


def _ranked(cohort: Cohort, count: int) -> list[Group]:
    shelf, concept, at = _listing().values()
    return groups.ranked(cohort, shelf, g.subjects.narrower(MENTIONS, concept) if concept else (), at or 0, count)


def _examples(cohort: Cohort, group: Group, count: int) -> list[Shown]:
    findings = groups.examples(cohort, group, count)
    return show(cohort, g.subjects, findings, [*entries_by_number(cohort, [each.note for each in findings]).values()])


def _wording(example: Shown) -> Any:
    return passage_of(example.text, example.finding, example.marks, glimpse=0)


@views.get("/templates")
@with_cohort
def ranking(cohort: Cohort) -> str:
    ranked = _ranked(cohort, GROUPS_PER_PAGE + 1)
    rows = [(each, shown, _wording(shown)) for each in ranked[:GROUPS_PER_PAGE] for shown in _examples(cohort, each, 1)]
    has_more = len(ranked) > GROUPS_PER_PAGE
    return page("groups.html", rows=rows, listing=_listing(), shelves=SHELVES, has_more=has_more)


@views.get("/templates/next")
@with_cohort
def following(cohort: Cohort) -> ResponseReturnValue:
    for each in _ranked(cohort, 1):
        return redirect(url_for("groups.group", wording=each.key, **_listing()))
    return redirect(url_for("groups.ranking", **_listing() | {"at": None}))


@views.get("/templates/<int(signed=True):wording>")
@with_cohort
def group(cohort: Cohort, wording: int) -> str:
    found = groups.group_of(cohort, wording) or abort(404)
    examples = _examples(cohort, found, EXAMPLES)
    flags = groups.flags_for(CONFIRMED, examples[0].finding) or ()
    offered = [CONFIRMED, REJECTED, *(each for each in STATUSES if len(flags) > 1 or each != main_status(flags))]
    return page(
        "group.html",
        group=found,
        first=examples[0],
        wording=_wording(examples[0]),
        examples=[(each, passage_of(each.text, each.finding, each.marks, _WIDE_GLIMPSE)) for each in examples],
        options={each: found.would_change(groups.flags_for(each, examples[0].finding)) for each in offered},
        template=groups.template_of(cohort, wording),
        listing=_listing(),
    )


@views.post("/templates/<int(signed=True):wording>")
@with_cohort
def decide(cohort: Cohort, wording: int) -> ResponseReturnValue:
    found, listing = groups.group_of(cohort, wording), _listing()
    choice, _, foretold = request.form["choice"].partition(" ")
    if not found or str(found.would_change(groups.flags_for(choice, groups.examples(cohort, found, 1)[0]))) != foretold:
        raise Refused("decide.outdated")
    own, name, layout = workspace(), reviewer(), cohort.layout
    then = url_for("groups.group", wording=wording) if listing["at"] is None else url_for("groups.following", **listing)
    back = url_for("groups.group", wording=wording, **listing)

    def work(report: Progress) -> str:
        with open_cohort(own.path) as cohort:
            cohort.layout = layout
            changed = groups.decide_group(cohort, wording, choice, name, report)
        own.say("group.saved", mentions=found.mentions, count=changed, link=back if back != then else None)
        return then

    return progress.run("template", work)


@views.post("/templates/<int(signed=True):wording>/undo")
@with_cohort
def undo(cohort: Cohort, wording: int) -> ResponseReturnValue:
    if not (template := groups.template_of(cohort, wording)):
        raise Refused("decide.outdated")
    own, name, then = workspace(), reviewer(), url_for("groups.group", wording=wording, **_listing())

    def work(report: Progress) -> str:
        with open_cohort(own.path) as cohort:
            groups.undo_template(cohort, template.template, name, report)
        own.say("group.undone")
        return then

    return progress.run("template", work)
