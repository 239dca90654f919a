"""Each line of tests/*/cases/*.txt is a marked-up note that the pipeline must label just so. `\\n` breaks a line."""

from pathlib import Path

import pytest

from es_psych_concepts.core.mention import Mention
from es_psych_concepts.core.spans import flags_of
from es_psych_concepts.gold import read_markup, to_markup

TESTS = Path(__file__).parent
STAGES = ("rules", "status")
CASES = [note for path in sorted(TESTS.glob("*/cases/*.txt")) for note in read_markup(path) if path.parts[-3] in STAGES]


def agree(found, expected):
    return found.start < expected.end and expected.start < found.end and found.flags == expected.flags


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.id)
def test_case(nlp, case):
    doc = nlp(case.text.replace("\\n", "\r\n"))
    lineage = nlp.get_pipe("rules").vocabulary.lineage
    found = [Mention(s.start_char, s.end_char, s.label_, tuple(flags_of(s))) for s in doc.spans["sc"]]
    missed = [e for e in case.spans if not any(f.label == e.label and agree(f, e) for f in found)]
    # An ancestor of an expected concept, with its status, adds nothing and is no error.
    extra = [f for f in found if not any(f.label in lineage(e.label) and f.flags == e.flags for e in case.spans)]
    assert not missed and not extra, f"got: {to_markup(case.text, found)}"
