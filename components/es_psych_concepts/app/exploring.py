"""The pages that show what was found: the whole cohort, one finding's patients, and one patient's record."""

from collections import Counter
from typing import Any

from flask import Blueprint, abort, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from es_psych_concepts.core.keys import SCALES_KEY
from es_psych_concepts.io.pages import marks_within
from es_psych_concepts.workflows.chart_review import exploring
from es_psych_concepts.workflows.chart_review.exploring import Rank, Subject
from es_psych_concepts.workflows.chart_review.index import OUTCOMES, STANDINGS
from es_psych_concepts.workflows.chart_review.record import Entry, entries_by_number, problems_of, record_of
from es_psych_concepts.workflows.chart_review.timeline import timeline_of
from es_psych_concepts.workflows.cohort.file import Cohort
from es_psych_concepts.workflows.cohort.findings import MENTIONS, Finding

from .pages import asked_subject, page, piece, with_cohort, workspace
from .shown import Named, show

views = Blueprint("exploring", __name__)
PATIENTS_PER_PAGE, NOTES_PER_PAGE, PROBLEMS_PER_PAGE = 20, 40, 50


@views.get("/")
@with_cohort
def home(cohort: Cohort) -> str:
    totals, subjects = exploring.totals(cohort), g.subjects
    families: dict[str, dict[str, list[tuple[str, Counter[str]]]]] = {}
    for kind in subjects.kinds:
        labels = dict.fromkeys([*subjects.labels(kind), *(label for own, label in totals if own == kind)])
        families[kind] = {subjects.family(kind, label): [] for label in labels}
        for label in sorted(labels, key=lambda label: [-totals[kind, label][each] for each in STANDINGS]):
            families[kind][subjects.family(kind, label)].append((label, totals[kind, label]))
    return page("home.html", families=families)


@views.get("/patients")
@with_cohort
def patients(cohort: Cohort) -> str:
    subject = asked_subject(cohort)
    counts = exploring.totals(cohort)[subject]
    status = request.args.get("status") or next(filter(counts.get, OUTCOMES), OUTCOMES[0])
    after = Rank(*(request.args.get(name, first, int) for name, first in Rank()._asdict().items()))
    if status not in OUTCOMES:
        abort(404)
    ranks = exploring.thinnest_first(cohort, subject, status, after, PATIENTS_PER_PAGE + 1)
    return page(
        "patients.html",
        subject=subject,
        counts=counts,
        status=status,
        cases=[_case(cohort, each.person, subject, status) for each in ranks[:PATIENTS_PER_PAGE]],
        following=ranks[-2]._asdict() if len(ranks) > PATIENTS_PER_PAGE else None,
        is_first=after == Rank(),
    )


@views.get("/patients/counts")
@with_cohort
def counts(cohort: Cohort) -> str:
    subject = asked_subject(cohort)
    return piece(
        "counts.html", subject=subject, counts=exploring.totals(cohort)[subject], status=request.args["status"]
    )


@views.get("/patients/<int:person>")
@with_cohort
def case(cohort: Cohort, person: int) -> str:
    return piece("case.html", **_case(cohort, person, asked_subject(cohort), request.args["status"]))


def _case(cohort: Cohort, person: int, subject: Subject, status: str) -> dict[str, Any]:
    case = exploring.case_of(cohort, person, subject)
    if not case.record:
        abort(404)
    findings = case.shown(status)
    shown = show(cohort, g.subjects, findings, case.record)
    return {"case": case, "subject": subject, "status": status, "shown": shown, "others": case.others(findings)}


def _record(cohort: Cohort, note: int) -> list[Entry]:
    return record_of(cohort, note) or abort(404)


def _focus(cohort: Cohort) -> Subject | None:
    if request.args.get("kind") == SCALES_KEY:
        return SCALES_KEY, request.args.get("label", "")
    return asked_subject(cohort) if "kind" in request.args else None


def _findings(cohort: Cohort, record: list[Entry], focus: Subject | None) -> list[Finding]:
    return exploring.findings_on(cohort, record, focus) if focus else cohort.findings([each.note for each in record])


@views.get("/record/<int:note>")
@with_cohort
def record(cohort: Cohort, note: int) -> str:
    """The page of the record that has this note. With a subject, only its notes and those that went unread."""
    whole, focus = _record(cohort, note), _focus(cohort)
    listed = whole
    if focus:
        having = {each.note for each in _findings(cohort, whole, focus)}
        listed = [each for each in whole if each.note in having or each.is_unread]
    pages = [listed[first : first + NOTES_PER_PAGE] for first in range(0, len(listed), NOTES_PER_PAGE)] or [[]]
    number = next((at for at, some in enumerate(pages) if any(each.note == note for each in some)), 0)
    return page(
        "record.html",
        **_summary(cohort, whole, focus),
        listed=len(listed),
        notes=_notes(cohort, pages[number], focus),
        earlier=pages[number - 1][0] if number else None,
        later=pages[number + 1][0] if number + 1 < len(pages) else None,
    )


@views.get("/record/<int:note>/summary")
@with_cohort
def summary(cohort: Cohort, note: int) -> str:
    return piece("timeline.html", **_summary(cohort, _record(cohort, note), _focus(cohort)))


def _summary(cohort: Cohort, record: list[Entry], focus: Subject | None) -> dict[str, Any]:
    timeline, subjects = timeline_of(record, _findings(cohort, record, None)), g.subjects
    sections: dict[str, list[Any]] = {name: [] for name in ("diagnoses", "medications", SCALES_KEY, MENTIONS, "rest")}
    for line in timeline.lines:
        section = line.subject[0] if line.is_affirmed else "rest"
        sections[section].append((line.subject, [each and Named(each, subjects) for each in line.cells]))
    order = {label: position for position, label in enumerate(subjects.labels(MENTIONS))}
    sections[MENTIONS].sort(key=lambda line: order.get(line[0][1], 0))
    return {"record": record, "timeline": timeline, "sections": sections, "focus": focus, "names": subjects}


@views.get("/record/<int:note>/note")
@with_cohort
def one_note(cohort: Cohort, note: int) -> str:
    entry, focus = entries_by_number(cohort, [note]).get(note) or abort(404), _focus(cohort)
    return piece("note.html", focus=focus, **_notes(cohort, [entry], focus)[0])


def _notes(cohort: Cohort, entries: list[Entry], focus: Subject | None) -> list[dict[str, Any]]:
    everything, notes = show(cohort, g.subjects, _findings(cohort, entries, focus), entries), []
    for entry in entries:
        note, shown = cohort.note(entry.note), [each for each in everything if each.finding.note == entry.note]
        marks = list(dict.fromkeys(mark for each in shown for mark in each.marks))
        parts = [
            (title, start, note.text[start:end], marks_within(marks, start, end))
            for title, start, end in note.parts or [("", 0, len(note.text))]
        ]
        notes.append({"entry": entry, "shown": shown, "parts": parts, "problems": problems_of(cohort, entry.note)})
    return notes


@views.post("/search")
@with_cohort
def search(cohort: Cohort) -> ResponseReturnValue:
    """By POST, which keeps the id out of the browser's history."""
    if (note := exploring.find_note(cohort, typed := request.form["id"].strip())) is None:
        workspace().say("app.nobody", id=typed[:60])
        return redirect(url_for("exploring.home"), 303)
    return redirect(url_for("exploring.record", note=note, _anchor=f"n{note}"), 303)


@views.get("/problems")
@with_cohort
def problems(cohort: Cohort) -> str:
    unread = "warnings" not in request.args
    notes = exploring.with_problems(cohort, unread, request.args.get("after", -1, int), PROBLEMS_PER_PAGE + 1)
    entries = entries_by_number(cohort, notes)
    rows = [(entries[note], problems_of(cohort, note)) for note in notes[:PROBLEMS_PER_PAGE]]
    return page("problems.html", unread=unread, rows=rows, following=notes[-2] if len(notes) > len(rows) else None)
