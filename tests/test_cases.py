"""Each line of tests/*/cases/*.txt is a marked-up note that the pipeline must label just so, on the same words."""

from pathlib import Path

import pytest

from es_psych_concepts.workflows.examples import Examples

FILES = [path for stage in ("rules", "status") for path in sorted(Path(__file__).parent.glob(f"{stage}/cases/*.txt"))]


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parts[-3]}/{path.stem}")
def test_cases(nlp, path):
    cases = [line for line in path.read_text(encoding="utf-8").splitlines() if line and not line.startswith("//")]
    assert cases
    assert {case: mistake for case in cases if (mistake := Examples(nlp).mistake(case))} == {}
