"""Every phrase and cue has an example beside it, which needs the rule and is labelled just as it is marked."""

from functools import cache

import pytest

from es_psych_concepts.core.paths import ASSETS
from es_psych_concepts.pipelines import build
from es_psych_concepts.vocabulary.folder import rule_files, rules_of
from es_psych_concepts.workflows.examples import Examples
from es_psych_concepts.workflows.record_examples import record_mistakes

PIPELINES = {"languages/es": "psychiatry", "languages/en": "als"}
PIPELINES |= {path.parent.name: path.parent.name for path in ASSETS.glob("*/vocabulary.json")}
FILES = {path: pipeline for folder, pipeline in PIPELINES.items() for path in rule_files(ASSETS / folder)}
MAX_RULE_LENGTH = 160


@cache
def examples(pipeline):
    return Examples(build(pipeline))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.relative_to(ASSETS).as_posix())
def test_each_rule_is_short_and_has_examples_that_hold(path):
    rules = list(rules_of(path, {}))
    assert [line.place for _, line in rules if not line.examples or len(line.text) > MAX_RULE_LENGTH] == []
    assert list(examples(FILES[path]).mistakes(rules)) == []


def test_the_examples_of_scales_dates_and_methods_hold(nlp):
    assert list(record_mistakes(nlp)) == []
