import pytest

from es_psych_concepts.core.errors import UserError
from es_psych_concepts.vocabulary import Cue
from es_psych_concepts.vocabulary.cue_groups import cue_of
from es_psych_concepts.vocabulary.rule_files import read_groups, rules_in


def cue(header):
    ((header, line),) = rules_in(read_groups("a.txt", f"[{header}]\nsin", {}))
    return cue_of(header, line.text)


@pytest.mark.parametrize(
    ("header", "category", "direction"),
    [
        ("negated", "NEGATED_EXISTENCE", "FORWARD"),
        ("uncertain backward", "POSSIBLE_EXISTENCE", "BACKWARD"),
        ("not_historical bidirectional", "CURRENT", "BIDIRECTIONAL"),
        ("terminate", "TERMINATE", "TERMINATE"),
        ("pseudo", "PSEUDO", "PSEUDO"),
    ],
)
def test_the_header_gives_the_meaning_and_the_direction(header, category, direction):
    assert cue(header) == Cue("sin", category, direction)


def test_limits_become_the_fields_of_medspacy():
    found = cue("family max_words=8 max_mentions=2 only=alcohol,tobacco except=guilt")
    assert (found.max_scope, found.max_targets) == (8, 2)
    assert (found.allowed_types, found.excluded_types) == (["alcohol", "tobacco"], ["guilt"])


def test_other_settings_become_metadata():
    found = cue("uncertain weak commas=list unless=negated,family sections=plan")
    assert found.metadata == {"weak": True, "commas": "list", "unless": ["negated", "family"], "sections": ["plan"]}
    assert cue("terminate ends=none").metadata == {"ends": []}


def test_an_unknown_meaning_is_refused_with_the_known_ones():
    with pytest.raises(UserError, match="a.txt, line 1: .*negated, uncertain.*not_family, terminate, pseudo"):
        cue("negado")


@pytest.mark.parametrize(
    "header",
    [
        "negated max_words=0",
        "negated max_words=many",
        "negated commas=sometimes",
        "negated weak=no",
        "negated only",
        "negated unless=past",
        "negated foward",
        "terminate backward",
        "terminate ends=none,negated",
    ],
)
def test_a_wrong_setting_is_refused_by_name(header):
    with pytest.raises(UserError, match=f"a.txt, line 1: '{header.split()[1]}' is no setting"):
        cue(header)
