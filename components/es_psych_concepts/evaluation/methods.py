"""The paragraph for the methods of a paper."""

from collections.abc import Iterator
from typing import NamedTuple

from es_psych_concepts.about import __version__
from es_psych_concepts.core.texts import Texts
from es_psych_concepts.vocabulary.folder import origin

from .estimates import FEW, Estimate
from .notes import MIN_SUPPORT
from .scoring import Evaluation


class Method(NamedTuple):
    """What was scored, with no folder or address in its names, since the report is shared."""

    name: str
    model: str = ""
    # Stored predictions do not tell which release and vocabulary made them.
    is_stored: bool = False

    def in_words(self, t: Texts) -> str:
        kind = "stored" if self.is_stored else "with_model" if self.model else "pipeline"
        return t(f"methods.{kind}", name=self.name, model=self.model)


def sample_in_words(run: Evaluation, t: Texts) -> str:
    kind = "notes" if not run.patients else "some_patients" if run.notes_without_patient else "patients"
    return t(f"methods.{kind}", notes=len(run.gold), patients=run.patients, unknown=run.notes_without_patient)


def methods_paragraph(run: Evaluation, method: Method, t: Texts) -> str:
    return " ".join([*_design(run, method, t), *_results(run, t), *_intervals(run, t)])


def _design(run: Evaluation, method: Method, t: Texts) -> Iterator[str]:
    vocabulary = run.vocabulary
    source = t(
        f"methods.{'scored_with' if method.is_stored else origin(vocabulary)}",
        version=__version__,
        name=vocabulary.name,
        concepts=len(vocabulary.concepts),
        hash=vocabulary.hash[:12],
    )
    yield t("methods.compared", method=method.in_words(t), source=source, sample=sample_in_words(run, t))
    if run.is_weighted:
        yield t("methods.weighted")
    if run.partly_judged_notes:
        yield t("methods.partly_judged", count=run.partly_judged_notes)
    failures = "none_failed" if not run.failed_ids else "failed_negative" if run.failed_as_negative else "failed"
    yield t(f"methods.{failures}", count=len(run.failed_ids))
    yield t("methods.tasks")


def _results(run: Evaluation, t: Texts) -> Iterator[str]:
    def said(figures: dict[str, Estimate]) -> dict[str, str]:
        return {name: t("report.undefined") if each.value is None else str(each) for name, each in figures.items()}

    for task, scores in run.judged_tasks.items():
        figures, concepts = said(scores.overall.figures), scores.overall.counts["macro_concepts"]
        yield t(f"methods.{task}", **figures)
        if concepts:
            yield t("methods.macro", count=concepts, least=MIN_SUPPORT, **figures)
    if by_patient := run.by_patient:
        figures = said(by_patient.overall.figures)
        yield t("methods.by_patient", patients=by_patient.patients, notes=by_patient.notes, **figures)
    if run.spans.overall["f1"].value is not None:
        yield t("methods.spans", **said(run.spans.overall.figures))


def _intervals(run: Evaluation, t: Texts) -> Iterator[str]:
    if run.resamples > 1:
        units = t("page.patients" if run.patients else "page.notes").lower()
        yield t("methods.intervals", resamples=run.resamples, units=units, seed=str(run.seed))
        yield t("methods.widened_weighted" if run.is_weighted else "methods.widened", few=FEW)
