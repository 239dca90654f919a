"""A cohort's accuracy by patient, from one random sample of the patients with a finding and one of those without it.

Each stratum's share of true cases gets the exact interval for a sample without replacement. Sensitivity, specificity
and prevalence take both strata, each weighted by its size, and their intervals join the two exact ones by the method of
variance estimates recovery (MOVER).
"""

from bisect import bisect_left
from functools import lru_cache
from math import hypot
from typing import NamedTuple

from .estimates import CONFIDENCE, Estimate

_TAIL = (1 - CONFIDENCE) / 2


class Stratum(NamedTuple):
    patients: int
    judged: int
    # Those of the judged who do have it.
    cases: int


class _Count(NamedTuple):
    """A number of patients in the whole cohort, with its interval."""

    value: float
    low: float
    high: float

    def out_of(self, total: int) -> Estimate:
        return Estimate(*(each / total for each in self)) if total else Estimate(None)

    def rest_of(self, total: int) -> "_Count":
        return _Count(total - self.value, total - self.high, total - self.low)


def accuracy(having: Stratum, lacking: Stratum) -> dict[str, Estimate]:
    """By the names ppv, npv, sensitivity, specificity and prevalence. A stratum that nobody judged tells nothing."""
    figures = dict.fromkeys(("ppv", "npv", "sensitivity", "specificity", "prevalence"), Estimate(None))
    found, missed = _cases(having), _cases(lacking)
    if found:
        figures["ppv"] = found.out_of(having.patients)
    if missed:
        figures["npv"] = missed.rest_of(lacking.patients).out_of(lacking.patients)
    if found and missed:
        found, missed = _widened(found, having), _widened(missed, lacking)
        figures["sensitivity"] = _share(found, missed)
        figures["specificity"] = _share(missed.rest_of(lacking.patients), found.rest_of(having.patients))
        figures["prevalence"] = _sum(found, missed).out_of(having.patients + lacking.patients)
    return figures


@lru_cache(maxsize=4096)
def _cases(stratum: Stratum) -> _Count | None:
    """The numbers of cases in the stratum under which the sample's would lie in neither tail."""
    from scipy.stats import hypergeom  # it takes a second to import

    patients, judged, cases = stratum
    if not judged:
        return None if patients else _Count(0, 0, 0)
    possible = range(cases, patients - (judged - cases) + 1)
    low = bisect_left(possible, True, key=lambda total: hypergeom.sf(cases - 1, patients, total, judged) > _TAIL)
    high = bisect_left(possible, True, key=lambda total: hypergeom.cdf(cases, patients, total, judged) <= _TAIL) - 1
    value = patients * cases / judged
    return _Count(value, min(value, possible[low]), max(value, possible[high]))


def _widened(count: _Count, stratum: Stratum) -> _Count:
    """By half a patient. The exact limits are whole patients, and joined as they are they cover too little."""
    if stratum.judged == stratum.patients:
        return count
    return _Count(count.value, max(0, count.low - 0.5), min(stratum.patients, count.high + 0.5))


def _sum(one: _Count, other: _Count) -> _Count:
    value = one.value + other.value
    below, above = (
        hypot(one.value - one.low, other.value - other.low),
        hypot(one.high - one.value, other.high - other.value),
    )
    return _Count(value, value - below, value + above)


def _share(part: _Count, rest: _Count) -> Estimate:
    if not part.value + rest.value:
        return Estimate(None)
    return Estimate(part.value / (part.value + rest.value), _least_share(part, rest), 1 - _least_share(rest, part))


def _least_share(part: _Count, rest: _Count) -> float:
    """The share s at which the lower limit of (1 - s) × part - s × rest is zero, as Fieller's interval has it."""
    from scipy.optimize import brentq

    def lower_limit(s: float) -> float:
        spread = hypot((1 - s) * (part.value - part.low), s * (rest.high - rest.value))
        return (1 - s) * part.value - s * rest.value - spread

    if not part.low:
        return 0.0
    return float(brentq(lower_limit, 0, 1)) if rest.high else 1.0
