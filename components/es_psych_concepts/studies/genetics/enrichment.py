"""Whether the cases of a phenotype are more often carriers than its controls."""

import math
from collections import Counter
from typing import NamedTuple

from scipy.stats import fisher_exact
from scipy.stats.contingency import odds_ratio

from .phenotypes import Phenotype


class Enrichment(NamedTuple):
    """The figures are None where a margin of the table is empty."""

    case_carriers: int
    case_others: int
    control_carriers: int
    control_others: int
    # People in only one of the two files, or unknown in either.
    left_out: int
    odds_ratio: float | None = None
    low: float | None = None
    high: float | None = None
    p: float | None = None


def enrichment(phenotype: Phenotype, carriers: Phenotype) -> Enrichment:
    """The conditional odds ratio, its exact 95% interval and Fisher's two-sided p, as R's fisher.test gives them."""
    people = phenotype.keys() | carriers.keys()
    cells = Counter((phenotype.get(person), carriers.get(person)) for person in people)
    a, b, c, d = (cells[is_case, carries] for is_case in (True, False) for carries in (True, False))
    counts = Enrichment(a, b, c, d, len(people) - a - b - c - d)
    ratio = odds_ratio([[a, b], [c, d]])
    if math.isnan(ratio.statistic):
        return counts
    low, high = map(float, ratio.confidence_interval(0.95))
    p = float(fisher_exact([[a, b], [c, d]]).pvalue)
    return counts._replace(odds_ratio=float(ratio.statistic), low=low, high=high, p=p)
