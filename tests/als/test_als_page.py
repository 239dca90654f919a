"""The commands of docs/studies/als.md run as they stand."""

import re
import shutil
from pathlib import Path

from click.testing import CliRunner

from es_psych_concepts.cli import main
from es_psych_concepts.core.paths import ASSETS

PAGE = (Path(__file__).parents[2] / "docs" / "studies" / "als.md").read_text(encoding="utf-8")


def test_the_commands_give_a_plot(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ASSETS / "examples" / "als", "assets/examples/als")
    for arguments in re.findall(r"^psych-concepts (.+)", PAGE, re.MULTILINE):
        result = CliRunner().invoke(main, arguments.split())
        assert result.exit_code == 0, result.output
    assert Path("results/A-17.png").read_bytes().startswith(b"\x89PNG")
