"""The paragraph that a paper needs about a validation by patient."""

from collections.abc import Iterator

from es_psych_concepts.core.texts import Texts
from es_psych_concepts.evaluation.estimates import Estimate
from es_psych_concepts.evaluation.methods import Method
from es_psych_concepts.evaluation.validation import accuracy
from es_psych_concepts.pipelines import DEFAULT_PIPELINE

from .samples import UNSURE, Sample


def percent(share: float, t: Texts) -> str:
    """A share that is not quite 0 or 1 is never rounded to it."""
    digits = 2 if 0 < min(share, 1 - share) < 0.005 else 1
    shown = f"{100 * share:.{digits}f}"
    shown = {"0.00": "<0.01", "100.00": ">99.99"}.get(shown, shown)
    return shown.replace(".", ",") + "\N{NO-BREAK SPACE}%" if t.language == "es" else f"{shown}%"


def in_words(figure: Estimate, t: Texts) -> str:
    if figure.value is None or figure.low is None or figure.high is None:
        return t("validate.undefined")
    value, low, high = (percent(each, t) for each in (figure.value, figure.low, figure.high))
    return t("validate.with_interval", value=value, low=low, high=high)


def methods_paragraph(sample: Sample, name: str, attempts: int, t: Texts) -> str:
    """`attempts` is the number of samples that were drawn for the same finding."""
    return " ".join(_sentences(sample, name, attempts, t))


def _sentences(sample: Sample, name: str, attempts: int, t: Texts) -> Iterator[str]:
    design = sample.design
    source = t(f"methods.{design['origin']}", **design["source"])
    if (method := Method(*design["pipeline"])) != Method(DEFAULT_PIPELINE):
        source += f"; {method.in_words(t)}"
    yield t(f"validate.m_output_{sample.kind}", name=name, source=source)
    if design["corrected"]:
        yield t("validate.m_corrected")
    strata = {"having": design["with"], "lacking": design["without"], "first": design["drawn"][0]}
    yield t("validate.m_sample", date=sample.time[:10], second=design["drawn"][1], seed=str(design["seed"]), **strata)
    if design["left_out"]:
        yield t("validate.m_left_out", count=design["left_out"])
    if attempts > 1:
        yield t("validate.m_attempts", count=attempts)
    yield t("validate.m_judged", count=len({each.reviewer for each in sample.patients}))
    if revised := sum(each.blind_judgement not in (None, each.judgement) for each in sample.patients):
        yield t("validate.m_revised", count=revised)
    if unsure := sample.judged(True, UNSURE) + sample.judged(False, UNSURE):
        yield t("validate.m_unsure", count=unsure, having=sample.judged(True, UNSURE))
    if withdrawn := sum(design["drawn"]) - len(sample.patients):
        yield t("validate.m_withdrawn", count=withdrawn)
    figures = {key: in_words(each, t) for key, each in accuracy(sample.stratum(True), sample.stratum(False)).items()}
    apparent = percent(design["with"] / (design["with"] + design["without"]), t)
    yield t("validate.m_figures", apparent=apparent, **figures)
    yield t("validate.m_intervals")
