"""What the report tells of the notes themselves: the terms that mark each class, and age and sex by class."""

from collections import Counter
from statistics import mean, median, stdev
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import chi2

from es_psych_concepts.pipes.diagnosis.demographics import SEXES

from .dataset import Example
from .splits import Split

# A word of fewer patients may be a name, and the report is for sharing.
MIN_TERM_PATIENTS = 5
_TERMS_SHOWN = 12


def telling_terms(split: Split) -> dict[str, list[dict[str, Any]]]:
    """For each class, the terms of the masked training notes that most favour it, by chi-squared."""
    vectorizer = CountVectorizer(analyzer=str.split, binary=True)
    present = vectorizer.fit_transform([example.masked.terms for example in split.train])
    terms, targets = vectorizer.get_feature_names_out(), split.targets(split.train)
    by_patient: dict[str, set[int]] = {}
    for example, row in zip(split.train, present, strict=True):
        by_patient.setdefault(example.patient, set()).update(row.indices.tolist())
    patients = np.bincount([term for used in by_patient.values() for term in used], minlength=len(terms))
    telling = {}
    for target, name in enumerate(split.classes):
        inside = targets == target
        share, elsewhere = (np.asarray(present[rows].mean(axis=0)).ravel() for rows in (inside, ~inside))
        order = np.argsort(-chi2(present, inside)[0], kind="stable")
        shown = order[((share > elsewhere) & (patients >= MIN_TERM_PATIENTS))[order]][:_TERMS_SHOWN]
        telling[name] = [{"term": terms[i], "share": share[i], "share_elsewhere": elsewhere[i]} for i in shown]
    return telling


def demographics(examples: list[Example]) -> dict[str, Any]:
    """Counts and ages are of notes, as in the study."""
    sexes = Counter(example.sex for example in examples)
    ages = [example.age for example in examples if example.age is not None]
    return {
        "notes": len(examples),
        "patients": len({example.patient for example in examples}),
        **{sex: sexes[sex] for sex in SEXES},
        "sex_unknown": sexes[None],
        "age_mean": mean(ages) if ages else None,
        "age_sd": stdev(ages) if len(ages) > 1 else None,
        "age_median": median(ages) if ages else None,
        "age_unknown": len(examples) - len(ages),
    }
