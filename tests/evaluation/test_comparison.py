from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.evaluation import comparison
from es_psych_concepts.evaluation.agreement import agree
from es_psych_concepts.evaluation.scoring import score
from es_psych_concepts.vocabulary import Concept


@pytest.fixture
def methods(vocabulary, labelled):
    """Concept n is in 10 + n notes. `careful` finds ten of them, and `eager` says yes to everything."""
    terms = replace(vocabulary, concepts={f"c{n}": Concept(f"c{n}") for n in range(1, 9)})
    notes = np.arange(100).reshape(-1, 1)
    gold = notes < 10 + np.arange(1, 9)
    found = {"careful": gold & (notes < 10), "twin": gold & (notes < 10), "eager": np.ones_like(gold)}
    return {name: score(labelled(gold, terms), labelled(f, terms), terms, resamples=0) for name, f in found.items()}


def test_ranks_depend_on_the_metric(methods):
    ranks = comparison.ranks(methods, "affirmed")
    assert [[ranks[name][metric] for name in methods] for metric in ("recall", "hamming_loss")] == [
        [2, 2, 1],
        [1, 1, 3],
    ]


def test_wilcoxon_is_corrected_over_all_tests(methods):
    rows = comparison.differences({"a": methods}, "affirmed")
    assert [(row.first, row.second, row.p) for row in rows] == [
        ("careful", "twin", None),
        ("careful", "eager", 2 / 2**8),
        ("twin", "eager", 2 / 2**8),
    ]
    gold = methods["twin"].gold
    closer = [replace(note, labels={"affirmed": ("c1", "c2", "c3")}) for note in gold[:11]] + gold[11:]
    methods["twin"] = score(gold, closer, methods["twin"].vocabulary, resamples=0)
    rows = comparison.differences({"a": methods}, "affirmed")
    assert [row.p_adjusted for row in rows] == pytest.approx(stats.false_discovery_control([row.p for row in rows]))
    assert any(row.p_adjusted > row.p for row in rows)


def test_spearman_against_frequency(methods):
    traits = comparison.concept_traits(methods["eager"].gold, methods["eager"].vocabulary, "affirmed")
    rho = {(row.method, row.against): row.rho for row in comparison.correlations("a", methods, "affirmed", traits)}
    assert (rho["careful", "frequency"], rho["eager", "frequency"]) == pytest.approx((-1, 1))
    assert rho["eager", "lexical variety"] is None


def test_lexical_variety_is_wordings_per_mention(vocabulary, marked):
    notes = marked("[Ansiedad](anxiety), [ansiedad](anxiety), [ANSIEDAD](anxiety), [nervios](anxiety)")
    assert comparison.concept_traits(notes, vocabulary, "affirmed")["lexical variety"] == {"anxiety": 0.5}


def test_kappa_and_disagreements(vocabulary, marked):
    yes, no = "[nervios](anxiety)", "nervios"
    first = marked(*[yes] * 25, *[no] * 25, "only the first read this")
    second = marked(*[yes] * 20, *[no] * 5, *[yes] * 10, *[no] * 15)
    result = agree(first, second, vocabulary)
    assert result.concepts["affirmed"]["anxiety"].value == pytest.approx((0.7 - 0.5) / (1 - 0.5))
    assert result.concepts["affirmed"]["insomnia"].value is None
    listed = [(each.expected, each.found) for each in result.disagreements()]
    assert listed == [("affirmed", "absent")] * 5 + [("absent", "affirmed")] * 10


def test_reviewers_must_have_read_the_same_notes(vocabulary, marked):
    with pytest.raises(UserError, match="different texts"):
        agree(marked("Una."), marked("Otra."), vocabulary)
