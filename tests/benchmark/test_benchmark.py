import json

import pytest
from click.testing import CliRunner

from es_psych_concepts.cli import main


@pytest.mark.real
def test_every_part_runs_and_leaves_only_its_figures(tmp_path):
    result = CliRunner().invoke(main, ["benchmark", "--out", str(tmp_path), "--scale", "0.005"], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    (path,) = tmp_path.iterdir()
    figures = json.loads(path.read_bytes())
    for name in ("concepts", "default"):
        assert [min(run.values()) > 0 for run in figures["speed"]["words_per_second"][name]] == [True] * 3
    assert "| Concepts alone, over the bare" in result.output
    assert figures["workers"]["same_tables"] and figures["memory"]["notes"] == [100, 1000]
    assert min(figures["memory"]["peak_mb"]) > 50 and figures["length"]["unpunctuated"] > 0
    assert all(run["cpu_seconds"] > 0 for run in figures["cohort"]["runs"].values())
    assert figures["pages"]["notes"] == [500, 5000] and min(figures["pages"]["seconds"]["patients"]) > 0
    assert "| Adding 5% more notes" in result.output
    assert "| Speed of two workers, over one |" in result.output
