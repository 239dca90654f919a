from pathlib import Path

import pytest

from es_psych_concepts.pipes.medications.wordings import Wordings
from es_psych_concepts.vocabulary import load_vocabulary

WORDINGS = Wordings(load_vocabulary("psychiatry")).all
LINES = Path(__file__).with_name("cases.txt").read_text(encoding="utf-8").splitlines()


@pytest.mark.parametrize("case", [line for line in LINES if line and not line.startswith("//")])
def test_case(remarked, case):
    assert remarked(case) == case


@pytest.mark.parametrize("number", range(len(WORDINGS)), ids=[each.line.place for each in WORDINGS])
def test_a_rule_has_examples_that_hold_and_that_need_it(nlp, remarked, unmarked, monkeypatch, number):
    reader = nlp.get_pipe("medications").reader
    rule, find = reader.wordings.all[number], reader.wordings.find
    examples = [example for _, example in rule.line.examples]
    assert examples and len(rule.line.text) <= 160
    assert list(map(remarked, examples)) == examples

    def readings():
        """A cue counts too, since the action that it gives may also be the one that holds without any cue."""
        items = reader.read([nlp(unmarked(example)) for example in examples])
        return [(remarked(example), [each.cue for each in own]) for example, own in zip(examples, items, strict=True)]

    def find_without_the_rule(searches):
        return (hits._make([hit for hit in part if hit.value is not rule] for part in hits) for hits in find(searches))

    with_it = readings()
    monkeypatch.setattr(reader.wordings, "find", find_without_the_rule)
    assert all(one != other for one, other in zip(with_it, readings(), strict=True))
