"""The pages of a validation: draw a sample, judge its patients, and read the figures."""

from flask import Blueprint, abort, g, redirect, request, url_for
from flask.typing import ResponseReturnValue

from es_psych_concepts.evaluation.validation import accuracy
from es_psych_concepts.io.pages import Mark, marks_within
from es_psych_concepts.workflows.chart_review import exploring, samples
from es_psych_concepts.workflows.chart_review.deciding import Refused
from es_psych_concepts.workflows.chart_review.methods import methods_paragraph
from es_psych_concepts.workflows.chart_review.record import record_by_id
from es_psych_concepts.workflows.chart_review.samples import MAX_SIZE, NO, YES, Sample
from es_psych_concepts.workflows.cohort.file import Cohort

from .pages import page, reviewer, texts, with_cohort

views = Blueprint("validating", __name__)


def _sample(cohort: Cohort, number: int) -> Sample:
    return next(iter(samples.samples(cohort, "sample = ?", number)), None) or abort(404)


@views.get("/validation")
@with_cohort
def overview(cohort: Cohort) -> str:
    chosen = f"{request.args.get('kind')} {request.args.get('label')}"
    listed, counts = samples.samples(cohort), exploring.totals(cohort)
    return page("samples.html", samples=listed, counts=counts, chosen=chosen, most=MAX_SIZE)


@views.post("/validation")
@with_cohort
def draw(cohort: Cohort) -> ResponseReturnValue:
    kind, _, label = request.form["subject"].partition(" ")
    if label not in g.subjects.labels(kind):
        raise Refused("decide.bad_label")
    sizes = request.form.get("with", 0, int), request.form.get("without", 0, int)
    number = samples.draw(cohort, (kind, label), sizes, reviewer())
    return redirect(url_for("validating.patient", number=number, position=1), 303)


@views.get("/validation/<int:number>/<int:position>")
@with_cohort
def patient(cohort: Cohort, number: int, position: int) -> str:
    """Nothing on it tells which stratum the patient is from. All of the subject's family is underlined alike."""
    sample, subjects = _sample(cohort, number), g.subjects
    at = next((at for at, each in enumerate(sample.patients) if each.position == position), None)
    if at is None:
        abort(404)
    record = samples.record_then(cohort, sample, sample.patients[at])
    narrower, family = subjects.narrower(sample.kind, sample.label), subjects.family(sample.kind, sample.label)
    marks: dict[int, list[Mark]] = {each.note: [] for each in record}
    for each in cohort.findings(marks, sample.kind):
        if each.found and (each.label in narrower or subjects.family(each.kind, each.label) == family):
            marks[each.note].append(Mark(each.start, each.end, kind="plain"))
    notes = []
    for entry in record:
        note = cohort.note(entry.note)
        parts = note.parts or [("", 0, len(note.text))]
        own = [
            (title, note.text[start:end], marks_within(marks[entry.note], start, end)) for title, start, end in parts
        ]
        notes.append((entry, own))
    has_changed = samples.digest_of(record) != sample.patients[at].digest
    return page("judge.html", sample=sample, at=at, notes=notes, narrower=narrower, has_changed=has_changed)


@views.post("/validation/<int:number>/<int:position>")
@with_cohort
def judge(cohort: Cohort, number: int, position: int) -> ResponseReturnValue:
    samples.judge(cohort, number, position, request.form["judgement"], reviewer())
    waiting = sorted(_sample(cohort, number).waiting, key=lambda each: each.position < position)
    if not waiting:
        return redirect(url_for("validating.report", number=number), 303)
    return redirect(url_for("validating.patient", number=number, position=waiting[0].position), 303)


@views.get("/validation/<int:number>")
@with_cohort
def report(cohort: Cohort, number: int) -> str:
    sample = _sample(cohort, number)
    name = g.subjects.name(sample.kind, sample.label)
    if sample.waiting:
        return page("report.html", sample=sample, name=name)
    attempts = len(samples.samples(cohort, "kind = ? AND label = ?", sample.kind, sample.label))
    wrong = [each for each in sample.patients if each.judgement == (NO if each.affirmed else YES)]
    return page(
        "report.html",
        sample=sample,
        name=name,
        figures=accuracy(sample.stratum(True), sample.stratum(False)),
        methods=methods_paragraph(sample, name, attempts, texts()),
        disagreements=[(each, entry.note) for each in wrong for entry in record_by_id(cohort, each.patient_id)[:1]],
    )
